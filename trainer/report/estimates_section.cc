#include "trainer/report/estimates_section.h"

#include <cmath>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/messages.h"
#include "model/metadata.h"
#include "trainer/inference/estimates/budget.h"
#include "trainer/inference/estimates/number_format.h"
#include "trainer/inference/estimates/option_costs.h"
#include "trainer/inference/estimates/summary.h"
#include "trainer/report/charts.h"

namespace espalier {
namespace {

constexpr const char* kRetrainNote = "This model does not record that. Train it again to see it.";

Html RenderErrorSection(const proto::Estimator& estimator, const proto::EstimatorSummary& summary) {
  constexpr const char* kTitle = "Estimated against measured";
  if (!summary.has_margin())
    return RenderSection(kTitle, "The estimates add up the single changes. No row tests that.", {});
  const std::string note = absl::StrCat(
      "On configurations that were held out, estimates are ",
      FormatEstimatorErrors(summary, estimator.unit()), ".",
      summary.is_informative() ? "" : " That is little better than one number for all of them.");
  if (estimator.held_out_measurements().empty()) return RenderSection(kTitle, note, {});
  return RenderSection(kTitle, note + " A dot on the dashed line is exact.",
                       RenderHeldOutChart(estimator));
}

Html RenderHeadroomSection(const Model& model, int metric) {
  const Estimators& estimators = model.estimators;
  const proto::Estimator& estimator = estimators[metric];
  const proto::Estimators& stored = estimators.stored();
  if (!estimator.has_median() || stored.references().empty())
    return RenderSection("Headroom", kRetrainNote, {});
  const auto get_base_key = [&](int option) { return stored.references(0).keys(option); };
  const double value =
      stored.has_base() ? estimators.EstimateMetrics(get_base_key)[metric] : estimator.median();
  std::vector<std::vector<Html>> rows;
  for (const Profile& profile : model.profiles) {
    for (const EstimatedClause& estimated :
         SelectEstimatedClauses(GetClauses(profile), estimators)) {
      if (estimated.metric != metric) continue;
      const bool is_met = estimated.clause.IsMetBy(value);
      const std::string amount = FormatShortMetricValue(
          std::abs(estimated.clause.limit.value - value), estimator.unit(), 3);
      rows.push_back({profile.name, FormatBudget(estimators, {estimated.clause}),
                      RenderBadge(is_met ? "accept" : "reject",
                                  FormatHeadroom(amount, is_met, estimated.clause.prefers_low()))});
    }
  }
  return RenderSection(
      "Headroom",
      absl::StrCat(stored.has_base() ? "Your product, the base configuration, has "
                                     : "The median of the measured configurations is ",
                   FormatShortMetricValue(value, estimator.unit()),
                   rows.empty() ? ". The model has no limit on it." : "."),
      rows.empty() ? Html() : RenderTable({"Profile", "Limit", "Headroom"}, rows));
}

Html RenderCostTable(const std::vector<OptionCost>& costs, const proto::Estimators& stored,
                     const proto::MetricUnit& unit) {
  constexpr const char* kTitle = "What each option costs";
  if (costs.empty())
    return RenderSection(
        kTitle, stored.references().empty() ? kRetrainNote : "No option changes the estimate.", {});
  const auto make_row = [&](const OptionCost& option_cost) {
    return std::vector<Html>{
        option_cost.option, option_cost.from + " to " + option_cost.to,
        (option_cost.cost > 0 ? "+" : "") + FormatShortMetricValue(option_cost.cost, unit, 3),
        RenderBar(option_cost.cost / std::abs(costs[0].cost))};
  };
  return RenderSection(
      kTitle,
      stored.has_base()
          ? "Each option is changed alone in your product. The options that it would "
            "bring or take along have lines of their own."
          : absl::StrCat("Each cost is the mean of the change in ",
                         FormatCount(stored.references_size(), "measured configuration"),
                         ". For one configuration, use espalier predict --from."),
      RenderSearchableTable(
          "Search the options", {"Option", "Change", "Cost", ""},
          costs | std::views::transform(make_row) | std::ranges::to<std::vector>()));
}

}  // namespace

Html RenderEstimateSections(const Model& model, const proto::ModelResult& result) {
  const std::vector<std::vector<OptionCost>> costs = ComputeOptionCosts(model);
  Html sections;
  for (int metric = 0; metric < model.estimators.size(); ++metric) {
    const proto::Estimator& estimator = model.estimators[metric];
    sections += Html::FormatMarkup(
        "<section><h2>Estimates of $0</h2><div class=\"pair\">$1$2</div>$3</section>\n",
        {estimator.metric(), RenderErrorSection(estimator, result.estimators(metric)),
         RenderHeadroomSection(model, metric),
         RenderCostTable(costs[metric], model.estimators.stored(), estimator.unit())});
  }
  return sections;
}

const proto::MetricUnit& GetMetricUnit(const Estimators& estimators, const std::string& metric) {
  const int index = estimators.FindMetric(metric);
  return index < 0 ? proto::MetricUnit::default_instance() : estimators[index].unit();
}

std::string FormatBudget(const Estimators& estimators, const std::vector<Clause>& clauses) {
  return absl::StrJoin(clauses, " and ", [&](std::string* out, const Clause& clause) {
    absl::StrAppend(
        out, clause.metric, " ", GetComparisonSymbol(clause.comparison), " ",
        FormatShortMetricValue(clause.limit.value, GetMetricUnit(estimators, clause.metric)));
  });
}

}  // namespace espalier
