// Changes the limits of a trained profile without retraining it.

#ifndef ESPALIER_TRAINER_LEARN_LIMIT_H_
#define ESPALIER_TRAINER_LEARN_LIMIT_H_

#include <vector>

#include "absl/status/status.h"
#include "model/model.h"
#include "model/objective.h"

namespace espalier {

// Rewrites the rules and the training record of the first profile of `model` for `limits`. The
// result is monotonic: a configuration accepted at one limit is not rejected at a looser one. A
// profile without a budget gets `limits` as its budget.
absl::Status ChangeLimits(const std::vector<NewLimit>& limits, Model& model);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_LIMIT_H_
