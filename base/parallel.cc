#include "base/parallel.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "oneapi/tbb/global_control.h"
#include "oneapi/tbb/parallel_for.h"
#include "oneapi/tbb/parallel_invoke.h"

namespace espalier {
namespace {

thread_local bool is_serial = false;

}  // namespace

void SetThreadCount(int thread_count) {
  static auto* const limit = new std::optional<tbb::global_control>;
  limit->reset();
  if (thread_count > 0) {
    limit->emplace(tbb::global_control::max_allowed_parallelism, thread_count);
  }
}

void RunParallelLoop(int count, absl::FunctionRef<void(int)> task) {
  if (count <= 1 || is_serial) {
    for (int i = 0; i < count; ++i) task(i);
  } else {
    tbb::parallel_for(0, count, task, tbb::simple_partitioner());
  }
}

void RunParallelChunks(int count, int chunk_size, absl::FunctionRef<void(int, int)> task) {
  RunParallelLoop((count + chunk_size - 1) / chunk_size, [&](int chunk) {
    task(chunk * chunk_size, std::min(count, (chunk + 1) * chunk_size));
  });
}

void RunParallelTasks(absl::FunctionRef<void()> first, absl::FunctionRef<void()> second) {
  if (is_serial) {
    first();
    second();
  } else {
    tbb::parallel_invoke(second, first);  // oneTBB runs the last argument on this thread.
  }
}

void RunSerialTask(absl::FunctionRef<void()> work) {
  const bool was_serial = std::exchange(is_serial, true);
  work();
  is_serial = was_serial;
}

}  // namespace espalier
