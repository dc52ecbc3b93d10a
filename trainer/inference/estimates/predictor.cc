#include "trainer/inference/estimates/predictor.h"

#include <algorithm>
#include <cmath>

#include "base/messages.h"
#include "base/status.h"
#include "espalier/enum_names.h"
#include "model/estimator.h"
#include "model/metadata.h"
#include "trainer/inference/estimates/budget.h"
#include "trainer/inference/estimates/neighbor_estimator.h"
#include "trainer/inference/estimates/number_format.h"
#include "trainer/inference/explanation.h"

namespace espalier {
namespace {

void ExtendInterval(double value, IntervalEstimate& interval) {
  interval.low = std::min(interval.low, value);
  interval.high = std::max(interval.high, value);
}

void AddHeadroom(const Profile& profile, const EstimatedClause& clause, const Estimates& estimates,
                 proto::MetricEstimate& out) {
  const IntervalEstimate interval = MakeIntervalEstimate(
      *clause.estimator, estimates[clause.metric], estimates.margins[clause.metric]);
  const double remaining = clause.ComputeHeadroom(estimates);

  proto::Headroom& headroom = *out.add_headroom();
  headroom.set_profile(profile.name);
  headroom.set_clause(FormatClauses(std::vector{clause.clause}));
  headroom.set_value(remaining);
  headroom.set_text(
      FormatHeadroom(FormatMetricValue(std::abs(remaining), (interval.high - interval.low) / 2,
                                       clause.estimator->unit()),
                     remaining >= 0, clause.clause.prefers_low()));
}

}  // namespace

absl::Status Predictor::SetBaseline(const Configuration& old) {
  BoundConfiguration bound = evaluator_->BindConfiguration(old);
  if (const Evaluation evaluation = CheckSupport(bound); !evaluation.decision.accepted())
    return FailedPreconditionError("it has no estimate: %s",
                                   DescribeUnknownVerdict(evaluator_->model(), evaluation));
  old_intervals_ = ComputeIntervals(bound.values, EstimateMetrics(bound.values));
  old_values_ = std::move(bound.values);
  return absl::OkStatus();
}

Evaluation Predictor::CheckSupport(const BoundConfiguration& bound) const {
  const Evaluation support = evaluator_->CheckSupport(bound);
  if (!support.decision.accepted()) return support;
  for (const int option : estimators().options()) {
    if (bound.values[option].key < kAbsent)
      return {.decision = {Verdict::kUnknown, Reason::kNoValue},
              .option = evaluator_->model().options[option].name};
  }
  return support;
}

Estimates Predictor::EstimateMetrics(const std::vector<Value>& values) const {
  return estimators().EstimateMetrics(MakeKeyLookup(values));
}

std::vector<ChangeCost> Predictor::ComputeChangeCosts(const std::vector<Value>& old,
                                                      const std::vector<Value>& values) const {
  NeighborEstimator old_neighbors(estimators(), old);
  NeighborEstimator new_neighbors(estimators(), values);
  const Estimates before = old_neighbors.EstimateNeighbor({});
  const Estimates after = new_neighbors.EstimateNeighbor({});
  std::vector<ChangeCost> costs;
  for (int option = 0; option < std::ssize(values); ++option) {
    if (values[option].key == old[option].key ||
        std::min(values[option].key, old[option].key) < kAbsent)
      continue;
    const Estimates applied_first =
        old_neighbors.EstimateNeighbor(std::array{Level{option, values[option].key}});
    const Estimates applied_last =
        new_neighbors.EstimateNeighbor(std::array{Level{option, old[option].key}});
    ChangeCost& cost =
        costs.emplace_back(ChangeCost{option, std::vector<double>(estimators().size())});
    for (int i = 0; i < estimators().size(); ++i)
      cost.values[i] = (applied_first[i] - before[i] + after[i] - applied_last[i]) / 2;
  }
  return costs;
}

// For a value inside a gap, the interval is extended to include the estimates at both endpoints of
// the gap. The errors of the baseline and of `values` are assumed to be independent, which
// overestimates the error of a small change.
Predictor::Intervals Predictor::ComputeIntervals(const std::vector<Value>& values,
                                                 const Estimates& estimates) const {
  Intervals intervals;
  for (int metric = 0; metric < estimators().size(); ++metric)
    intervals.push_back(
        MakeIntervalEstimate(estimators()[metric], estimates[metric], estimates.margins[metric]));
  Intervals endpoint_ranges;  // The minimum and maximum estimate at gap endpoints.
  for (const double value : estimates.values) endpoint_ranges.push_back({value, value, value});
  for (const Gap& gap : evaluator_->model().gaps) {
    if (values[gap.option].key <= gap.low || values[gap.option].key >= gap.high) continue;
    for (const int64_t endpoint : {gap.low, gap.high}) {
      const Estimates endpoint_estimates = estimators().EstimateMetrics(
          [&](int option) { return option == gap.option ? endpoint : values[option].key; });
      for (int metric = 0; metric < estimators().size(); ++metric) {
        ExtendInterval(endpoint_estimates[metric], intervals[metric]);
        ExtendInterval(endpoint_estimates[metric], endpoint_ranges[metric]);
      }
    }
  }
  if (old_values_.empty()) return intervals;
  if (std::ranges::equal(values, old_values_, {}, &Value::key, &Value::key))
    return Intervals(intervals.size());
  for (int metric = 0; metric < estimators().size(); ++metric) {
    const IntervalEstimate current = intervals[metric];
    const IntervalEstimate& old = old_intervals_[metric];
    const double change = current.value - old.value;
    if (estimators()[metric].variances().empty()) {
      intervals[metric] = {change,
                           change - std::hypot(current.value - current.low, old.high - old.value),
                           change + std::hypot(current.high - current.value, old.value - old.low)};
      continue;
    }
    // This estimator stores the variance that each changed option adds.
    double variance = 2 * std::pow(estimators()[metric].margin(), 2);
    for (const proto::OptionVariance& option_variance : estimators()[metric].variances())
      variance += values[option_variance.option()].key != old_values_[option_variance.option()].key
                      ? option_variance.variance()
                      : 0;
    intervals[metric] = MakeIntervalEstimate(estimators()[metric], change, std::sqrt(variance));
    for (const double endpoint : {endpoint_ranges[metric].low, endpoint_ranges[metric].high})
      ExtendInterval(endpoint - old.value, intervals[metric]);
  }
  return intervals;
}

proto::MetricEstimate Predictor::ToProto(int metric, const IntervalEstimate& interval) const {
  proto::MetricEstimate out;
  out.set_metric(estimators()[metric].metric());
  out.set_value(interval.value);
  out.set_low(interval.low);
  out.set_high(interval.high);
  out.set_text(FormatIntervalEstimate(interval, estimators()[metric].unit(), !old_values_.empty()));
  return out;
}

proto::PredictResult Predictor::MakeUnsupportedResult(const Evaluation& evaluation) const {
  proto::PredictResult result;
  result.set_reason(GetEnumName(evaluation.decision.reason));
  result.set_message(DescribeUnknownVerdict(evaluator_->model(), evaluation));
  return result;
}

proto::PredictResult Predictor::PredictMetrics(const std::vector<Value>& values) const {
  const Model& model = evaluator_->model();
  const Estimates estimates = EstimateMetrics(values);
  const Intervals intervals = ComputeIntervals(values, estimates);
  std::vector<ChangeCost> costs =
      old_values_.empty() ? std::vector<ChangeCost>() : ComputeChangeCosts(old_values_, values);
  proto::PredictResult result;
  for (int metric = 0; metric < estimators().size(); ++metric) {
    proto::MetricEstimate& estimate = *result.add_estimates() = ToProto(metric, intervals[metric]);
    std::ranges::stable_sort(costs, std::greater(),
                             [&](const ChangeCost& cost) { return std::abs(cost.values[metric]); });
    for (const auto& [option, deltas] : costs) {
      proto::Cost& cost = *estimate.add_costs();
      cost.set_option(model.options[option].name);
      cost.set_from(FormatKey(model.options[option], old_values_[option].key));
      cost.set_to(FormatKey(model.options[option], values[option].key));
      cost.set_value(deltas[metric]);
      cost.set_text(FormatSignedMetricValue(deltas[metric], (estimate.high() - estimate.low()) / 2,
                                            estimators()[metric].unit()));
    }
  }
  for (const Profile& profile : model.profiles) {
    for (const EstimatedClause& clause : SelectEstimatedClauses(GetClauses(profile), estimators()))
      AddHeadroom(profile, clause, estimates, *result.mutable_estimates(clause.metric));
  }
  return result;
}

proto::PredictResult Predictor::PredictMetrics(const Configuration& configuration) const {
  const BoundConfiguration bound = evaluator_->BindConfiguration(configuration);
  const Evaluation evaluation = CheckSupport(bound);
  return evaluation.decision.accepted() ? PredictMetrics(bound.values)
                                        : MakeUnsupportedResult(evaluation);
}

absl::StatusOr<TableEstimates> Predictor::PredictMetrics(const Table& table,
                                                         bool absent_is_off) const {
  const size_t metric_count = estimators().size();
  std::vector<IntervalEstimate> intervals(table.row_count() * metric_count, kNoEstimate);
  const auto evaluate_row = [&](int row, const BoundConfiguration& bound) {
    const Evaluation evaluation = CheckSupport(bound);
    if (evaluation.decision.accepted())
      std::ranges::copy(ComputeIntervals(bound.values, EstimateMetrics(bound.values)),
                        &intervals[row * metric_count]);
    return evaluation;
  };
  ASSIGN_OR_RETURN(TableEvaluations checked,
                   CheckTable(*evaluator_, table, absent_is_off, evaluate_row));
  return TableEstimates{std::move(checked), std::move(intervals)};
}

proto::PredictResult Predictor::ToResult(const TableEstimates& table, int row) const {
  if (!table.evaluations[row].decision.accepted())
    return MakeUnsupportedResult(table.evaluations[row]);
  proto::PredictResult result;
  for (int metric = 0; metric < estimators().size(); ++metric)
    *result.add_estimates() =
        ToProto(metric, table.estimates[static_cast<size_t>(row) * estimators().size() + metric]);
  return result;
}

}  // namespace espalier
