// Copies the working directory for a job, so that the job does not write to the original through a
// symbolic link.

#ifndef ESPALIER_TRAINER_MEASURE_PROCESS_DIRECTORY_COPY_H_
#define ESPALIER_TRAINER_MEASURE_PROCESS_DIRECTORY_COPY_H_

#include <filesystem>

#include "absl/status/status.h"
#include "trainer/measure/process/launcher.h"

namespace espalier {

// Copies the file or directory `source` to `destination` with `cp -a`. Each symbolic link to a path
// in `source` then leads to the same path in `destination`, and any other link keeps its target.
absl::Status CopyTree(const std::filesystem::path& source, const std::filesystem::path& destination,
                      Launcher& launcher);

// Makes it safe to write `path`, which is in the copy `root`: each of its components that is a
// symbolic link out of `root` is replaced by a copy of its target. Does nothing if `root` is empty
// or `path` is not in it.
absl::Status DetachPath(const std::filesystem::path& root, const std::filesystem::path& path,
                        Launcher& launcher);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_PROCESS_DIRECTORY_COPY_H_
