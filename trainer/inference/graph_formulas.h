// Encodes a model's tests, guards and gaps as propositional formulas over a space's literals.

#ifndef ESPALIER_TRAINER_INFERENCE_GRAPH_FORMULAS_H_
#define ESPALIER_TRAINER_INFERENCE_GRAPH_FORMULAS_H_

#include <map>
#include <optional>
#include <vector>

#include "trainer/inference/space_binding.h"

namespace espalier {

// Performs a Tseitin encoding that adds its auxiliary variables to `cnf`. A graph is encoded
// bottom-up, with an if-then-else for each branch node. A tally becomes an adder network, which is
// built once per view and cached.
class GraphEncoder {
 public:
  GraphEncoder(const SpaceBinding& binding, Cnf& cnf) : binding_(binding), cnf_(cnf) {}

  // Returns a literal that is true exactly when the tally test of `step` has the outcome
  // `step.outcome`.
  int EncodeStep(const PathStep& step);

  // Returns a formula that is true exactly when `guard` makes the verdict unknown.
  Formula EncodeViolation(const Guard& guard);

  // Returns a formula that is true exactly when the option's value lies strictly inside `gap` and
  // the rules do not accept both endpoints.
  Formula EncodeViolation(const Gap& gap);

 private:
  // How option values are read in a traversal, as in the runtime: a guard does not see ignored
  // options, and `replaced_option`, if not -1, has the value `key`.
  struct View {
    auto operator<=>(const View&) const = default;  // NOLINT(modernize-use-nullptr)

    bool is_guard = false;
    int replaced_option = -1;
    int64_t key = 0;
  };

  // Returns a formula that is true if `test` passes, or nullopt if its option has no value in
  // `view`.
  std::optional<Formula> EncodeTest(const Test& test, const View& view);
  // Returns a formula that is true if the traversal of `graph` reaches a leaf that does not accept.
  Formula EncodeNonAcceptance(const Graph& graph, const View& view);

  const SpaceBinding& binding_;
  Cnf& cnf_;
  std::map<std::pair<int, View>, AdderNetwork> sums_;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_GRAPH_FORMULAS_H_
