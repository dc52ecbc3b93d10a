// Measures one configuration: runs the setup script, warm-up runs, measured runs and cleanup
// script.

#ifndef ESPALIER_TRAINER_MEASURE_PROCESS_TRIAL_H_
#define ESPALIER_TRAINER_MEASURE_PROCESS_TRIAL_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "schema/journal.pb.h"
#include "trainer/measure/process/launcher.h"
#include "trainer/measure/process/placeholders.h"

namespace espalier {

struct TrialRequest {
  const proto::MeasurementSpec& spec;
  const Placeholders& placeholders;
  const proto::MeasurementTarget& target;
  std::vector<int> workloads;
  // True if other targets may write the same measured files. A run that leaves such a file
  // unmodified is then an error.
  bool shares_files = true;
};

// Calls `record_measurement` as each workload finishes. A failed run is recorded as a measurement.
// An error status means a problem with the environment, and the current workload is not recorded.
absl::Status MeasureTarget(const TrialRequest& request, Launcher& launcher,
                           absl::FunctionRef<absl::Status(proto::Measurement)> record_measurement);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_PROCESS_TRIAL_H_
