// Parses metric specifications, and reads metric values from a completed run.

#ifndef ESPALIER_TRAINER_MEASURE_METRICS_H_
#define ESPALIER_TRAINER_MEASURE_METRICS_H_

#include <string>

#include "absl/status/statusor.h"
#include "schema/journal.pb.h"
#include "trainer/measure/process/launcher.h"

namespace espalier {

// Parses `time`, `cpu`, `memory`, `file:PATH`, `flash:ELF`, `ram:ELF` or `output:REGEX`, each with
// an optional `NAME=` prefix.
absl::StatusOr<proto::Metric> ParseMetric(const std::string& text);

// Returns the value of `metric` for `run`, or an error that is recorded as the cause of the run's
// failure. `path` is the file of a size metric, with placeholders expanded. If the metric has
// parts, they are added to `measurement`.
absl::StatusOr<double> ReadMetric(const proto::Metric& metric, const CommandResult& run,
                                  const std::string& path, proto::Measurement& measurement);

// Returns whether `metric` is wall time or CPU time.
bool IsTime(const proto::Metric& metric);

// Returns whether `metric` is the flash or RAM size of an ELF file.
bool HasParts(const proto::Metric& metric);

// Returns whether `metric` is a file, flash or RAM size, which does not vary between runs.
bool IsSize(const proto::Metric& metric);

// Returns whether `metric` is the size of a file outside the scratch directory, which persists
// after the run.
bool IsOutsideScratch(const proto::Metric& metric);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_METRICS_H_
