// Learns the rules of one profile: cross-validates the candidate trees, selects one, fits it within
// the size limit, and certifies its cutoff if requested.

#ifndef ESPALIER_TRAINER_LEARN_RULE_LEARNER_H_
#define ESPALIER_TRAINER_LEARN_RULE_LEARNER_H_

#include "absl/status/statusor.h"
#include "trainer/learn/training_data.h"

namespace espalier {

// Returns the rules for `objective`. `model` has the options of `data.dataset`, the shared guards
// and the earlier profiles, which count toward `options.max_bytes`.
absl::StatusOr<ProfileRules> LearnProfile(const TrainingData& data, const Objective& objective,
                                          const TrainOptions& options, const Model& model);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_RULE_LEARNER_H_
