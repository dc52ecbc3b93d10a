// Reduced ordered multi-valued decision diagrams (Bryant, 1986).
//
// A diagram is identified by the index of its root node. A unique table shares equal nodes, and a
// computed table memoizes operations. An operation that exceeds the work or depth limit, or has a
// kTooLarge operand, returns kTooLarge.

#ifndef ESPALIER_TRAINER_SPACE_COUNTING_DECISION_DIAGRAM_H_
#define ESPALIER_TRAINER_SPACE_COUNTING_DECISION_DIAGRAM_H_

#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"

namespace espalier {

class DiagramManager {
 public:
  static constexpr int kTooLarge = -1;
  static constexpr int kFalse = 0;
  static constexpr int kTrue = 1;

  struct Node {
    int variable = INT32_MAX;        // Less than the variables of its children.
    std::vector<int> children = {};  // Indexed by value.
  };

  const Node& operator[](int diagram) const { return nodes_[diagram]; }

  // Returns the diagram for `variable` == `value`, where `variable` has `domain_size` values.
  int MakeEquality(int variable, int domain_size, int value);

  int MakeNot(int a) { return StartOperation(Operation::kNot, a, kTrue); }
  int MakeAnd(int a, int b) { return StartOperation(Operation::kAnd, a, b); }
  // Returns `a` with `variable` existentially quantified.
  int MakeExists(int a, int variable) { return StartOperation(Operation::kExists, a, variable); }

  // Returns the variables that `diagram` tests, in ascending order.
  std::vector<int> CollectVariables(int diagram) const;

 private:
  enum class Operation { kNot, kAnd, kOr, kExists };

  int StartOperation(Operation operation, int a, int b);
  int ApplyOperation(Operation operation, int a, int b, int depth);
  int ExpandTopVariable(Operation operation, int a, int b, int depth);
  int MakeNode(int variable, std::vector<int> children);

  std::vector<Node> nodes_ = {{}, {}};
  absl::flat_hash_map<std::pair<int, std::vector<int>>, int> unique_table_;
  absl::flat_hash_map<std::tuple<Operation, int, int>, int> computed_table_;
  int64_t work_ = 0;
  int64_t work_limit_ = 0;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_COUNTING_DECISION_DIAGRAM_H_
