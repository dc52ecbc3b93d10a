// Specializes a space: adds a model's rules and guards to it as constraints.

#ifndef ESPALIER_TRAINER_INFERENCE_SPECIALIZED_SPACE_H_
#define ESPALIER_TRAINER_INFERENCE_SPECIALIZED_SPACE_H_

#include <string>

#include "absl/status/statusor.h"
#include "model/model.h"
#include "trainer/inference/model_evaluator.h"
#include "trainer/space/space.h"

namespace espalier {

struct SpecializedSpace {
  // Its valid configurations are those of the original space that `check` accepts.
  Space space;
  // The number of leading clauses in `space.cnf` that come from the original space.
  size_t original_clause_count = 0;

  std::string objective = {};
};

// Returns `space` restricted to the configurations that `model`, which must have one profile,
// accepts. Each rule that does not accept is a forbidden cube (a conjunction of literals). A SAT
// solver removes redundant literals and then redundant cubes, and the negation of each remaining
// cube becomes a clause.
absl::StatusOr<SpecializedSpace> SpecializeSpace(const Space& space, const Model& model,
                                                 const Waivers& waivers);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_SPECIALIZED_SPACE_H_
