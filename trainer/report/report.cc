#include "trainer/report/report.h"

#include <filesystem>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "espalier/enum_names.h"
#include "espalier/result_text.h"
#include "model/metadata.h"
#include "trainer/inference/confusion.h"
#include "trainer/inference/estimates/number_format.h"
#include "trainer/report/charts.h"
#include "trainer/report/estimates_section.h"
#include "trainer/report/quality.h"
#include "trainer/report/rules_section.h"

namespace espalier {
namespace {

std::string FormatOptionalRate(const proto::Rate& rate, const char* fallback) {
  return rate.has_value() ? FormatPercent(rate.value()) : fallback;
}

Html RenderRateCard(const char* name, const proto::Rate& rate, int row_count,
                    const char* description) {
  if (!rate.has_value() || row_count < kMinRowsForRate) return {};
  return Html::FormatMarkup("<div>$0<b>$1</b><small>$2 to $3<br>$4</small></div>",
                            {name, FormatPercent(rate.value()), FormatPercent(rate.low()),
                             FormatPercent(rate.high()), description});
}

Html RenderProfileSummary(const proto::Profile& profile, const proto::ModelResult& result) {
  const Quality quality = AssessQuality(profile);
  const proto::TrainingRecord& record = profile.training();
  const proto::Scores& scores = record.estimate();
  Html rates = RenderRateCard("Safety", scores.safety(), CountAcceptedRows(scores),
                              "of those accepted are acceptable");
  rates += RenderRateCard("Flexibility", scores.flexibility(),
                          SumVerdictCounts(scores.acceptable()), "of the acceptable are accepted");
  rates += RenderRateCard("Unknown", scores.unknown(), scores.rows(), "get neither yes nor no");
  rates += RenderRateCard("Balanced accuracy", scores.balanced_accuracy(),
                          SumVerdictCounts(scores.acceptable()), "with unknown as a no");
  const std::string details =
      !profile.has_training()
          ? FormatRuleCounts(profile)
          : absl::StrCat(
                "Intervals are 95%, and hold for configurations drawn as the measured ones were. "
                "Learned from ",
                FormatCount(record.rows(), "row"), " of ", FormatCount(result.options(), "option"),
                " by the strategy ", FormatMethod(record.method()), ". ", FormatRuleCounts(profile),
                ". The model takes ", result.device_bytes(), " bytes on a device.");
  return Html::FormatMarkup(
      R"(<div class="quality $0"><strong>$1</strong><p>$2</p></div><div class="rates">$3</div><p class="note">$4</p>)",
      {GetEnumName(quality.verdict), quality.headline, quality.reason, rates, details});
}

Html RenderConfusionTable(const proto::Scores& scores) {
  const auto make_row = [](const char* name, const proto::VerdictCounts& counts) {
    return std::vector<Html>{name, counts.accept(), counts.reject(), counts.unknown()};
  };
  return RenderSection("Verdicts on unseen rows",
                       absl::StrCat("Wrong accepts: ", scores.unacceptable().accept(), "."),
                       RenderTable({"", "accept", "reject", "unknown"},
                                   {make_row("Acceptable", scores.acceptable()),
                                    make_row("Not acceptable", scores.unacceptable())}));
}

Html RenderCutoffTable(const proto::TrainingRecord& record) {
  std::vector<std::vector<Html>> rows = {
      {Html::FormatMarkup("<b>this model</b>"),
       FormatOptionalRate(record.estimate().safety(), "none"),
       FormatOptionalRate(record.estimate().flexibility(), "none")}};
  for (const double cutoff : kListedCutoffs | std::views::reverse) {
    const proto::TradeOff* point = FindTradeOffPoint(record, static_cast<float>(cutoff));
    rows.push_back({FormatRounded(cutoff),
                    point != nullptr ? FormatPercent(point->safety()) : "accepts nothing",
                    FormatPercent(point != nullptr ? point->flexibility() : 0)});
  }
  return RenderSection(
      "What a stricter cutoff costs",
      "Train with --cutoff to get one of these. They are from held-out rows, but are "
      "not corrected for the choice of strategy, so they may be a little high.",
      RenderTable({"Cutoff", "Safety", "Flexibility"}, rows));
}

Html RenderImportances(const proto::TrainingRecord& record) {
  constexpr double kMinListedImportance = 0.002;
  std::vector<std::vector<Html>> rows;
  for (const proto::Importance& entry : record.importance()) {
    if (entry.share() >= kMinListedImportance)
      rows.push_back({entry.option(), FormatPercent(entry.share()),
                      RenderBar(entry.share() / record.importance(0).share())});
  }
  if (rows.empty()) return {};
  return RenderSection("Options that matter",
                       "Each option's share of the error that shuffling the options adds.",
                       RenderTable({"Option", "Share", ""}, rows));
}

Html RenderEvaluationSections(const proto::TrainingRecord& record, const Estimators& estimators) {
  Html sections;
  for (const auto& [distribution, clause] :
       std::views::zip(record.distributions(), record.clauses())) {
    const proto::MetricUnit& unit = GetMetricUnit(estimators, clause.metric());
    sections += RenderSection("The measurements of " + clause.metric(),
                              absl::StrCat("Green bars meet the limit. The dashed line is at ",
                                           FormatShortMetricValue(clause.limit(), unit), "."),
                              RenderDistributionChart(distribution, clause, unit));
  }
  // With fewer points, the chart would add nothing to the cutoff table.
  if (record.trade_off_size() > std::ssize(kListedCutoffs))
    sections += RenderSection("Safety against flexibility", "On held-out rows, at every cutoff.",
                              RenderTradeOffChart(record));
  if (record.trade_off_size() > 0 &&
      SumVerdictCounts(record.estimate().acceptable()) >= kMinRowsForRate)
    sections += RenderCutoffTable(record);
  if (record.has_estimate()) sections += RenderConfusionTable(record.estimate());
  return Html::FormatMarkup("<div class=\"pair\">$0$1</div>\n",
                            {sections, RenderImportances(record)});
}

Html RenderOverview(const Model& model, const proto::ModelResult& result) {
  std::vector<std::vector<Html>> rows;
  for (int i = 0; i < result.profiles_size(); ++i) {
    const proto::Profile& profile = result.profiles(i);
    const Quality quality = AssessQuality(profile);
    rows.push_back({Html::FormatMarkup(R"(<a href="#profile-$0">$1</a>)", {i, profile.name()}),
                    FormatBudget(model.estimators, GetClauses(model.profiles[i])),
                    RenderBadge(GetEnumName(quality.verdict), quality.headline),
                    FormatOptionalRate(profile.training().estimate().safety(), ""),
                    FormatOptionalRate(profile.training().estimate().flexibility(), "")});
  }
  return Html::FormatMarkup(
      "<section><h2>Profiles</h2>$0</section>\n",
      {RenderTable({"Profile", "Budget", "Verdict", "Safety", "Flexibility"}, rows)});
}

}  // namespace

std::string RenderReport(const Model& model, const proto::ModelResult& result) {
  Html body = result.profiles_size() > 1 ? RenderOverview(model, result) : Html();
  body += RenderEstimateSections(model, result);
  for (int i = 0; i < result.profiles_size() && HasBudget(model); ++i) {
    const proto::Profile& profile = result.profiles(i);
    const std::string budget = FormatBudget(model.estimators, GetClauses(model.profiles[i]));
    body += Html::FormatMarkup(
        "<section><h2 id=\"profile-$0\" tabindex=\"-1\">Profile $1$2</h2>$3$4$5</section>\n",
        {i, QuoteString(profile.name()), budget.empty() ? "" : ": " + budget,
         RenderProfileSummary(profile, result),
         RenderEvaluationSections(profile.training(), model.estimators),
         RenderRuleSections(model, result, i)});
  }
  const std::string name = std::filesystem::path(result.model()).filename().string();
  return RenderPage(name.empty() ? "Espalier report" : "Espalier report on " + name, body);
}

}  // namespace espalier
