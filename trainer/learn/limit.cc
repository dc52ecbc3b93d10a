#include "trainer/learn/limit.h"

#include <algorithm>
#include <cmath>

#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "base/vectors.h"
#include "model/estimator.h"
#include "model/metadata.h"
#include "schema/estimator.pb.h"
#include "trainer/learn/cost/cost_rules.h"
#include "trainer/learn/record_builder.h"
#include "trainer/learn/tree/uncalibrated_tree.h"

namespace espalier {

namespace {

// Returns the measurements of the uniformly sampled rows, or all measurements if those are all NaN.
std::vector<double> GetUniformMeasurements(const Profile& profile) {
  std::vector<double> uniform;
  for (uint32_t i = 0; i < profile.measurements.size(); ++i) {
    if (!std::ranges::binary_search(profile.active_rows, i))
      uniform.push_back(profile.measurements[i]);
  }
  return std::ranges::all_of(uniform, [](double value) { return std::isnan(value); })
             ? profile.measurements
             : uniform;
}

// A clause before and after its limit is changed.
struct LimitChange {
  Clause from;  // Its limit is NaN if the profile had none.
  Clause to;
};

// Returns the sample from which a quantile of `metric` is computed: measurements or percentiles.
absl::StatusOr<std::vector<double>> GetMetricDistribution(const Profile& profile,
                                                          const proto::Forecasts& forecasts,
                                                          const std::string& metric) {
  if (const proto::Forecast* forecast = FindForecast(forecasts, metric))
    return std::vector(forecast->percentiles().begin(), forecast->percentiles().end());
  if (profile.record.doubtful_rows() == 0 || !profile.active_rows.empty())
    return GetUniformMeasurements(profile);
  return FailedPreconditionError(
      "profile %s does not record which of its rows were actively selected, and they would bias a "
      "quantile; specify a numeric limit, or train it again",
      QuoteString(profile.name));
}

bool MatchesClause(const NewLimit& limit, const Clause& clause) {
  return (limit.metrics.empty() || limit.metrics == clause.metric ||
          MatchesGlob(ToText(limit.metrics), ToText(clause.metric))) &&
         (!limit.comparison ||
          (Clause{"", *limit.comparison}.prefers_low() == clause.prefers_low() &&
           (limit.comparison == Comparison::kEqual) == (clause.comparison == Comparison::kEqual)));
}

// Returns the clauses, with NaN limits, that `limits` define for a profile without a budget.
std::vector<Clause> MakeInitialClauses(const std::vector<NewLimit>& limits,
                                       const proto::Forecasts& forecasts) {
  std::vector<Clause> clauses;
  for (const NewLimit& limit : limits) {
    for (const proto::Forecast& forecast : forecasts.per_metric()) {
      const Clause clause = {
          forecast.metric(), limit.comparison.value_or(Comparison::kEqual), {NAN}};
      if (clause.comparison != Comparison::kEqual && MatchesClause(limit, clause))
        clauses.push_back(clause);
    }
  }
  return clauses;
}

absl::StatusOr<std::vector<LimitChange>> ResolveLimitChanges(const std::vector<NewLimit>& limits,
                                                             const Profile& profile,
                                                             const proto::Forecasts& forecasts) {
  const std::vector<Clause> clauses =
      profile.is_stripped() ? MakeInitialClauses(limits, forecasts) : GetClauses(profile);
  std::vector<LimitChange> changes =
      MapElements(clauses, [](const Clause& clause) { return LimitChange{clause, clause}; });
  for (const NewLimit& limit : limits) {
    const int64_t match_count = std::ranges::count_if(
        clauses, [&](const Clause& clause) { return MatchesClause(limit, clause); });
    if (match_count == 0 && profile.is_stripped())
      return InvalidArgumentError(
          "the model has no budget, so %s requires a complete clause on one of its metrics, such "
          "as %s",
          FormatParameter("limit"), QuoteString(forecasts.per_metric(0).metric() + " <= p20"));
    if (match_count == 0 || (limit.metrics.empty() && match_count > 1))
      return InvalidArgumentError("%s must name a clause of '%s', as in %s",
                                  FormatParameter("limit"), FormatClauses(clauses),
                                  QuoteString(FormatClauses(std::vector{clauses[0]})));
    for (auto& [from, to] : changes) {
      if (!MatchesClause(limit, from)) continue;
      if (from.comparison == Comparison::kEqual && profile.measurements.empty())
        return InvalidArgumentError(
            "'%s' has no looser or stricter limit; train a model for the other value",
            FormatClauses(std::vector{from}));
      ASSIGN_OR_RETURN(const std::vector<double> sample,
                       limit.limit.percentile
                           ? GetMetricDistribution(profile, forecasts, from.metric)
                           : std::vector<double>());
      to = {from.metric,
            limit.comparison.value_or(from.comparison),
            {ResolveLimit(limit.limit, sample, from.metric)}};
    }
  }
  return changes;
}

// Returns the probability that a configuration in `leaf` meets `clause`.
double ComputePassProbability(const proto::Forecast& forecast, int leaf, Clause clause) {
  if (forecast.is_logarithmic())
    clause.limit.value = std::log(std::max(clause.limit.value, 1e-300));
  const double center = forecast.centers(leaf);
  if (!(forecast.scales(leaf) > 0)) return clause.IsMetBy(center) ? 1 : 0;
  return ComputeSigmoid((clause.prefers_low() ? 1 : -1) * (clause.limit.value - center) /
                        forecast.scales(leaf));
}

// Returns `trained_probability` adjusted for `changes` according to the forecasts of `leaf`. A
// looser limit scales down 1 - p, and a stricter one scales down p, so the result is monotonic in
// each limit.
double AdjustProbability(double trained_probability, const std::vector<LimitChange>& changes,
                         const proto::Forecasts& forecasts, int leaf) {
  // If the old probability is about 0, a stricter limit yields 0 instead of 0 / 0.
  constexpr double kEpsilon = 1e-9;
  double old_joint = forecasts.successes(leaf);
  double loosened_joint = old_joint;
  double retained_fraction = 1;
  for (const auto& [from, to] : changes) {
    if (from.comparison == Comparison::kEqual) {
      old_joint *= trained_probability;
      loosened_joint *= trained_probability;
      continue;
    }
    const proto::Forecast& forecast = *FindForecast(forecasts, from.metric);
    const double old_probability =
        std::isnan(from.limit.value) ? 0 : ComputePassProbability(forecast, leaf, from);
    const double new_probability = ComputePassProbability(forecast, leaf, to);
    old_joint *= old_probability;
    loosened_joint *= std::max(old_probability, new_probability);
    const bool is_stricter = new_probability < old_probability ||
                             (from.IsMetBy(to.limit.value) && to.limit.value != from.limit.value);
    if (is_stricter) retained_fraction *= new_probability / std::max(old_probability, kEpsilon);
  }
  return retained_fraction *
         (1 - (1 - trained_probability) *
                  (loosened_joint > old_joint ? (1 - loosened_joint) / (1 - old_joint) : 1));
}

void ApplyLimitsToForecasts(const std::vector<LimitChange>& changes,
                            const proto::Forecasts& forecasts, const Cutoff& cutoff,
                            Profile& profile) {
  if (forecasts.per_metric(0).has_tally()) {
    profile.graph = BuildCostRules(MapElements(changes, &LimitChange::to), forecasts, cutoff);
    return;
  }
  UncalibratedTree uncalibrated = {profile.limit_tree,
                                   std::vector<double>(profile.limit_tree.size())};
  int leaf = 0;
  for (size_t i = 0; i < uncalibrated.tree.size(); ++i) {
    Node& node = uncalibrated.tree[i];
    if (!node.is_leaf()) continue;
    uncalibrated.masses[i] = forecasts.masses(leaf);
    node.probability = AdjustProbability(node.probability, changes, forecasts, leaf++);
  }
  profile.graph = CalibrateTree(uncalibrated, {}, 0.5, cutoff);
}

void ApplyLimitToMeasurements(const Clause& clause, const Cutoff& cutoff, Profile& profile) {
  proto::TrainingRecord& record = profile.record;
  const auto meets_limit = [&](double value) { return clause.IsMetBy(value); };
  const std::vector<double> uniform = GetUniformMeasurements(profile);
  const double base_rate = static_cast<double>(std::ranges::count_if(uniform, meets_limit)) /
                           static_cast<double>(uniform.size());
  profile.graph =
      CalibrateTree(MakeTreeForLimit(profile, clause),
                    {record.calibration().slope(), record.calibration().pull()}, base_rate, cutoff);
  const auto acceptable_count = std::ranges::count_if(profile.measurements, meets_limit);
  // The profile's guards depend on which rows missed the old limit.
  if (acceptable_count > record.acceptable_rows()) profile.guards.clear();
  record.set_acceptable_rows(static_cast<int>(acceptable_count));
}

}  // namespace

absl::Status ChangeLimits(const std::vector<NewLimit>& limits, Model& model) {
  Profile& profile = model.profiles[0];
  const bool has_measurements =
      GetClauses(profile).size() == 1 &&
      !std::ranges::all_of(profile.measurements, [](double value) { return std::isnan(value); });
  if (!has_measurements && profile.forecasts.per_metric().empty())
    return InvalidArgumentError(
        "profile %s supports only the limit it was trained for, because it was stripped or is from "
        "release 0.1.0; train it again",
        QuoteString(profile.name));
  const proto::Forecasts& forecasts = profile.forecasts;
  ASSIGN_OR_RETURN(const std::vector<LimitChange> changes,
                   ResolveLimitChanges(limits, profile, forecasts));
  proto::TrainingRecord& record = profile.record;
  const Cutoff cutoff = profile.is_stripped()
                            ? Cutoff()
                            : Cutoff{record.cutoff().reject_below(), record.cutoff().accept_from()};
  if (has_measurements) {
    ApplyLimitToMeasurements(changes[0].to, cutoff, profile);
  } else {
    ApplyLimitsToForecasts(changes, forecasts, cutoff, profile);
    record.clear_acceptable_rows();
  }
  if (profile.is_stripped()) profile.name = changes[0].to.metric;
  record.clear_clauses();
  for (const LimitChange& change : changes) *record.add_clauses() = ToProto(change.to);
  RecordCutoff(cutoff, record);
  record.clear_estimate();
  record.clear_trade_off();
  record.clear_distributions();
  record.clear_certificate();
  record.clear_all_held_out();

  return absl::OkStatus();
}

}  // namespace espalier
