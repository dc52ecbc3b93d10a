// The state of a measurement campaign, and the local executor, which measures the targets that the
// journal has no result for.

#ifndef ESPALIER_TRAINER_MEASURE_CAMPAIGN_H_
#define ESPALIER_TRAINER_MEASURE_CAMPAIGN_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "trainer/measure/journal/journal.h"
#include "trainer/measure/process/launcher.h"

namespace espalier {

struct Campaign {
  // Returns the indices of the workloads for which the journal has no measurement of `target`.
  std::vector<int> GetPendingWorkloads(const proto::MeasurementTarget& target) const;

  // Returns the `targets` that have a pending workload. They are shuffled with `seed`, so that
  // drift in the machine's performance does not bias any of them.
  std::vector<const proto::MeasurementTarget*> GetPendingTargets(
      const std::vector<proto::MeasurementTarget>& targets) const;

  // Returns the measurement of `target` on the first workload that failed, or on the last workload.
  // `target` must have no pending workload.
  const proto::Measurement& GetOverallMeasurement(const proto::MeasurementTarget& target) const;

  // Returns an error if the journal holds only failures, for at least min(`target_count`, 8)
  // configurations, unless `keep_going` is set.
  absl::Status CheckInitialFailures(size_t target_count) const;

  proto::MeasurementSpec spec;
  Journal journal;
  std::vector<std::unique_ptr<Launcher>> launchers = {};  // One per job.
  bool keep_going = false;                                // Disables CheckInitialFailures.
  bool shares_files = true;  // False if each target is known to have distinct measured files.
  uint64_t seed = 0;
  // Called with the number of completed targets and the total number of targets.
  std::function<void(size_t, size_t)> progress = [](size_t, size_t) {};
};

// Formats `values` with the option names of `spec`, as in "a=1, b=gcc and 7 more".
std::string DescribeValues(const proto::MeasurementSpec& spec, const Values& values);

// Measures the pending `targets` with one thread per launcher, and appends the measurements to the
// journal. The first error stops all launchers.
absl::Status MeasureLocalTargets(Campaign& campaign,
                                 const std::vector<proto::MeasurementTarget>& targets);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_CAMPAIGN_H_
