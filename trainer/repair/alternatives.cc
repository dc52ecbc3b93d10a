// A beam search from the input configuration. A move sets one option, and unit propagation adds the
// changes that the constraints then require. Each level expands its states in order of deficit
// until its work limit is reached. The search stops a few levels after it finds an accepted state
// with enough clearance. The states are then ranked by their saving, their number of changes and
// their risk, and redundant ones are dropped.

#include "trainer/repair/alternatives.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "absl/container/flat_hash_set.h"
#include "model/estimator.h"
#include "model/metadata.h"
#include "trainer/inference/estimates/neighbor_estimator.h"
#include "trainer/repair/nearest.h"
#include "trainer/repair/novelty.h"
#include "trainer/space/solving/propagator.h"
#include "trainer/space/solving/solver.h"

namespace espalier {
namespace {

// The alternative with the smallest saving is nearest to the limit, where estimation error matters
// most. So it should clear the limit by this many half-widths of its interval.
constexpr double kTargetClearance = 2;
// Alternatives are ranked by the logarithm of their saving plus these penalties. One more change
// must reduce the saving fourfold (e^1.4). A half-width of deficit or an unmeasured combination
// risks a wrong result, so it costs as much as several changes.
constexpr double kChangePenalty = 1.4;
constexpr double kDeficitPenalty = 8;
constexpr double kNoveltyPenalty = 16;
// Total work limit, in option visits: about one second.
constexpr int64_t kMaxWork = 60'000'000;
constexpr int64_t kMaxWorkPerLevel = kMaxWork / 20;
// The work of one estimate and one evaluation, in the same unit.
constexpr int64_t kWorkPerEstimate = 200;
// Maximum number of moves from one state. If there are more, only the best-ranked are tried.
constexpr size_t kMaxMoves = 96;

struct Move {
  int option = 0;
  int value = 0;
};

struct BeamState {
  Point point;
  std::vector<int> changed = {};  // Ascending.
  Estimates estimates = {};
  int novelty_count = 0;
  double clearance = INFINITY;  // The minimum over the clauses.
  double deficit = 0;           // Total shortfall of the clauses from kTargetClearance.
  double saving = 0;            // Sum of the relative changes in the metrics that had to change.
};

class BeamSearch {
 public:
  explicit BeamSearch(const AlternativeRequest& request)
      : request_(request),
        evaluator_(request.binding.evaluator()),
        space_(request.binding.space()),
        estimators_(evaluator_.model().estimators),
        clauses_(SelectEstimatedClauses(GetClauses(evaluator_.profile()), estimators_)),
        model_options_(space_.options().size(), -1),
        assignment_(space_.cnf),
        solver_(space_.cnf),
        novelty_(estimators_) {
    for (int option = 0; option < std::ssize(evaluator_.model().options); ++option)
      model_options_[request.binding.source(option)] = option;
    for (const int literal : request.required) assignment_.AddClause({literal});
    // Exclude values inside gaps, as their intervals are wider than these estimates indicate.
    for (const Gap& gap : evaluator_.model().gaps) {
      const int source = request.binding.source(gap.option);
      for (int value = 0; value < space_.options()[source].size(); ++value) {
        const int64_t key = request.binding.key(gap.option, value);
        if (key > gap.low && key < gap.high && value != request.input[source])
          unmeasured_.insert(space_.options()[source].literal(value));
      }
    }
  }

