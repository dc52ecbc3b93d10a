// Finds the best strategy or sampler in a study, and tests whether its lead is significant.

#ifndef ESPALIER_TRAINER_STUDY_RANKING_H_
#define ESPALIER_TRAINER_STUDY_RANKING_H_

#include "schema/study.pb.h"

namespace espalier {

// Adds a winner to `result` for each workload, metric and training fraction: the strategy with the
// highest mean balanced accuracy, with a paired t-test over the splits.
void AddStrategyWinners(int split_count, proto::StudyResult& result);

// Adds winners to `result` for each metric and sample size, by error and by accuracy, pooled over
// the workloads: the sampler with the best mean rank, with Kruskal-Wallis and Mann-Whitney U tests.
void AddSamplerWinners(proto::StudyResult& result);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_STUDY_RANKING_H_
