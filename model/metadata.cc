#include "model/metadata.h"

#include <algorithm>
#include <cmath>

#include "base/messages.h"

namespace espalier {

namespace {

bool IsValid(const proto::Axis& axis, const Model& model) {
  return axis.option() >= 0 && axis.option() < std::ssize(model.options) && !axis.keys().empty() &&
         axis.keys_size() == std::ssize(axis.bins());
}

bool IsValid(const proto::Regression& regression, int axis_count, const Model& model) {
  const int width = regression.kernel_axes_size();
  const size_t point_count = regression.coefficients_size();
  const auto is_valid_formula = [&](const proto::FormulaTerm& term) {
    return !term.any_of().empty() && AreValid(term.any_of(), model) &&
           AreValid(term.all_of(), model);
  };
  return std::ranges::all_of(regression.formulas(), is_valid_formula) &&
         AreValid(regression.region(), model) && AreValid(regression.terms(), model) &&
         std::ranges::all_of(regression.kernel_axes(),
                             [&](int axis) { return axis >= 0 && axis < axis_count; }) &&
         regression.weights_size() == regression.terms_size() &&
         regression.kernel_weights_size() == width && regression.square_weights_size() == width &&
         Kernel::PadPointCount(point_count) == point_count &&
         regression.points().size() == width * point_count &&
         regression.min_sum() <= regression.max_sum();
}

bool HasValidForecasts(const Profile& profile, const Model& model) {
  const proto::Forecasts& forecasts = profile.forecasts;
  const bool has_tallies = forecasts.per_metric(0).has_tally();
  const int64_t leaf_count =
      has_tallies ? 0 : std::ranges::count_if(profile.limit_tree, &Node::is_leaf);
  const auto is_tally = [&](int tally) { return tally >= 0 && tally < std::ssize(model.tallies); };
  bool is_valid = forecasts.masses_size() == leaf_count && forecasts.successes_size() == leaf_count;
  for (const proto::Forecast& forecast : forecasts.per_metric())
    is_valid &= forecast.centers_size() == leaf_count && forecast.scales_size() == leaf_count &&
                !forecast.percentiles().empty() &&
                std::ranges::none_of(forecast.percentiles(),
                                     [](double value) { return std::isnan(value); }) &&
                (!has_tallies || (is_tally(forecast.tally().tally()) &&
                                  is_tally(forecast.tally().variance_tally())));
  for (const proto::FailureCause& cause : forecasts.failure_causes())
    is_valid &= AreValid(cause.tests(), model);
  for (const proto::Clause& clause : profile.record.clauses())
    is_valid &= FindForecast(forecasts, clause.metric()) != nullptr;
  return is_valid;
}

}  // namespace

bool AreValid(const OptionTests& tests, const Model& model) {
  return std::ranges::all_of(tests, [&](const proto::OptionTest& test) {
    return test.option() >= 0 && test.option() < std::ssize(model.options) &&
           std::ranges::is_sorted(test.categories()) &&
           IsValidTest(FromProto(test), model.options[test.option()]);
  });
}

bool IsValid(const proto::Estimators& estimators, const Model& model) {
  bool is_valid = !estimators.has_base() || !estimators.references().empty();
  for (const proto::Reference& reference : estimators.references())
    is_valid &=
        std::ranges::equal(reference.keys(), model.options, [](int64_t key, const Option& option) {
          return key == kAbsent || (key >= option.min && key <= option.max);
        });
  for (const proto::Axis& axis : estimators.axes()) is_valid &= IsValid(axis, model);
  for (const proto::MeasuredColumn& column : estimators.measured())
    is_valid &= IsValid(column.axis(), model) &&
                column.bins().size() == estimators.measured(0).bins().size();
  for (const proto::Estimator& estimator : estimators.per_metric()) {
    is_valid &= !estimator.regressions().empty();
    for (const proto::OptionVariance& variance : estimator.variances())
      is_valid &= variance.option() >= 0 && variance.option() < std::ssize(model.options);
    for (const proto::Regression& regression : estimator.regressions())
      is_valid &= IsValid(regression, estimators.axes_size(), model);
  }
  for (const proto::FailureCause& cause : estimators.failure_causes())
    is_valid &= AreValid(cause.tests(), model);
  return is_valid;
}

bool HasValidMetadata(const Profile& profile, const Model& model) {
  return std::ranges::all_of(profile.record.clauses(),
                             [](const proto::Clause& clause) {
                               return ParseComparison(clause.comparison()).has_value();
                             }) &&
         (profile.forecasts.per_metric().empty() || HasValidForecasts(profile, model));
}

const proto::Forecast* FindForecast(const proto::Forecasts& forecasts, const std::string& metric) {
  const auto found = std::ranges::find(forecasts.per_metric(), metric, &proto::Forecast::metric);
  return found == forecasts.per_metric().end() ? nullptr : &*found;
}

proto::Clause ToProto(const Clause& clause) {
  proto::Clause out;
  out.set_metric(clause.metric);
  out.set_comparison(GetComparisonSymbol(clause.comparison));
  out.set_limit(clause.limit.value);
  return out;
}

std::vector<Clause> GetClauses(const Profile& profile) {
  std::vector<Clause> clauses;
  for (const proto::Clause& clause : profile.record.clauses())
    clauses.push_back({clause.metric(), *ParseComparison(clause.comparison()), {clause.limit()}});
  return clauses;
}

std::string FormatObjective(const Profile& profile) {
  return profile.is_stripped() ? EscapeControlCharacters(profile.name)
                               : FormatClauses(GetClauses(profile));
}

}  // namespace espalier
