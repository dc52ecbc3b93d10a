// The input type, scoring and task execution that both studies share.

#ifndef ESPALIER_TRAINER_STUDY_WORKLOAD_H_
#define ESPALIER_TRAINER_STUDY_WORKLOAD_H_

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "trainer/input/dataset.h"

namespace espalier {

inline constexpr std::array kPercentiles = {10.0, 20.0, 50.0, 80.0, 90.0};

// One table. Each of its objectives has a single clause, which gives a metric and its direction.
struct Workload {
  std::string name;
  Dataset dataset;
};

// Returns `objective` with its limit set so that `percentile` percent of the rows meet it.
Objective MakePercentileObjective(const Dataset& dataset, const Objective& objective,
                                  double percentile);

// Returns `dataset` restricted to `rows`, which are ascending, and to `objective`. The options keep
// their domains.
Dataset MakeDatasetSubset(const Dataset& dataset, const std::vector<int>& rows,
                          const Objective& objective);

// Returns the balanced accuracy of the runtime's verdicts for `model` on `rows`.
absl::StatusOr<double> ComputeBalancedAccuracy(const Model& model, const Dataset& dataset,
                                               const Objective& objective,
                                               const std::vector<int>& rows);

// Receives a progress message.
using StudyProgress = std::function<void(const std::string&)>;
// Runs `task(i)` for i in [0, `count`) in parallel, each on a single thread. Calls `progress` after
// each task, and returns the first error.
absl::Status RunTasks(int count, const StudyProgress& progress,
                      const std::function<absl::Status(int)>& task);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_STUDY_WORKLOAD_H_
