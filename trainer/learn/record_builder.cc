#include "trainer/learn/record_builder.h"

#include <algorithm>

#include "base/vectors.h"
#include "model/metadata.h"
#include "trainer/inference/confusion.h"

namespace espalier {
namespace {

// Variance inflation factor. The final model differs from the folds' models by about as much as the
// sampling error of the held-out rows (Bates et al., "Cross-validation: what does it estimate",
// 2023).
constexpr double kDesignEffect = 2;

void RecordDistribution(const Outcomes& outcomes, const Clause& clause, proto::Distribution& out) {
  constexpr int kBinCount = 40;
  const std::vector<double> values = FilterElements(
      outcomes.metrics.at(clause.metric), [](double value) { return !std::isnan(value); });
  const auto [min, max] = std::ranges::minmax(values);
  out.set_min(min);
  out.set_max(max);
  out.set_logarithmic(min > 0 && max > 20 * min);
  out.mutable_acceptable()->Resize(kBinCount, 0);
  out.mutable_unacceptable()->Resize(kBinCount, 0);
  const auto scale_value = [&](double value) {
    return out.logarithmic() ? std::log(value) : value / 2;
  };
  const double low = scale_value(min);
  const double width = scale_value(max) - low;
  for (const double value : values) {
    const int bin = width > 0
                        ? std::min(kBinCount - 1,
                                   static_cast<int>((scale_value(value) - low) / width * kBinCount))
                        : 0;
    ++(*(clause.IsMetBy(value) ? out.mutable_acceptable() : out.mutable_unacceptable()))[bin];
  }
}

// Records safety and flexibility at each cutoff at which the out-of-fold verdicts change.
void RecordTradeOff(const Problem& problem, const std::vector<Score>& scores,
                    const Calibration& calibration, proto::TrainingRecord& record) {
  std::array<Proportion, kScoreCount> by_score = {};
  double acceptable = 0;
  for (size_t i = 0; i < scores.size(); ++i) {
    const int row = problem.folds.held_out[i];
    if (problem.targets.draws[row] == Draw::kActive) continue;
    ++by_score[scores[i]].denominator;
    by_score[scores[i]].numerator += problem.targets.labels[row];
    acceptable += problem.targets.labels[row];
  }
  Proportion accepted;
  for (int score = kScoreCount - 1; score >= 0; --score) {
    if (by_score[score].denominator == 0) continue;
    accepted = {accepted.numerator + by_score[score].numerator,
                accepted.denominator + by_score[score].denominator};
    RecordTradeOffPoint(calibration.CalibrateLogit(ScoreToLogit(score), problem.base_rate),
                        accepted, acceptable, record);
  }
}

}  // namespace

void RecordTradeOffPoint(double cutoff, const Proportion& accepted, double acceptable_count,
                         proto::TrainingRecord& record) {
  if (accepted.denominator == 0 || acceptable_count == 0) return;
  proto::TradeOff& point = *record.add_trade_off();
  point.set_cutoff(static_cast<float>(cutoff));
  point.set_safety(static_cast<float>(accepted.numerator / accepted.denominator));
  point.set_flexibility(static_cast<float>(accepted.numerator / acceptable_count));
}

void RecordCutoff(const Cutoff& cutoff, proto::TrainingRecord& record) {
  record.mutable_cutoff()->set_reject_below(cutoff.reject_below);
  record.mutable_cutoff()->set_accept_from(cutoff.accept_from);
}

void RecordImportances(const std::vector<Option>& options, std::vector<double> importances,
                       proto::TrainingRecord& record) {
  constexpr int kMaxRankedOptions = 100;
  double total = 0;
  for (double& importance : importances) total += importance = std::max(importance, 0.0);
  for (const int option : SortIndicesByScore(importances)) {
    if (importances[option] == 0 || record.importance_size() == kMaxRankedOptions) break;
    proto::Importance& entry = *record.add_importance();
    entry.set_option(options[option].name);
    entry.set_share(importances[option] / total);
  }
}

void RecordData(const Dataset& dataset, const Objective& objective, const std::vector<int>& rows,
                proto::TrainingRecord& record) {
  for (const Clause& clause : objective.clauses) {
    *record.add_clauses() = ToProto(clause);
    RecordDistribution(dataset.outcomes, clause, *record.add_distributions());
  }
  const std::vector<uint8_t> acceptable = dataset.outcomes.ComputeAcceptableMask(objective.clauses);
  record.set_rows(static_cast<int>(rows.size()));
  record.set_acceptable_rows(
      static_cast<int>(std::ranges::count(rows, 1, [&](int row) { return acceptable[row]; })));
  record.set_doubtful_rows(
      static_cast<int>(std::ranges::count(dataset.outcomes.draws, Draw::kActive)));
  if (dataset.findings.has_product()) record.set_is_around_product(true);
  record.set_failed_rows(static_cast<int>(std::ranges::count(dataset.outcomes.failed, 1)));
  record.mutable_failed_values()->Add(dataset.failed_values.begin(), dataset.failed_values.end());
  record.set_skipped_rows(dataset.skipped_row_count);
}

proto::TrainingRecord MakeSelectionRecord(const Problem& problem, const Candidate& winner,
                                          const Selection& selection) {
  proto::TrainingRecord record;
  RecordTradeOff(problem, winner.scores, selection.calibration, record);
  const TrainingMethod& method = winner.method;
  proto::Method& out = *record.mutable_method();
  out.set_strategy(kStrategyNames[static_cast<int>(method.strategy)]);
  if (!method.variant.empty()) out.set_variant(method.variant);
  if (method.selected_option_count > 0) out.set_selected_options(method.selected_option_count);
  if (method.max_depth > 0) out.set_max_depth(method.max_depth);
  if (method.min_split > 0) out.set_min_split(method.min_split);
  RecordCutoff(problem.cutoff, record);
  record.mutable_calibration()->set_slope(selection.calibration.slope);
  record.mutable_calibration()->set_pull(selection.calibration.base_rate_weight);
  record.set_folds(problem.folds.size());
  if (selection.confusion.row_count() > 0)
    *record.mutable_estimate() = ToScores(selection.confusion, kDesignEffect);
  if (selection.confusion_with_active_rows.row_count() > 0)
    *record.mutable_all_held_out() = ToScores(selection.confusion_with_active_rows, kDesignEffect);
  return record;
}

void RecordNoAccepts(const ConfusionMatrix& held_out, proto::TrainingRecord& record) {
  ConfusionMatrix confusion;
  for (const bool acceptable : {false, true}) {
    confusion.AddVerdict(Verdict::kReject, acceptable,
                         held_out.count(Verdict::kReject, acceptable));
    confusion.AddVerdict(
        Verdict::kUnknown, acceptable,
        held_out.row_count(acceptable) - held_out.count(Verdict::kReject, acceptable));
  }
  *record.mutable_estimate() = ToScores(confusion, kDesignEffect);
  record.clear_all_held_out();
}

void RecordCertificate(double safety, const Cutoff& cutoff, const ConfusionMatrix& held_out,
                       proto::TrainingRecord& record) {
  RecordCutoff(cutoff, record);
  *record.mutable_estimate() = ToScores(held_out);
  proto::Certificate& certificate = *record.mutable_certificate();
  certificate.set_safety(safety);
  certificate.set_lower_bound(ComputeRateLowerBound(held_out.GetSafety()));
  certificate.set_held_out_rows(static_cast<int>(held_out.row_count()));
  certificate.set_accepted(static_cast<int>(held_out.GetSafety().denominator));
  certificate.set_acceptable(static_cast<int>(held_out.GetSafety().numerator));
}

}  // namespace espalier
