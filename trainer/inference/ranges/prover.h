// Proves that a model accepts every valid configuration in a box.
//
// This is abstract interpretation with intervals. The prover traverses the model's graphs with
// ranges in place of values, splits a range at each test that divides it, and bounds each tally
// from both sides. Every reachable leaf must accept, unless a constraint excludes the whole sub-box
// that reaches it. The proof is sound but incomplete: it can fail on a box that is accepted.

#ifndef ESPALIER_TRAINER_INFERENCE_RANGES_PROVER_H_
#define ESPALIER_TRAINER_INFERENCE_RANGES_PROVER_H_

#include <vector>

#include "trainer/inference/model_evaluator.h"
#include "trainer/inference/ranges/box.h"

namespace espalier {

// No range may end inside a gap or extend beyond the measured values.
class BoxProver {
 public:
  // `constraints` are used in addition to the model's. They and `evaluator` must outlive the
  // prover.
  BoxProver(const ModelEvaluator& evaluator, const std::vector<Guard>& constraints, Box box);

  const Box& box() const { return box_; }

  // Returns true if it can prove that every valid configuration in the box is accepted.
  bool ProveBoxAccepted() { return ProveAcceptance(guards_); }

  // Sets the range of `option` and returns true if the box is then still provably accepted.
  // Otherwise restores the range and returns false. The current box must be accepted.
  bool TrySetRange(int option, KeyRange range);

 private:
  using Guards = std::vector<const Guard*>;

  void SetRange(int option, KeyRange range);
  void ApplySubstitutions();
  bool ProveAcceptance(const Guards& guards);
  bool ProveGraphAccepts(const Graph& graph, const Guards& constraints);
  template <typename LeafPredicate>
  bool CheckReachableLeaves(const Graph& graph, int index, const LeafPredicate& check_leaf);

  const ModelEvaluator& evaluator_;
  const Model& model_;
  Box box_;
  BoundedBox effective_box_;  // `box_` after substitutions, narrowed during a traversal.
  Guards guards_;
  std::vector<Guards> guards_by_option_;  // Indexed by option.
  Guards constraints_;
  Guards constraints_without_gaps_;
  int step_count_ = 0;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_RANGES_PROVER_H_
