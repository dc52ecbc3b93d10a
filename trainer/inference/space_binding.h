// Maps a model's options to those of a space, so that the model's tests can be expressed as
// literals of the space's CNF.

#ifndef ESPALIER_TRAINER_INFERENCE_SPACE_BINDING_H_
#define ESPALIER_TRAINER_INFERENCE_SPACE_BINDING_H_

#include <vector>

#include "absl/status/statusor.h"
#include "trainer/inference/model_evaluator.h"
#include "trainer/space/space.h"

namespace espalier {

// One root-to-leaf path: the literals that hold on it, and the outcomes of its tally tests.
struct Region {
  Verdict verdict = Verdict::kUnknown;
  Literals literals = {};
  std::vector<PathStep> tally_steps = {};
};

class SpaceBinding {
 public:
  // Fails if the rules test an option whose value `space` does not determine. `evaluator` and
  // `space` must outlive the binding.
  static absl::StatusOr<SpaceBinding> Create(const ModelEvaluator& evaluator, const Space& space);

  const ModelEvaluator& evaluator() const { return *evaluator_; }
  const Space& space() const { return *space_; }

  // Returns the index in the space of the model's `option`, or -1.
  int source(int option) const { return sources_[option]; }
  // Returns the key of the model's `option` when its space option has the value index `value`.
  int64_t key(int option, int value) const { return keys_[option][value]; }

  // Returns a formula that holds exactly when the outcome of `test`, an option test, is `passes`.
  // It is a conjunction, or the constant false.
  Formula EncodeOutcome(const Test& test, bool passes) const;

  // Returns one region per rule, except rules with a test outcome that no value in the space gives.
  std::vector<Region> ListRegions() const;

  // Returns the literals of the values that make the verdict unknown regardless of the rules.
  Literals FindUnmeasuredLiterals() const;

 private:
  SpaceBinding(const ModelEvaluator& evaluator, const Space& space)
      : evaluator_(&evaluator), space_(&space) {}

  const ModelEvaluator* evaluator_;
  const Space* space_;
  std::vector<int> sources_;
  std::vector<std::vector<int64_t>> keys_;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_SPACE_BINDING_H_