  Alternatives RunSearch() && {
    if (assignment_.is_unsatisfiable()) return {.is_infeasible = true};
    std::vector<BeamState> beam = BuildRootStates();
    int levels_since_found = 0;
    while (!beam.empty() && work_done_ < kMaxWork) {
      std::vector<BeamState> next;
      const int64_t work_limit = work_done_ + kMaxWorkPerLevel;
      for (const BeamState& state : beam) {
        is_exhaustive_ &= work_done_ < work_limit;
        if (work_done_ < work_limit) ExpandState(state, next);
      }
      std::ranges::stable_sort(next, {}, [](const BeamState& state) {
        return std::pair(state.deficit, -state.clearance);
      });
      beam = std::move(next);
      // After a solution, search one more level for solutions with one more change, or three more
      // if further alternatives are needed.
      if (!std::ranges::contains(accepted_, 0.0, &BeamState::deficit)) continue;
      const std::vector<const BeamState*> selected = SelectBestStates(accepted_);
      const bool has_enough =
          std::ssize(selected) == request_.count && ComputeRisk(*selected[0]) == 0;
      if (selected[0]->novelty_count == 0 && ++levels_since_found > (has_enough ? 1 : 3)) break;
    }
    const std::vector<const BeamState*> selected =
        SelectBestStates(accepted_.empty() ? unaccepted_ : accepted_);
    return {
        .points =
            selected | std::views::transform(&BeamState::point) | std::ranges::to<std::vector>(),
        .are_tight = !accepted_.empty() && selected[0]->deficit > 0 && selected[0]->clearance < 1,
        .are_unaccepted = accepted_.empty(),
        .is_infeasible = is_exhaustive_ && beam.empty() && !may_fit_};
  }

 private:
  static double ComputeRisk(const BeamState& state) {
    return kDeficitPenalty * state.deficit + kNoveltyPenalty * state.novelty_count;
  }

  // Returns the initial beam: the input configuration made valid, and `request_.nearest`.
  std::vector<BeamState> BuildRootStates() {
    Point start(space_.options().size());
    for (size_t i = 0; i < start.size(); ++i)
      start[i] = request_.input[i] >= 0 ? request_.input[i]
                 : request_.nearest     ? (*request_.nearest)[i]
                                        : 0;
    start_values_ = ToModelValues(request_.binding, start);
    start_estimates_ = estimators_.EstimateMetrics(MakeKeyLookup(start_values_));
    start_has_deficit_ = ComputeDeficit(start_estimates_) > 0;
    std::vector<BeamState> roots;
    if (std::optional<Point> valid = CompleteAssignment(start, {}))
      VisitPoint(*std::move(valid), roots);
    if (request_.nearest) VisitPoint(*request_.nearest, roots);
    is_exhaustive_ = !roots.empty();
    return roots;
  }

  // Returns a valid point that has `moves[0]`, as many of the other `moves` as possible, and then
  // as many values of `from` as possible. Returns nullopt if it finds none.
  std::optional<Point> CompleteAssignment(const Point& from, const std::vector<Move>& moves) {
    const std::vector<SpaceOption>& options = space_.options();
    const size_t trail_size = assignment_.trail().size();
    bool is_valid = moves.empty() ||
                    assignment_.AssignLiteral(options[moves[0].option].literal(moves[0].value));
    for (size_t i = 1; i < moves.size() && is_valid; ++i)
      assignment_.AssignLiteral(options[moves[i].option].literal(moves[i].value));
    std::vector<int> displaced;
    for (int i = 0; i < std::ssize(options) && is_valid; ++i) {
      if (!assignment_.AssignLiteral(options[i].literal(from[i]))) displaced.push_back(i);
    }
    for (const int i : displaced) is_valid = is_valid && AssignNearestValue(options[i], from[i]);
    std::optional<Point> point;
    if (is_valid && (assignment_.is_complete() || solver_.FindSolution(assignment_.trail())))
      point = space_.MakePoint([&](int literal) { return assignment_.IsTrue(literal); });
    work_done_ += std::ssize(assignment_.trail());
    assignment_.TruncateTrail(trail_size);
    return point;
  }

  bool AssignNearestValue(const SpaceOption& option, int from) {
    for (int step = 1; step < option.size(); ++step) {
      for (const int value : {from - step, from + step}) {
        if (value >= 0 && value < option.size() && !unmeasured_.contains(option.literal(value)) &&
            assignment_.AssignLiteral(option.literal(value)))
          return true;
      }
    }
    return false;
  }

  double ComputeDeficit(const Estimates& estimates) const {
    double deficit = 0;
    for (const EstimatedClause& clause : clauses_)
      deficit += clause.IsMet(estimates, kTargetClearance)
                     ? 0
                     : std::max(1e-9, kTargetClearance - clause.ComputeClearance(estimates));
    return deficit;
  }

