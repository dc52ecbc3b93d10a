#include "trainer/inference/ranges/prover.h"

#include <algorithm>
#include <utility>

#include "model/graph.h"

namespace espalier {

BoxProver::BoxProver(const ModelEvaluator& evaluator, const std::vector<Guard>& constraints,
                     Box box)
    : evaluator_(evaluator),
      model_(evaluator.model()),
      box_(std::move(box)),
      effective_box_(model_, box_),
      guards_by_option_(box_.size()) {
  for (const std::vector<Guard>* guard_list : {&model_.guards, &constraints}) {
    for (const Guard& guard : *guard_list) {
      if (!guard.is_constraint) continue;
      constraints_.push_back(&guard);
      if (std::ranges::none_of(ListTestedOptions(model_, {&guard.graph}), [&](int option) {
            return std::ranges::contains(model_.gaps, option, &Gap::option);
          }))
        constraints_without_gaps_.push_back(&guard);
    }
  }
  for (const Guard* guard : evaluator_.GetActiveGuards()) {
    if (guard->is_constraint) continue;
    guards_.push_back(guard);
    for (const int option : ListTestedOptions(model_, {&guard->graph}))
      guards_by_option_[option].push_back(guard);
  }
  ApplySubstitutions();
}

bool BoxProver::TrySetRange(int option, KeyRange range) {
  KeyRange old_range = box_[option];
  SetRange(option, std::move(range));
  // Through a constraint or a substitution, an option can affect a guard that does not test it.
  const bool is_local = constraints_.empty() && model_.substitutions.empty();
  if (ProveAcceptance(is_local ? guards_by_option_[option] : guards_)) return true;
  SetRange(option, std::move(old_range));
  return false;
}

void BoxProver::SetRange(int option, KeyRange range) {
  box_[option] = std::move(range);
  effective_box_.SetRange(option, box_[option]);
  ApplySubstitutions();
}

// If a substitution may apply in the box, adds its value to the option's range. If it always
// applies, replaces the range with that value.
void BoxProver::ApplySubstitutions() {
  for (const Substitution& substitution : model_.substitutions)
    effective_box_.SetRange(substitution.level.option, box_[substitution.level.option]);
  for (const auto& [all_of, level] : model_.substitutions) {
    if (!std::ranges::all_of(all_of, [&](const KeyInterval& interval) {
          return effective_box_[interval.option].OverlapsInterval(interval);
        }))
      continue;
    const bool must_hold = std::ranges::all_of(all_of, [&](const KeyInterval& interval) {
      return effective_box_[interval.option].IsWithin(interval);
    });
    KeyRange range = must_hold ? KeyRange{level.key, level.key} : effective_box_[level.option];
    range.low = std::min(range.low, level.key);
    range.high = std::max(range.high, level.key);
    if (HasCategories(model_.options[level.option].kind))
      range.categories.push_back(static_cast<int>(level.key));
    effective_box_.SetRange(level.option, std::move(range));
  }
}

// Returns true if `check_leaf` holds at every leaf reachable from node `index`, with
// `effective_box_` narrowed to the path. Returns false if the proof exceeds kMaxSteps.
template <typename LeafPredicate>
bool BoxProver::CheckReachableLeaves(const Graph& graph, int index,
                                     const LeafPredicate& check_leaf) {
  constexpr int kMaxSteps = 200'000;
  const Node& node = graph[index];
  if (node.is_leaf()) return check_leaf(node);
  if (++step_count_ > kMaxSteps) return false;
  if (node.test.kind == TestKind::kTallyAbove) {
    const auto [min_sum, max_sum] = effective_box_.tally_bounds(node.test.operand);
    return (min_sum > node.test.limit || CheckReachableLeaves(graph, node.no, check_leaf)) &&
           (max_sum <= node.test.limit || CheckReachableLeaves(graph, node.yes, check_leaf));
  }
  const int option = node.test.operand;
  KeyRange no_range = effective_box_[option].RestrictToOutcome(node.test, false);
  KeyRange yes_range = effective_box_[option].RestrictToOutcome(node.test, true);
  if (no_range.is_empty() || yes_range.is_empty())
    return CheckReachableLeaves(graph, no_range.is_empty() ? node.yes : node.no, check_leaf);
  KeyRange full_range = effective_box_[option];
  const auto check_subrange = [&](KeyRange subrange, int child) {
    effective_box_.SetRange(option, std::move(subrange));
    return CheckReachableLeaves(graph, child, check_leaf);
  };
  const bool holds = check_subrange(std::move(no_range), node.no) &&
                     check_subrange(std::move(yes_range), node.yes);
  effective_box_.SetRange(option, std::move(full_range));
  return holds;
}

bool BoxProver::ProveGraphAccepts(const Graph& graph, const Guards& constraints) {
  const auto excludes_box = [&](const Guard* guard) {
    return CheckReachableLeaves(guard->graph, 0,
                                [](const Node& leaf) { return leaf.verdict != Verdict::kAccept; });
  };
  return CheckReachableLeaves(graph, 0, [&](const Node& leaf) {
    return leaf.verdict == Verdict::kAccept || std::ranges::any_of(constraints, excludes_box);
  });
}

// A value inside a gap is accepted only if the rules accept both endpoints, even invalid ones. So
// the proof for the rules cannot use constraints that test an option with gaps.
bool BoxProver::ProveAcceptance(const Guards& guards) {
  step_count_ = 0;
  return std::ranges::all_of(
             guards,
             [&](const Guard* guard) { return ProveGraphAccepts(guard->graph, constraints_); }) &&
         ProveGraphAccepts(evaluator_.profile().graph, constraints_without_gaps_);
}

}  // namespace espalier
