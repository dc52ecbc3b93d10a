#include "trainer/space/sampling/completer.h"

#include <algorithm>
#include <ranges>

namespace espalier {

Completer::Completer(const Space& space)
    : space_(space),
      propagator_(space.cnf),
      solver_(space.cnf),
      root_trail_size_(propagator_.trail().size()) {}

bool Completer::ApplyPreference(int literal) {
  if (!propagator_.IsUnassigned(literal)) return true;
  const bool is_assigned = propagator_.AssignLiteral(literal);
  if (is_assigned) decisions_.push_back(literal);
  return is_assigned || propagator_.AssignLiteral(-literal);
}

void Completer::AddPreference(int literal) {
  preferences_.push_back(literal);
  if (!ApplyPreference(literal)) ResolveConflict();
}

void Completer::ClearDecisions() {
  propagator_.TruncateTrail(root_trail_size_);
  decisions_.clear();
}

// Adds the negated unsatisfiable core as a clause. The solver must have just refuted `assumptions`.
void Completer::LearnClause(const Literals& assumptions) {
  Literals clause;
  for (const int literal : assumptions) {
    if (solver_.IsFailedAssumption(literal)) clause.push_back(-literal);
  }
  ClearDecisions();
  propagator_.AddClause(clause);
  root_trail_size_ = propagator_.trail().size();
}

// Learns a clause that excludes the current decisions and reapplies the preferences, until there is
// no conflict.
void Completer::ResolveConflict() {
  do {
    solver_.FindSolution(decisions_);
    LearnClause(decisions_);
  } while (
      !std::ranges::all_of(preferences_, [&](int literal) { return ApplyPreference(literal); }));
}

Point Completer::CompletePoint() {
  for (const SpaceOption& option : space_.options() | std::views::reverse) {
    for (int value = option.size() - 1; value > 0; --value) AddPreference(-option.literal(value));
  }
  for (int variable = 1; !propagator_.is_complete();
       variable = variable % space_.cnf.variable_count() + 1) {
    if (propagator_.IsUnassigned(variable)) AddPreference(-variable);
  }
  Point point = space_.MakePoint([&](int literal) { return propagator_.IsTrue(literal); });
  preferences_.clear();
  ClearDecisions();
  return point;
}

bool Completer::IsSatisfiable(const Literals& literals) {
  const bool is_consistent = std::ranges::all_of(
      literals, [&](int literal) { return propagator_.AssignLiteral(literal); });
  const bool is_decided = !is_consistent || propagator_.is_complete();
  ClearDecisions();
  if (is_decided) return is_consistent;
  if (solver_.FindSolution(literals)) return true;
  LearnClause(literals);
  return false;
}

Literals Completer::GetImpliedLiterals(int literal) {
  propagator_.AssignLiteral(literal);
  Literals implied(std::from_range, propagator_.trail() | std::views::drop(root_trail_size_));
  ClearDecisions();
  return implied;
}

}  // namespace espalier
