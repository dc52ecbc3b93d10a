#include "trainer/learn/cost/cost_rules.h"

#include <algorithm>
#include <cmath>

#include "model/estimator.h"
#include "model/graph.h"

namespace espalier {
namespace {

// Errors are heavy-tailed, because a part may be attributed to the wrong option. By default, an
// accept therefore requires more headroom than one margin.
constexpr double kMarginsToAccept = 1.5;
// The probability that a rule reports for its verdict. The margins make it a lower bound.
constexpr double kRuleConfidence = 0.95;

// Returns the headroom, in margins, required to accept and the headroom required not to reject.
std::pair<double, double> ComputeClearances(const Cutoff& cutoff) {
  if (cutoff.reject_below < cutoff.accept_from) return {kMarginsToAccept, 0};
  const double margin_count = ComputeLogit(cutoff.accept_from) / ComputeLogit(kRuleConfidence);
  return {margin_count, margin_count};
}

// Children are added before their parents; BuildGraph reverses the order.
class CostRuleBuilder {
 public:
  int AddLeaf(Verdict verdict, double probability) {
    return AddNode({.verdict = verdict, .probability = probability});
  }

  int AddBranch(Test test, int no, int yes) { return AddNode({std::move(test), no + 1, yes + 1}); }

  // Adds a branch to `pass_node` if the headroom is at least `clearance`, and to `fail_node`
  // otherwise.
  int AddClearanceTest(const Clause& clause, const proto::TallyForecast& forecast, double clearance,
                       int pass_node, int fail_node) {
    const bool is_ceiling = clause.prefers_low();
    const double sum =
        (clause.limit.value + (is_ceiling ? -clearance : clearance) - forecast.offset()) /
        forecast.unit();
    const bool boundary_is_below =
        clause.comparison == Comparison::kAtMost || clause.comparison == Comparison::kGreater;
    const double limit = boundary_is_below ? std::floor(sum + 1e-6) : std::ceil(sum - 1e-6) - 1;
    const Test test = {TestKind::kTallyAbove, forecast.tally(),
                       std::isnan(limit) ? 0
                                         : static_cast<int64_t>(std::clamp<double>(limit, INT32_MIN,
                                                                                   INT32_MAX - 1))};
    return is_ceiling ? AddBranch(test, pass_node, fail_node)
                      : AddBranch(test, fail_node, pass_node);
  }

  Graph BuildGraph() && {
    const auto size = static_cast<int>(nodes_.size());
    std::ranges::reverse(nodes_);
    for (Node& node : nodes_) {
      if (!node.is_leaf()) node = {node.test, size - node.no, size - node.yes};
    }
    return MergeSubgraphs(nodes_);
  }

 private:
  int AddNode(Node node) {
    nodes_.push_back(std::move(node));
    return static_cast<int>(nodes_.size()) - 1;
  }

  Graph nodes_;
};

// Emits a binary search tree over geometric steps of the variance tally. Each step ends in a
// clearance test for its margin.
struct VarianceSearch {
  int BuildSubtree(int first, int end) const {
    const auto get_step_sum = [&](int step) {
      return step == 0 ? 0 : std::llround(std::pow(kMaxVarianceSum, 1.0 * step / (step_count - 1)));
    };
    if (first == step_count) return fail_node;
    if (end - first == 1) {
      const double margin = std::hypot(
          forecast.margin(),
          std::sqrt(forecast.variance_unit() * static_cast<double>(get_step_sum(first))));
      return builder.AddClearanceTest(clause, forecast, margin_count * margin, pass_node,
                                      fail_node);
    }
    const int middle = (first + end) / 2;
    const int within = BuildSubtree(first, middle);
    return builder.AddBranch({TestKind::kTallyAbove, forecast.variance_tally(),
                              forecast.variance_at_base() + get_step_sum(middle - 1)},
                             within, BuildSubtree(middle, end));
  }

  CostRuleBuilder& builder;
  const Clause& clause;
  const proto::TallyForecast& forecast;
  double margin_count;
  int step_count;
  int pass_node;
  int fail_node;
};

}  // namespace

Verdict DecideByMargin(const Clause& clause, double estimate, double margin, const Cutoff& cutoff) {
  const auto clears_limit = [&](double margin_count) {
    return clause.IsMetBy(estimate +
                          (clause.prefers_low() ? margin_count : -margin_count) * margin);
  };
  const auto [accept_clearance, reject_clearance] = ComputeClearances(cutoff);
  if (clears_limit(accept_clearance)) return Verdict::kAccept;
  return clears_limit(reject_clearance) ? Verdict::kUnknown : Verdict::kReject;
}

Graph BuildCostRules(const std::vector<Clause>& clauses, const proto::Forecasts& forecasts,
                     const Cutoff& cutoff) {
  // The rule count is multiplied by `step_count` per clause, and by the test count per failure
  // cause.
  constexpr double kMaxRules = 400;
  const int step_count = std::clamp(
      static_cast<int>(std::pow(kMaxRules, 1 / static_cast<double>(clauses.size()))), 2, 32);
  const auto get_forecast = [&](const Clause& clause) -> const proto::TallyForecast& {
    return std::ranges::find(forecasts.per_metric(), clause.metric, &proto::Forecast::metric)
        ->tally();
  };
  const auto [accept_clearance, reject_clearance] = ComputeClearances(cutoff);
  CostRuleBuilder builder;
  const int reject = builder.AddLeaf(Verdict::kReject, 1 - kRuleConfidence);
  const int unknown =
      reject_clearance < accept_clearance ? builder.AddLeaf(Verdict::kUnknown, 0.5) : reject;
  int next = builder.AddLeaf(
      Verdict::kAccept, reject_clearance < accept_clearance ? kRuleConfidence : cutoff.accept_from);
  for (const Clause& clause : clauses) {
    const VarianceSearch search = {.builder = builder,
                                   .clause = clause,
                                   .forecast = get_forecast(clause),
                                   .margin_count = accept_clearance,
                                   .step_count = step_count,
                                   .pass_node = next,
                                   .fail_node = unknown};
    next = search.BuildSubtree(0, step_count + 1);
  }
  for (size_t i = 0; i < clauses.size() && reject_clearance < accept_clearance; ++i)
    next = builder.AddClearanceTest(clauses[i], get_forecast(clauses[i]), 0, next, reject);
  for (const proto::FailureCause& cause : forecasts.failure_causes()) {
    int cause_node = builder.AddLeaf(Verdict::kReject, 0);
    for (const proto::OptionTest& test : cause.tests())
      cause_node = test.is_negated() ? builder.AddBranch(FromProto(test), cause_node, next)
                                     : builder.AddBranch(FromProto(test), next, cause_node);
    next = cause_node;
  }
  return std::move(builder).BuildGraph();
}

}  // namespace espalier
