// The specialization paper's experiment: compares learning strategies across limits and training
// set sizes.

#ifndef ESPALIER_TRAINER_STUDY_STRATEGIES_H_
#define ESPALIER_TRAINER_STUDY_STRATEGIES_H_

#include <vector>

#include "absl/status/statusor.h"
#include "espalier/study_options.h"
#include "schema/study.pb.h"
#include "trainer/study/workload.h"

namespace espalier {

// Returns the balanced accuracy for each workload, metric, strategy, limit and training fraction,
// over random splits.
absl::StatusOr<proto::StudyResult> RunStrategyStudy(const std::vector<Workload>& workloads,
                                                    const StrategyStudy& study,
                                                    const StudyProgress& progress);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_STUDY_STRATEGIES_H_
