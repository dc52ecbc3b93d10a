// A partial assignment that is closed under unit propagation, using two watched literals.

#ifndef ESPALIER_TRAINER_SPACE_SOLVING_PROPAGATOR_H_
#define ESPALIER_TRAINER_SPACE_SOLVING_PROPAGATOR_H_

#include <cstdint>
#include <vector>

#include "trainer/space/solving/cnf.h"

namespace espalier {

class Propagator {
 public:
  // Adds the clauses of `cnf` and propagates its unit clauses.
  explicit Propagator(const Cnf& cnf);

  // Whether unit propagation found a conflict without any decision.
  bool is_unsatisfiable() const { return is_unsatisfiable_; }

  bool IsTrue(int literal) const { return is_true_[ToSlot(literal)] != 0; }
  bool IsFalse(int literal) const { return IsTrue(-literal); }
  bool IsUnassigned(int literal) const { return !IsTrue(literal) && !IsFalse(literal); }

  // The true literals, in order of assignment.
  const Literals& trail() const { return trail_; }
  bool is_complete() const { return 2 * trail_.size() + 2 == is_true_.size(); }

  // Assigns `literal` and propagates. On a conflict, restores the assignment and returns false.
  bool AssignLiteral(int literal);

  // Backtracks by unassigning all but the first `size` literals of the trail.
  void TruncateTrail(size_t size);

  // Requires that no AssignLiteral call be in effect: none was made, or all were backtracked.
  void AddClause(Literals clause);

 private:
  struct Watch {
    int blocker = 0;         // Another literal of the clause. If it is true, the clause is skipped.
    int clause_offset = -1;  // Offset in `literals_`, or -1 for a binary clause.
  };

  void EnqueueLiteral(int literal);
  // Updates the clauses that watch the literal `falsified`. Returns false on a conflict.
  bool VisitWatches(int falsified);

  std::vector<uint8_t> is_true_;  // Indexed by slot.
  std::vector<std::vector<Watch>> watches_;
  Literals literals_;  // Zero-terminated clauses, each with its two watched literals first.
  Literals trail_;
  bool is_unsatisfiable_ = false;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_SOLVING_PROPAGATOR_H_
