// Builds a profile from cost estimators. Its rules compare the estimators' own tallies with the
// limits, so no tree is learned.

#ifndef ESPALIER_TRAINER_LEARN_COST_COST_PROFILE_H_
#define ESPALIER_TRAINER_LEARN_COST_COST_PROFILE_H_

#include "absl/status/statusor.h"
#include "trainer/learn/training_data.h"

namespace espalier {

// Adds two tallies to `model` for each of its cost estimators, one for the estimate and one for its
// variance. Returns the forecasts that describe them.
proto::Forecasts AddCostTallies(const Dataset& dataset, Model& model);

// Returns the rules for `objective` on the tallies of `forecasts`, scored on the held-out
// estimates. `model` must have its guards.
absl::StatusOr<ProfileRules> BuildCostProfile(const TrainingData& data,
                                              const proto::Forecasts& forecasts,
                                              const Objective& objective,
                                              const TrainOptions& options, const Model& model);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_COST_COST_PROFILE_H_
