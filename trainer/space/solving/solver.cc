#include "trainer/space/solving/solver.h"

#include <cadical.hpp>

namespace espalier {
namespace {

constexpr int kSatisfiable = 10;
constexpr int kUnsatisfiable = 20;

}  // namespace

// Queries are numerous and easy, so preprocessing and inprocessing cost more than they save.
Solver::Solver() : solver_(std::make_unique<CaDiCaL::Solver>()) {
  solver_->configure("plain");
  for (const char* option : {"lucky", "phase", "profile"}) solver_->set(option, 0);
  solver_->set("quiet", 1);
  solver_->set("reverse", 1);  // Decides options before auxiliary variables, so their phases apply.
}

Solver::Solver(const Cnf& cnf) : Solver() {
  // A tautology on the highest variable declares all variables, in every version of CaDiCaL.
  if (cnf.variable_count() > 0) AddClause({cnf.variable_count(), -cnf.variable_count()});
  for (const Cnf::Clause& clause : cnf.clauses()) AddClause(clause.literals);
}

Solver::~Solver() = default;

void Solver::AddClause(const Literals& clause) {
  for (const int literal : clause) solver_->add(literal);
  solver_->add(0);
}

void Solver::SetPhase(int literal) { solver_->phase(literal); }

int Solver::RunSolver(const Literals& assumptions) {
  for (const int literal : assumptions) solver_->assume(literal);
  return solver_->solve();
}

bool Solver::FindSolution(const Literals& assumptions) {
  return RunSolver(assumptions) == kSatisfiable;
}

std::optional<bool> Solver::SolveWithConflictLimit(const Literals& assumptions, int max_conflicts) {
  solver_->limit("conflicts", max_conflicts);
  const int outcome = RunSolver(assumptions);
  if (outcome != kSatisfiable && outcome != kUnsatisfiable) return std::nullopt;
  return outcome == kSatisfiable;
}

bool Solver::RefutesWithinLimit(const Literals& assumptions) {
  constexpr int kMaxConflicts = 200;
  return !SolveWithConflictLimit(assumptions, kMaxConflicts).value_or(true);
}

bool Solver::IsTrue(int literal) { return (solver_->val(std::abs(literal)) > 0) == (literal > 0); }

bool Solver::IsFailedAssumption(int assumption) { return solver_->failed(assumption); }

std::vector<bool> FindBackbone(const Cnf& cnf, const Literals& literals, int max_conflicts) {
  constexpr int kMaxUndecided = 8;
  std::vector<bool> backbone(2 * cnf.variable_count() + 2);
  Solver solver(cnf);
  if (literals.empty() || !solver.SolveWithConflictLimit({}, max_conflicts).has_value())
    return backbone;
  Literals candidates;
  for (const int literal : literals)
    candidates.push_back(solver.IsTrue(literal) ? literal : -literal);
  // Opposite phases make each solution eliminate as many candidates as possible.
  for (const int candidate : candidates) solver.SetPhase(-candidate);
  for (int undecided_count = 0; !candidates.empty() && undecided_count < kMaxUndecided;) {
    const int last = candidates.back();
    candidates.pop_back();
    const std::optional<bool> can_flip = solver.SolveWithConflictLimit({-last}, max_conflicts);
    if (!can_flip.has_value()) {
      ++undecided_count;
    } else if (*can_flip) {
      std::erase_if(candidates, [&](int candidate) { return !solver.IsTrue(candidate); });
    } else {
      backbone[ToSlot(last)] = true;
      solver.AddClause({last});
    }
  }
  return backbone;
}

}  // namespace espalier