  double ComputeSaving(const Estimates& estimates) const {
    double saving = 0;
    for (const EstimatedClause& clause : clauses_) {
      if (start_has_deficit_ && clause.IsMet(start_estimates_, kTargetClearance)) continue;
      saving += std::abs(estimates[clause.metric] - start_estimates_[clause.metric]) /
                (std::abs(start_estimates_[clause.metric]) + std::abs(clause.clause.limit.value) +
                 1e-300);
    }
    return saving;
  }

  int CountUnmeasuredValues(const BeamState& state) const {
    return static_cast<int>(std::ranges::count_if(state.changed, [&](int i) {
      return unmeasured_.contains(space_.options()[i].literal(state.point[i]));
    }));
  }

  // Evaluates `point` unless it was already visited, and records it if it is a candidate. Adds it
  // to `frontier` unless it is accepted with no deficit or novelty. `request_.nearest` is always
  // added.
  void VisitPoint(Point point, std::vector<BeamState>& frontier) {
    if (!visited_.insert(point).second) return;
    work_done_ += kWorkPerEstimate + std::ssize(point);
    BeamState state = {std::move(point)};
    for (int i = 0; i < std::ssize(state.point); ++i) {
      if (request_.input[i] != kUnspecifiedValue && request_.input[i] != state.point[i])
        state.changed.push_back(i);
    }
    const std::vector<Value> values = ToModelValues(request_.binding, state.point);
    state.estimates = estimators_.EstimateMetrics(MakeKeyLookup(values));
    const Evaluation evaluation = evaluator_.EvaluateConfiguration(values);

    state.deficit = ComputeDeficit(state.estimates);
    state.saving = ComputeSaving(state.estimates);

    for (const EstimatedClause& clause : clauses_)
      state.clearance = std::min(state.clearance, clause.ComputeClearance(state.estimates));
    const bool has_failure_cause = estimators_.FindFailureCause(MakeKeyLookup(values)) != nullptr;
    const auto meets_all_clauses = [&](double half_widths) {
      return !has_failure_cause &&
             std::ranges::all_of(clauses_, [&](const EstimatedClause& clause) {
               return clause.IsMet(state.estimates, half_widths);
             });
    };
    may_fit_ |= meets_all_clauses(-1);
    const bool is_safe = evaluation.decision.accepted() && state.deficit == 0;
    if (evaluation.decision.accepted()) {
      if (!request_.has_space)
        state.novelty_count =
            novelty_.CountNovelChanges(start_values_, values) + CountUnmeasuredValues(state);
      accepted_.push_back(state);
    } else if (meets_all_clauses(0) && evaluation.leaf != nullptr && !state.changed.empty()) {
      unaccepted_.push_back(state);
    }
    if (!is_safe || state.novelty_count > 0 || state.point == request_.nearest)
      frontier.push_back(std::move(state));
  }

  void ExpandState(const BeamState& state, std::vector<BeamState>& frontier) {
    std::vector<Move> moves(1);
    for (const int option : state.changed) moves.push_back({option, state.point[option]});
    for (const Move& move : GenerateMoves(state)) {
      moves[0] = move;
      if (std::optional<Point> point = CompleteAssignment(state.point, moves))
        VisitPoint(*std::move(point), frontier);
    }
  }

