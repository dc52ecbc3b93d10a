// Converts the user's options for a campaign to a MeasurementSpec.

#ifndef ESPALIER_TRAINER_MEASURE_MEASUREMENT_SPEC_H_
#define ESPALIER_TRAINER_MEASURE_MEASUREMENT_SPEC_H_

#include "absl/status/statusor.h"
#include "espalier/campaign_options.h"
#include "schema/journal.pb.h"
#include "trainer/measure/process/slurm.h"

namespace espalier {

inline bool UsesSlurm(const CampaignOptions& options) {
  return options.executor == Executor::kSlurm;
}

// Returns whether several configurations may be measured concurrently.
inline bool IsConcurrent(const CampaignOptions& options) {
  return options.jobs > 1 || (UsesSlurm(options) && !options.jobs);
}

// Validates `options` and returns the spec, without the configuration options (see SetSpecOptions).
// If `copies_directory` is true, each job runs in a copy of the working directory.
absl::StatusOr<proto::MeasurementSpec> MakeMeasurementSpec(const CampaignOptions& options,
                                                           bool copies_directory = false);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_MEASUREMENT_SPEC_H_
