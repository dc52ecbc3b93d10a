#include "trainer/space/solving/propagator.h"

#include <algorithm>
#include <utility>

#include "base/vectors.h"

namespace espalier {

Propagator::Propagator(const Cnf& cnf)
    : is_true_(2 * cnf.variable_count() + 2), watches_(is_true_.size()) {
  for (const Cnf::Clause& clause : cnf.clauses()) AddClause(clause.literals);
}

void Propagator::AddClause(Literals clause) {
  if (std::ranges::any_of(clause, [&](int literal) { return IsTrue(literal); })) return;
  std::erase_if(clause, [&](int literal) { return IsFalse(literal); });
  SortAndDeduplicate(clause);
  if (clause.size() < 2) {
    is_unsatisfiable_ |= clause.empty() || !AssignLiteral(clause[0]);
    return;
  }
  const int clause_offset = clause.size() == 2 ? -1 : static_cast<int>(literals_.size());
  watches_[ToSlot(clause[0])].push_back({clause[1], clause_offset});
  watches_[ToSlot(clause[1])].push_back({clause[0], clause_offset});
  if (clause_offset < 0) return;
  literals_.append_range(clause);
  literals_.push_back(0);
}

void Propagator::EnqueueLiteral(int literal) {
  is_true_[ToSlot(literal)] = 1;
  trail_.push_back(literal);
}

bool Propagator::AssignLiteral(int literal) {
  if (!IsUnassigned(literal)) return IsTrue(literal);
  const size_t trail_size = trail_.size();
  EnqueueLiteral(literal);
  for (size_t next = trail_size; next < trail_.size(); ++next) {
    if (VisitWatches(-trail_[next])) continue;
    TruncateTrail(trail_size);
    return false;
  }
  return true;
}

bool Propagator::VisitWatches(int falsified) {
  std::vector<Watch>& watches = watches_[ToSlot(falsified)];
  for (size_t i = 0; i < watches.size(); ++i) {
    Watch& watch = watches[i];
    if (IsTrue(watch.blocker)) continue;
    if (watch.clause_offset >= 0) {
      int* clause = &literals_[watch.clause_offset];
      if (clause[0] == falsified) std::swap(clause[0], clause[1]);
      watch.blocker = clause[0];
      if (IsTrue(watch.blocker)) continue;
      int* replacement = clause + 2;
      while (*replacement != 0 && IsFalse(*replacement)) ++replacement;
      if (*replacement != 0) {
        std::swap(clause[1], *replacement);
        watches_[ToSlot(clause[1])].push_back(watch);
        watches[i--] = watches.back();
        watches.pop_back();
        continue;
      }
    }
    if (IsFalse(watch.blocker)) return false;
    EnqueueLiteral(watch.blocker);
  }
  return true;
}

void Propagator::TruncateTrail(size_t size) {
  for (; trail_.size() > size; trail_.pop_back()) is_true_[ToSlot(trail_.back())] = 0;
}

}  // namespace espalier