  // Returns the single-option moves from `state`. If there are more than kMaxMoves, returns the
  // best of three categories: moves that undo a change, moves that meet the budget with the
  // smallest saving, and moves that improve the estimates most.
  std::vector<Move> GenerateMoves(const BeamState& state) {
    std::vector<Move> moves;
    for (int i = 0; i < std::ssize(state.point); ++i) {
      if (model_options_[i] < 0 || request_.input[i] == kUnspecifiedValue) continue;
      for (int value = 0; value < space_.options()[i].size(); ++value) {
        const int literal = space_.options()[i].literal(value);
        if (value != state.point[i] && !assignment_.IsFalse(literal) &&
            !unmeasured_.contains(literal))
          moves.push_back({i, value});
      }
    }
    if (moves.size() <= kMaxMoves) return moves;
    is_exhaustive_ = false;
    work_done_ += 8 * std::ssize(moves);
    NeighborEstimator neighbors(estimators_, ToModelValues(request_.binding, state.point));
    std::array<std::vector<std::pair<double, Move>>, 3> ranked;
    for (const Move& move : moves) {
      const Estimates estimates = neighbors.EstimateNeighbor(
          std::array{Level{model_options_[move.option],
                           request_.binding.key(model_options_[move.option], move.value)}});
      const double deficit = ComputeDeficit(estimates);
      const double saving = ComputeSaving(estimates);
      if (move.value == request_.input[move.option]) {
        ranked[0].emplace_back(deficit, move);
      } else if (deficit == 0 && saving > state.saving) {
        ranked[1].emplace_back(saving, move);
        ranked[2].emplace_back(-saving, move);
      } else if (deficit < state.deficit) {
        ranked[2].emplace_back(deficit, move);
      }
    }
    moves.clear();
    for (std::vector<std::pair<double, Move>>& category : ranked) {
      std::ranges::stable_sort(category, {}, &std::pair<double, Move>::first);
      moves.append_range(category | std::views::values |
                         std::views::take(kMaxMoves / ranked.size()));
    }
    return moves;
  }

  // Returns the best-ranked state and the next best whose saving is no smaller and whose risk is
  // similar, by ascending saving.
  std::vector<const BeamState*> SelectBestStates(const std::vector<BeamState>& states) const {
    // If the input already meets the budget, no saving is needed, so the number of changes decides.
    const double saving_weight = start_has_deficit_ ? 1 : 1e-3;
    std::vector<std::pair<double, const BeamState*>> ranked;
    ranked.reserve(states.size());
    for (const BeamState& state : states)
      ranked.emplace_back(saving_weight * std::log(state.saving + 1e-9) +
                              kChangePenalty * static_cast<double>(state.changed.size()) +
                              ComputeRisk(state),
                          &state);
    std::ranges::sort(ranked);
    std::vector<const BeamState*> selected;
    for (const auto& entry : ranked) {
      const BeamState& state = *entry.second;
      if (std::ssize(selected) == request_.count) break;
      if (!selected.empty() &&
          (state.saving < selected[0]->saving ||
           ComputeRisk(state) > ComputeRisk(*selected[0]) + kDeficitPenalty / 2))
        continue;
      const bool is_redundant =
          std::ranges::any_of(states,
                              [&](const BeamState& other) {
                                return other.changed.size() < state.changed.size() &&
                                       ComputeRisk(other) <= ComputeRisk(state) &&
                                       std::ranges::includes(state.changed, other.changed);
                              }) ||
          std::ranges::any_of(selected, [&](const BeamState* other) {
            return std::ranges::includes(state.changed, other->changed);
          });
      if (!is_redundant) selected.push_back(&state);
    }
    std::ranges::stable_sort(selected, {}, &BeamState::saving);
    return selected;
  }

  const AlternativeRequest& request_;
  const ModelEvaluator& evaluator_;
  const Space& space_;
  const Estimators& estimators_;
  std::vector<EstimatedClause> clauses_;
  std::vector<int> model_options_;  // Per space option: the model's option, or -1.
  Propagator assignment_;
  Solver solver_;
  NoveltyDetector novelty_;
  std::vector<Value> start_values_;
  Estimates start_estimates_;
  bool start_has_deficit_ = false;
  absl::flat_hash_set<int> unmeasured_;  // Literals of values inside gaps.
  absl::flat_hash_set<Point> visited_;
  std::vector<BeamState> accepted_;
  std::vector<BeamState> unaccepted_;
  int64_t work_done_ = 0;
  bool is_exhaustive_ = true;
  bool may_fit_ = false;
};

}  // namespace

Alternatives FindAlternatives(const AlternativeRequest& request) {
  return BeamSearch(request).RunSearch();
}

std::vector<Value> ToModelValues(const SpaceBinding& binding, const Point& point) {
  std::vector<Value> values(binding.evaluator().model().options.size());
  for (int option = 0; option < std::ssize(values); ++option)
    values[option] = {binding.key(option, point[binding.source(option)])};
  return values;
}

}  // namespace espalier
