// Minimizes the Hamming distance to the input by branch and bound, separately for each accepting
// rule. A rule's option tests are assigned as literals with unit propagation, and its tally tests
// become linear constraints. The lower bound at a node is the number of changes already forced,
// plus the number of largest savings needed to satisfy the most violated constraint. Rules are
// searched in order of their lower bound, in passes whose work limit grows eightfold.

#include "trainer/repair/nearest.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "model/graph.h"
#include "trainer/space/solving/propagator.h"
#include "trainer/space/solving/solver.h"

namespace espalier {
namespace {

// Total work limit, in option visits: about one second. The first pass gives each rule 1/300 of it.
constexpr int64_t kMaxSolverWork = 150'000'000;
constexpr int kInfeasible = INT32_MAX / 2;
constexpr int kMaxSearchDepth = 10'000;

// For each space option that a tally tests: its index, and the weight that each value adds.
using TallyCosts = std::vector<std::pair<int, std::vector<int64_t>>>;

// The constraint `sign` * (sum of `costs`) <= `limit`.
struct TallyConstraint {
  const TallyCosts* costs = nullptr;
  int sign = 1;
  int64_t limit = 0;
};

// A lower bound on the number of further changes, and the literal to branch on, or 0.
struct LowerBound {
  int change_count = 0;
  int literal = 0;
};

class BranchAndBound {
 public:
  BranchAndBound(const SpaceBinding& binding, const std::vector<int>& input)
      : space_(binding.space()),
        options_(space_.options()),
        input_(input),
        is_input_literal_(2 * space_.cnf.variable_count() + 2),
        state_(space_.cnf),
        solver_(space_.cnf) {
    for (size_t i = 0; i < options_.size(); ++i) {
      if (input_[i] >= 0) is_input_literal_[ToSlot(options_[i].literal(input_[i]))] = true;
    }
    for (const Tally& tally : binding.evaluator().model().tallies) {
      std::map<int, std::vector<int64_t>> costs;
      for (const auto& [test, weight, or_else, all_of] : tally.terms) {
        const int source = binding.source(test.operand);
        if (source < 0) continue;  // Only another profile tests this tally.
        costs[source].resize(options_[source].size());
        for (int value = 0; value < options_[source].size(); ++value)
          costs[source][value] += PassesTest(test, binding.key(test.operand, value)) ? weight : 0;
      }
      tallies_.emplace_back(costs.begin(), costs.end());
    }
  }

  NearestPoint RunSearch(const std::vector<Region>& regions, const Literals& required) && {
    for (const int literal : required) state_.AddClause({literal});
    if (state_.is_unsatisfiable()) return {};
    std::vector<std::pair<int, const Region*>> pending;
    for (const Region& region : regions) {
      if (region.verdict == Verdict::kAccept)
        EnterRegion(region, [&] {
          pending.emplace_back(CountForcedChanges() + ComputeLowerBound().change_count, &region);
        });
    }
    std::ranges::stable_sort(pending, {}, &std::pair<int, const Region*>::first);
    // Search every rule with a small work limit before searching any with a large one.
    for (int64_t work_per_rule = kMaxSolverWork / 300;
         !pending.empty() && work_done_ < kMaxSolverWork; work_per_rule *= 8) {
      std::erase_if(pending, [&](const auto& entry) {
        if (entry.first >= min_change_count_) return true;
        work_limit_ = std::min(work_done_ + work_per_rule, kMaxSolverWork);
        if (work_done_ <= work_limit_) EnterRegion(*entry.second, [&] { SearchSubtree(0); });
        return work_done_ <= work_limit_;
      });
    }
    return {std::move(best_), pending.empty()};
  }

 private:
  // Runs `callback` with the literals and constraints of `region` in effect, unless they conflict.
  template <typename Callback>
  void EnterRegion(const Region& region, Callback callback) {
    constraints_.clear();
    for (const auto& [test, above] : region.tally_steps) {
      constraints_.push_back(
          {&tallies_[test->operand], above ? -1 : 1, above ? -test->limit - 1 : test->limit});
    }
    const size_t trail_size = state_.trail().size();
    if (std::ranges::all_of(region.literals,
                            [&](int literal) { return state_.AssignLiteral(literal); }))
      callback();
    state_.TruncateTrail(trail_size);
  }

  bool CanKeepInputValue(int option) const {
    return input_[option] >= 0 && !state_.IsFalse(options_[option].literal(input_[option]));
  }

  int CountForcedChanges() {
    work_done_ += std::ssize(options_);
    int change_count = 0;
    for (int option = 0; option < std::ssize(options_); ++option)
      change_count += input_[option] != kUnspecifiedValue && !CanKeepInputValue(option) ? 1 : 0;
    return change_count;
  }

