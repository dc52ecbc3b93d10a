// Builds the space that `fix` searches: the user's space, extended with the model's options.

#ifndef ESPALIER_TRAINER_REPAIR_SEARCH_SPACE_H_
#define ESPALIER_TRAINER_REPAIR_SEARCH_SPACE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/model.h"
#include "trainer/space/space.h"

namespace espalier {

// The value of a model option in the input configuration, and its source text.
struct InputValue {
  Value value;
  std::string text = {};
};

// Returns a space that has every option of `model`. A numeric option that `user_space` lacks gets
// its `input` value and a representative value for each interval that the rules distinguish. If
// `user_space` has no options, the constraints are the model's choices and exclusions and the
// combinations that Kconfig rejected. An exclusion that `input` already violates is omitted, as the
// input shows that it is not a real constraint.
absl::StatusOr<Space> BuildSearchSpace(const Model& model, const std::vector<InputValue>& input,
                                       const Space& user_space);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_REPAIR_SEARCH_SPACE_H_
