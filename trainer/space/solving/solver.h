// An incremental SAT solver, which wraps CaDiCaL.

#ifndef ESPALIER_TRAINER_SPACE_SOLVING_SOLVER_H_
#define ESPALIER_TRAINER_SPACE_SOLVING_SOLVER_H_

#include <memory>
#include <optional>
#include <vector>

#include "trainer/space/solving/cnf.h"

namespace CaDiCaL {
class Solver;
}

namespace espalier {

class Solver {
 public:
  Solver();
  explicit Solver(const Cnf& cnf);
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  ~Solver();

  void AddClause(const Literals& clause);

  // Makes subsequent decisions on this variable try `literal` before its negation.
  void SetPhase(int literal);

  // Returns whether the clauses are satisfiable with all `assumptions` true.
  bool FindSolution(const Literals& assumptions = {});

  // Like FindSolution, but returns nullopt after `max_conflicts` conflicts. -1 is unlimited.
  std::optional<bool> SolveWithConflictLimit(const Literals& assumptions, int max_conflicts);

  // Returns true if `assumptions` are proved unsatisfiable within a small conflict limit.
  bool RefutesWithinLimit(const Literals& assumptions);

  // Returns the value of `literal` in the last solution. Both queries below are valid only until
  // another method is called.
  bool IsTrue(int literal);
  // After an unsatisfiable result, returns whether `assumption` is in the unsatisfiable core.
  bool IsFailedAssumption(int assumption);

 private:
  int RunSolver(const Literals& assumptions);

  std::unique_ptr<CaDiCaL::Solver> solver_;
};

// Computes the backbone of `cnf`, restricted to the variables of `literals`. Element
// ToSlot(literal) of the result is true if the literal is true in every solution. `cnf` must be
// satisfiable. With `max_conflicts` >= 0, the result may be incomplete: a query that exceeds the
// limit is skipped, and the search stops after a few such queries.
std::vector<bool> FindBackbone(const Cnf& cnf, const Literals& literals, int max_conflicts = -1);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_SOLVING_SOLVER_H_