  // Counts the largest savings that are needed to satisfy `constraint`. This is a lower bound, as
  // it ignores the changes that those force.
  LowerBound ComputeLowerBound(const TallyConstraint& constraint) {
    work_done_ += 4 * std::ssize(*constraint.costs);
    int64_t excess = -constraint.limit;
    std::vector<std::pair<int64_t, int>> savings;
    int open_literal = 0;
    for (const auto& [index, costs] : *constraint.costs) {
      const SpaceOption& option = options_[index];
      std::tuple<int64_t, int, int> best = {INT64_MAX, 0, 0};
      for (int value = 0; value < option.size(); ++value) {
        if (!state_.IsFalse(option.literal(value)))
          best = std::min(best, {constraint.sign * costs[value], std::abs(value - input_[index]),
                                 option.literal(value)});
      }
      const auto [min_cost, distance, literal] = best;
      const int64_t current_cost =
          CanKeepInputValue(index) ? constraint.sign * costs[input_[index]] : min_cost;
      excess += current_cost;
      if (current_cost > min_cost) savings.emplace_back(current_cost - min_cost, literal);
      if (!CanKeepInputValue(index) && state_.IsUnassigned(literal)) open_literal = literal;
    }
    if (excess <= 0) return {0, open_literal};
    std::ranges::make_heap(savings);
    LowerBound lower_bound = {0, savings.empty() ? 0 : savings[0].second};
    for (; excess > 0 && !savings.empty(); savings.pop_back(), ++lower_bound.change_count) {
      excess -= savings[0].first;
      std::ranges::pop_heap(savings);
    }
    return excess > 0 ? LowerBound{kInfeasible} : lower_bound;
  }

  LowerBound ComputeLowerBound() {
    LowerBound max_bound;
    for (const TallyConstraint& constraint : constraints_) {
      const LowerBound lower_bound = ComputeLowerBound(constraint);
      if (lower_bound.change_count > max_bound.change_count ||
          (max_bound.change_count == 0 && max_bound.literal == 0))
        max_bound = lower_bound;
    }
    return max_bound;
  }

  // Returns the unassigned literal of option `index` that is nearest to its input value, or 0.
  int FindNearestOpenLiteral(int index) const {
    const SpaceOption& option = options_[index];
    const int from = std::max(0, input_[index]);
    for (int step = 0; step < option.size(); ++step) {
      for (const int value : {from - step, from + step}) {
        if (value >= 0 && value < option.size() && state_.IsUnassigned(option.literal(value)))
          return option.literal(value);
      }
    }
    return 0;
  }

  // Tries to complete the assignment without further changes. On success, records it as the best
  // point and returns 0. Otherwise returns the literal to branch on, or 0 if there is none.
  int TryCompleteAssignment(int change_count) {
    const size_t trail_size = state_.trail().size();
    work_done_ += 4 * std::ssize(options_);
    int first_literal = 0;
    int conflict_literal = 0;
    // The first pass assigns the options that can keep their input values, and the second the rest.
    for (int i = 0; i < 2 * std::ssize(options_) && conflict_literal == 0; ++i) {
      const int option = i % static_cast<int>(options_.size());
      if (i == option && !CanKeepInputValue(option)) continue;
      const int literal = FindNearestOpenLiteral(option);
      if (literal == 0) continue;
      if (first_literal == 0) first_literal = literal;
      const size_t trail_start = state_.trail().size();
      if (!state_.AssignLiteral(literal) || ChangesInputValue(trail_start))
        conflict_literal = -literal;
    }
    const bool is_done =
        conflict_literal == 0 && (state_.is_complete() || solver_.FindSolution(state_.trail()));
    if (is_done) {
      min_change_count_ = change_count;
      best_ = space_.MakePoint([&](int literal) { return state_.IsTrue(literal); });
    }
    state_.TruncateTrail(trail_size);
    if (is_done) return 0;
    return conflict_literal != 0 ? conflict_literal : first_literal;
  }

  // Returns true if a literal on the trail at or after `trail_start` contradicts an input value.
  bool ChangesInputValue(size_t trail_start) const {
    return std::ranges::any_of(state_.trail() | std::views::drop(trail_start),
                               [&](int literal) { return is_input_literal_[ToSlot(-literal)]; });
  }

  void SearchSubtree(int depth) {
    if (depth > kMaxSearchDepth) work_done_ = kMaxSolverWork + 1;
    if (work_done_ > work_limit_) return;
    const int change_count = CountForcedChanges();
    const LowerBound lower_bound = ComputeLowerBound();
    if (change_count + lower_bound.change_count >= min_change_count_) return;
    const int literal =
        lower_bound.literal != 0 ? lower_bound.literal : TryCompleteAssignment(change_count);
    if (literal == 0) return;
    const size_t trail_size = state_.trail().size();
    for (const int decision : {literal, -literal}) {
      if (state_.AssignLiteral(decision)) SearchSubtree(depth + 1);
      state_.TruncateTrail(trail_size);
    }
  }

  const Space& space_;
  const std::vector<SpaceOption>& options_;
  const std::vector<int>& input_;
  std::vector<bool> is_input_literal_;  // Indexed by literal slot.
  Propagator state_;
  Solver solver_;
  std::vector<TallyCosts> tallies_;
  std::vector<TallyConstraint> constraints_;  // Those of the current rule.
  int64_t work_done_ = 0;
  int64_t work_limit_ = 0;
  int min_change_count_ = kInfeasible;
  std::optional<Point> best_;
};

}  // namespace

NearestPoint FindNearestPoint(const SpaceBinding& binding, const std::vector<int>& input,
                              const Literals& required) {
  const Model& model = binding.evaluator().model();
  // The lower bound requires each term to test a single option.
  for (const int tally : ListTestedTallies(binding.evaluator().profile().graph)) {
    if (CountTests(model.tallies[tally]) > model.tallies[tally].terms.size())
      return {std::nullopt, false};
  }
  std::vector<Region> regions = binding.ListRegions();
  for (const Guard* guard : binding.evaluator().GetActiveGuards()) {
    const Node& root = guard->graph[0];
    if (root.test.kind != TestKind::kTallyAbove || !FindSinglePath(*guard)) continue;
    for (Region& region : regions) region.tally_steps.push_back({&root.test, false});
  }
  return BranchAndBound(binding, input).RunSearch(regions, required);
}

}  // namespace espalier
