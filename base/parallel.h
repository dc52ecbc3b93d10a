// Fork-join parallelism on oneTBB. Results must not depend on the thread count, so each task writes
// only to its own output.

#ifndef ESPALIER_BASE_PARALLEL_H_
#define ESPALIER_BASE_PARALLEL_H_

#include "absl/functional/function_ref.h"

namespace espalier {

// Limits later calls to `thread_count` threads. 0 means one for each processor.
void SetThreadCount(int thread_count);

// Calls `task(i)` for each i in [0, `count`).
void RunParallelLoop(int count, absl::FunctionRef<void(int)> task);

// Calls `task(begin, end)` for consecutive chunks of `chunk_size` indices that cover [0, `count`).
void RunParallelChunks(int count, int chunk_size, absl::FunctionRef<void(int, int)> task);

// Calls `first` and `second` concurrently, and waits for both.
void RunParallelTasks(absl::FunctionRef<void()> first, absl::FunctionRef<void()> second);

// Calls `work` with the functions above running serially on the calling thread, which steals no
// other task in the meantime.
void RunSerialTask(absl::FunctionRef<void()> work);

}  // namespace espalier

#endif  // ESPALIER_BASE_PARALLEL_H_
