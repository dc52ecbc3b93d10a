// The sampling paper's experiment: compares samplers at several sample sizes, on exhaustively
// measured spaces.

#ifndef ESPALIER_TRAINER_STUDY_SAMPLING_H_
#define ESPALIER_TRAINER_STUDY_SAMPLING_H_

#include <vector>

#include "absl/status/statusor.h"
#include "espalier/study_options.h"
#include "schema/study.pb.h"
#include "trainer/study/workload.h"

namespace espalier {

// Scores each sample by the mean relative error of a stepwise regression, and by the balanced
// accuracy of a regression tree at the five limits. As in the paper, both are evaluated on the
// entire space.
absl::StatusOr<proto::StudyResult> RunSamplingStudy(const std::vector<Workload>& workloads,
                                                    const SamplingStudy& study,
                                                    const StudyProgress& progress);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_STUDY_SAMPLING_H_
