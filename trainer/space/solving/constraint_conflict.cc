#include "trainer/space/solving/constraint_conflict.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "trainer/space/solving/solver.h"

namespace espalier {

std::string ExplainConstraintConflict(const Space& space, const Literals& assumptions) {
  constexpr size_t kMaxListedConstraints = 20;
  constexpr size_t kMaxMinimizedCoreSize = 500;
  if (Solver(space.cnf).FindSolution(assumptions)) return "";
  // Each constraint gets a selector variable. The failed selectors form a core, which is then
  // minimized by deletion.
  const int first_selector = space.cnf.variable_count() + 1;
  Solver solver;
  for (const auto& [literals, origin] : space.cnf.clauses()) {
    Literals clause = literals;
    if (origin != Cnf::kDefinition) clause.push_back(-(first_selector + origin));
    solver.AddClause(clause);
  }
  for (const int literal : assumptions) solver.AddClause({literal});
  Literals core(std::from_range,
                std::views::iota(first_selector) | std::views::take(space.origins.size()));
  solver.FindSolution(core);
  std::erase_if(core, [&](int selector) { return !solver.IsFailedAssumption(selector); });
  for (size_t i = core.size(); core.size() <= kMaxMinimizedCoreSize && i-- > 0;) {
    Literals reduced_core = core;
    reduced_core.erase(reduced_core.begin() + static_cast<ptrdiff_t>(i));
    if (!solver.FindSolution(reduced_core)) core = std::move(reduced_core);
  }
  std::string lines;
  for (const int selector : core | std::views::take(kMaxListedConstraints)) {
    const Origin& origin = space.origins[selector - first_selector];
    absl::StrAppend(&lines, "\n  ", origin.location, ": ",
                    EscapeControlCharacters(origin.text.substr(0, 200)));
  }
  if (core.size() > kMaxListedConstraints)
    absl::StrAppend(&lines, "\n  and ", core.size() - kMaxListedConstraints, " more");
  return lines.empty() ? "\n  an option would have two values" : lines;
}

}  // namespace espalier
