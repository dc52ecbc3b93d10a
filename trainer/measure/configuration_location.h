// Writes a configuration to the path where the build reads it (`config_at`), and resolves it there
// with the project's Kconfig.

#ifndef ESPALIER_TRAINER_MEASURE_CONFIGURATION_LOCATION_H_
#define ESPALIER_TRAINER_MEASURE_CONFIGURATION_LOCATION_H_

#include <string>

#include "absl/status/statusor.h"
#include "schema/journal.pb.h"
#include "trainer/measure/process/launcher.h"

namespace espalier {

// Returns whether `config_at` is in the per-run scratch directory.
bool IsInScratch(const std::string& config_at);

// Returns the launcher's copy of the working directory if `spec` requests a copy, or an empty
// string otherwise.
absl::StatusOr<std::string> GetRunDirectory(const proto::MeasurementSpec& spec, Launcher& launcher);

// Writes `text` to `path`, creating the parent directories if necessary.
absl::Status WriteConfigurationFile(const std::string& path, const std::string& text);

// Writes `text` to `spec.config_at()`, runs the script `spec.resolve()`, and returns the resulting
// file contents.
absl::StatusOr<std::string> ResolveConfiguration(const proto::MeasurementSpec& spec,
                                                 const std::string& text, Launcher& launcher);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_CONFIGURATION_LOCATION_H_
