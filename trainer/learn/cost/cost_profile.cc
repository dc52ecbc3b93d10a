#include "trainer/learn/cost/cost_profile.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "base/status.h"
#include "model/metadata.h"
#include "trainer/inference/model_evaluator.h"
#include "trainer/learn/cost/cost_rules.h"
#include "trainer/learn/guards/distance.h"
#include "trainer/learn/record_builder.h"

namespace espalier {

namespace {

// Adds a tally to which each option that differs from the base contributes its variance.
void AddVarianceTally(const proto::Estimator& estimator, proto::TallyForecast& forecast,
                      Model& model) {
  double max_variance = 1e-300;
  double total = 0;
  for (const proto::OptionVariance& entry : estimator.variances()) {
    max_variance = std::max<double>(max_variance, entry.variance());
    total += entry.variance();
  }
  const double unit = std::max(max_variance / kMaxWeight, 1.01 * total / kMaxVarianceSum);
  Tally tally;
  int at_base = 0;
  for (const proto::OptionVariance& entry : estimator.variances()) {
    const int weight =
        std::clamp(static_cast<int>(std::ceil(entry.variance() / unit)), 1, kMaxWeight);
    for (const Term& term : MakeIndicatorTerms(model.options, entry.option(), entry.base_key())) {
      tally.terms.push_back({term.test, -weight * term.weight});
      at_base += PassesTest(term.test, entry.base_key()) ? tally.terms.back().weight : 0;
    }
  }
  forecast.set_variance_tally(static_cast<int>(model.tallies.size()));
  forecast.set_variance_unit(unit);
  forecast.set_variance_at_base(at_base);
  forecast.set_margin(estimator.margin());
  model.tallies.push_back(std::move(tally));
}

// Returns the verdict on `objective` from the out-of-fold estimates of `row`.
Verdict DecideHeldOutRow(const EstimatorFit& fit, const Objective& objective, const Cutoff& cutoff,
                         int row) {
  Verdict verdict = Verdict::kAccept;
  for (const Clause& clause : objective.clauses) {
    const auto [estimate, margin] =
        fit.held_out.at(clause.metric)[row].value_or(std::pair<double, double>(NAN, 0));
    const Verdict clause_verdict = DecideByMargin(clause, estimate, margin, cutoff);
    if (verdict != Verdict::kReject && clause_verdict != Verdict::kAccept) verdict = clause_verdict;
  }
  return verdict;
}

// Counts the verdicts at `cutoff` on the uniformly drawn rows. No cost was fitted to the failed and
// the recompiled builds, so the final model evaluates those. The result is empty if no row was held
// out.
absl::StatusOr<ConfusionMatrix> CountCostVerdicts(const TrainingData& data,
                                                  const proto::Forecasts& forecasts,
                                                  const Objective& objective, const Cutoff& cutoff,
                                                  const Model& model) {
  const Dataset& dataset = data.dataset;
  const std::vector<uint8_t> acceptable = dataset.outcomes.ComputeAcceptableMask(objective.clauses);
  ConfusionMatrix confusion;
  std::vector<int> excluded_rows;
  for (int row = 0; row < dataset.row_count(); ++row) {
    if (dataset.outcomes.draws[row] == Draw::kActive) continue;
    if (data.fit.held_out.at(objective.clauses[0].metric)[row])
      confusion.AddVerdict(DecideHeldOutRow(data.fit, objective, cutoff, row),
                           acceptable[row] != 0);
    if (!std::ranges::contains(data.fit.rows, row)) excluded_rows.push_back(row);
  }
  if (confusion.row_count() == 0 || excluded_rows.empty()) return confusion;
  Model final_model = model;
  final_model.profiles = {{objective.name, BuildCostRules(objective.clauses, forecasts, cutoff)}};
  ASSIGN_OR_RETURN(const ModelEvaluator evaluator, ModelEvaluator::Create(final_model, 0));
  std::vector<Value> values(dataset.options.size());
  for (const int row : excluded_rows) {
    for (size_t option = 0; option < values.size(); ++option)
      values[option] = {dataset.values[option][row]};
    confusion.AddVerdict(evaluator.EvaluateConfiguration(values).decision.verdict,
                         acceptable[row] != 0);
  }
  return confusion;
}

}  // namespace

proto::Forecasts AddCostTallies(const Dataset& dataset, Model& model) {
  proto::Forecasts forecasts;
  *forecasts.mutable_failure_causes() = model.estimators.stored().failure_causes();
  for (const proto::Estimator& estimator : model.estimators.stored().per_metric()) {
    proto::Forecast& forecast = *forecasts.add_per_metric();
    forecast.set_metric(estimator.metric());
    for (const double value : dataset.outcomes.ComputePercentiles(estimator.metric()))
      forecast.add_percentiles(value);
    proto::TallyForecast& tally = *forecast.mutable_tally();
    tally.set_tally(static_cast<int>(model.tallies.size()));
    model.tallies.push_back(ToTally(estimator, estimator.regressions(0)));
    tally.set_offset(model.tallies.back().offset);
    tally.set_unit(model.tallies.back().unit);
    AddVarianceTally(estimator, tally, model);
  }
  return forecasts;
}

absl::StatusOr<ProfileRules> BuildCostProfile(const TrainingData& data,
                                              const proto::Forecasts& forecasts,
                                              const Objective& objective,
                                              const TrainOptions& options, const Model& model) {
  const Cutoff cutoff = options.cutoff || options.balanced
                            ? Cutoff::FromProbability(options.cutoff.value_or(0.5))
                            : Cutoff();
  Profile profile = {objective.name, BuildCostRules(objective.clauses, forecasts, cutoff)};
  profile.record.mutable_method()->set_strategy("costs");
  profile.record.mutable_method()->set_variant(data.dataset.parts.empty() ? "from totals"
                                                                          : "from parts");
  RecordCutoff(cutoff, profile.record);
  ASSIGN_OR_RETURN(ConfusionMatrix confusion,
                   CountCostVerdicts(data, forecasts, objective, cutoff, model));
  if (confusion.row_count() > 0) *profile.record.mutable_estimate() = ToScores(confusion);
  for (const double listed_cutoff : kListedCutoffs) {
    ASSIGN_OR_RETURN(confusion, CountCostVerdicts(data, forecasts, objective,
                                                  Cutoff::FromProbability(listed_cutoff), model));
    RecordTradeOffPoint(listed_cutoff, confusion.GetSafety(), confusion.row_count(true),
                        profile.record);
  }
  return ProfileRules{std::move(profile), model.tallies, MakeIndexRange(data.dataset.row_count())};
}

}  // namespace espalier
