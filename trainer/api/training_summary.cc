// Formats the summary of a trained model as text.

#include <format>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/messages.h"
#include "espalier/result_text.h"
#include "espalier/training.h"
#include "trainer/inference/confusion.h"
#include "trainer/inference/estimates/summary.h"
#include "trainer/learn/cutoff.h"

namespace espalier::api {
namespace {

std::string FormatTopOptions(const proto::TrainingRecord& record) {
  constexpr int kMaxListedOptions = 5;
  constexpr size_t kMaxWidth = 88;
  constexpr double kMinImportance = 0.005;  // Smaller values round to 0%.
  size_t width = 0;
  std::vector<std::string> top;
  for (const proto::Importance& entry : record.importance()) {
    width += entry.option().size() + std::size(", 100%");
    if (top.size() == kMaxListedOptions || entry.share() < kMinImportance ||
        (!top.empty() && width > kMaxWidth))
      break;
    top.push_back(
        std::format("{} {:.0f}%", EscapeControlCharacters(entry.option()), 100 * entry.share()));
  }
  return top.empty() ? "" : absl::StrCat("  Matter most  ", absl::StrJoin(top, ", "), "\n");
}

std::string FormatCrossValidation(const proto::Profile& profile) {
  const proto::TrainingRecord& record = profile.training();
  const proto::Scores& scores = record.estimate();
  std::string text = std::format(
      "On configurations that it has not seen (cross-validated{}, 95% intervals):\n{}\n",
      record.doubtful_rows() > 0 ? std::format(" on the {} uniform rows", scores.rows()) : "",
      FormatRates(scores));
  if (!HasTooFewRows(scores) || profile.rule_counts().accept() == 0) return text;
  text += std::format(
      "Too few to tell: of those {} rows, {} are acceptable and {} were accepted. Measure more "
      "that\n"
      "are drawn uniformly, and score them with `espalier evaluate` or train again.\n\n",
      scores.rows(), SumVerdictCounts(scores.acceptable()), CountAcceptedRows(scores));
  if (record.has_all_held_out() && !HasTooFewRows(record.all_held_out()))
    text += std::format(
        "With the rows that were chosen near the limit, which are harder than most:\n{}\n",
        FormatRates(record.all_held_out()));
  return text;
}

std::string FormatEditScores(const proto::Scores& scores) {
  if (!HasTooFewRows(scores))
    return std::format("On {} edits of the product, each held out (95% intervals):\n{}\n",
                       scores.rows(), FormatRates(scores));
  return std::format(
      "Of {} of the product, each held out: {} right, {} unknown, {} wrongly accepted, {} wrongly "
      "rejected.\n\n",
      FormatCount(scores.rows(), "edit"),
      scores.acceptable().accept() + scores.unacceptable().reject(),
      scores.acceptable().unknown() + scores.unacceptable().unknown(),
      scores.unacceptable().accept(), scores.acceptable().reject());
}

// Returns the held-out scores of `profile`, or the reason that it has none.
std::string FormatValidation(const proto::Profile& profile) {
  const proto::TrainingRecord& record = profile.training();
  if (record.has_certificate())
    return std::format("{}On those rows (95% intervals):\n{}\n", FormatCertificate(profile),
                       FormatRates(record.estimate()));
  if (record.has_estimate())
    return record.is_around_product() ? FormatEditScores(record.estimate())
                                      : FormatCrossValidation(profile);
  return record.calibration().slope() == kMeasuredCalibration.slope
             ? "It gives each of these few configurations its measured verdict.\n\n"
             : "Not cross-validated. `espalier evaluate` scores it on other rows.\n\n";
}

std::string FormatProfileSummary(const proto::Profile& profile, int option_count) {
  const proto::TrainingRecord& record = profile.training();
  const std::string text = std::format(
      "{}\n"
      "  Data         {} of {}; {} ({}) are acceptable{}\n"
      "  Learned      {}\n"
      "  Strategy     {}\n"
      "{}\n",
      FormatProfileHeading(profile), FormatCount(record.rows(), "row"),
      FormatCount(option_count, "option"), record.acceptable_rows(),
      FormatPercent(1.0 * record.acceptable_rows() / record.rows()),
      record.failed_rows() > 0 ? std::format(", and {} failed", record.failed_rows()) : "",
      FormatRuleCounts(profile), FormatMethod(record.method()), FormatTopOptions(record));
  if (!record.has_certificate() && !record.has_estimate() && record.acceptable_rows() == 0)
    return text +
           "It rejects everything, as no measured row meets the budget. --limit answers for "
           "another.\n\n";
  return text + FormatValidation(profile) +
         (profile.rule_counts().accept() == 0
              ? "No rule is sure enough to accept. Measure more, or lower --cutoff.\n\n"
              : "");
}

std::string FormatEstimatorSummary(const proto::EstimatorSummary& summary,
                                   const proto::MetricUnit& unit, bool has_prior) {
  if (!summary.has_margin())
    return std::format("Estimates of {} add up the single changes. No row tests that.\n",
                       QuoteString(summary.metric()));
  return std::format(
      "Estimates of {} are {}.\n{}{}", QuoteString(summary.metric()),
      FormatEstimatorErrors(summary, unit),
      summary.is_informative()
          ? ""
          : "  That is little better than one number for all of them. Measure more.\n",
      summary.used_prior() ? "  They build on the prior.\n"
      : has_prior          ? "  The prior did not help, and was left out.\n"
                           : "");
}

std::string FormatFailureCauses(const proto::ModelResult& result) {
  if (result.failures().empty())
    return !result.profiles().empty() && result.profiles(0).training().failed_rows() > 1
               ? "The runs that failed have nothing in common that chance does not explain.\n\n"
               : "";
  std::string text = "What the runs that failed have in common:\n";
  for (const proto::FailureSummary& failure : result.failures())
    text += std::format("  {}: {} of {} failed\n", failure.condition(), failure.failed(),
                        failure.rows());
  return text + "\n";
}

}  // namespace

std::string FormatTrainingSummary(const Trained& trained, bool has_prior) {
  const proto::ModelResult& result = trained.summary;
  std::string text;
  for (const proto::Profile& profile : result.profiles())
    text += FormatProfileSummary(profile, result.options());
  text += FormatFailureCauses(result);
  for (int i = 0; i < result.estimators_size(); ++i)
    text += FormatEstimatorSummary(result.estimators(i), trained.model->estimators[i].unit(),
                                   has_prior);
  return result.estimators().empty() ? text : text + "\n";
}

}  // namespace espalier::api
