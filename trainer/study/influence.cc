#include "trainer/study/influence.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "base/parallel.h"
#include "base/random.h"
#include "base/status.h"

namespace espalier {
namespace {

// Limits on the size of one fit.
constexpr size_t kMaxFitRows = 5000;
constexpr size_t kMaxFitCells = 1'500'000;
constexpr int kFoldCount = 5;
// A number gets a logarithm column if max / min is at least this. Over a narrower range, the
// logarithm is nearly linear.
constexpr double kMinLogRangeRatio = 8;

// Calls `callback(name, get_value)` for each column of `option`. `get_value` maps a key to the
// column's value.
template <typename Callback>
void ForEachColumn(const Option& option, Callback callback) {
  if (HasCategories(option.kind)) {
    for (int64_t category = 0; category < std::ssize(option.categories); ++category) {
      callback(absl::StrCat("[", option.name, " = ", option.categories[category], "]"),
               [category](int64_t key) { return key == category ? 1.0 : 0.0; });
    }
    return;
  }
  const auto to_number = [&](int64_t key) {
    if (key == kAbsent) return 0.0;
    return option.kind == OptionKind::kReal ? RealFromKey(key) : static_cast<double>(key);
  };
  callback(option.name, to_number);
  if (!option.may_be_absent && option.min > 0 &&
      to_number(option.max) >= kMinLogRangeRatio * to_number(option.min)) {
    callback(absl::StrCat("log2(", option.name, ")"),
             [&](int64_t key) { return std::log2(to_number(key)); });
  }
}

// Returns the absolute Pearson correlation, up to a factor common to all columns, or NaN if
// `column` is constant.
double ComputeCorrelation(const std::vector<double>& column, const std::vector<double>& targets) {
  if (std::ranges::count(column, column[0]) == std::ssize(column)) return NAN;
  const double mean =
      std::reduce(column.begin(), column.end()) / static_cast<double>(column.size());
  double cross_product_sum = 0;
  double square_sum = 0;
  for (size_t i = 0; i < column.size(); ++i) {
    cross_product_sum += (column[i] - mean) * targets[i];
    square_sum += std::pow(column[i] - mean, 2);
  }
  return std::abs(cross_product_sum) / std::sqrt(square_sum);
}

}  // namespace

Regressors MakeRegressors(const Dataset& dataset, const std::vector<int>& rows,
                          const std::vector<double>& targets) {
  const size_t max_columns = kMaxFitCells / std::min(rows.size(), kMaxFitRows);
  std::map<int, std::pair<std::string, std::vector<double>>> selected;
  std::multimap<double, int> by_correlation;
  int next_index = 0;
  for (const auto [option, values] : std::views::zip(dataset.options, dataset.values)) {
    ForEachColumn(option, [&](std::string name, auto get_value) {
      auto column = rows | std::views::transform([&](int row) { return get_value(values[row]); }) |
                    std::ranges::to<std::vector>();
      const double correlation = ComputeCorrelation(column, targets);
      if (std::isnan(correlation)) return;
      by_correlation.emplace(correlation, next_index);
      selected[next_index++] = {std::move(name), std::move(column)};
      if (selected.size() > max_columns)
        selected.erase(by_correlation.extract(by_correlation.begin()).mapped());
    });
  }
  Regressors regressors;
  for (auto& [index, entry] : selected) {
    regressors.names.push_back(std::move(entry.first));
    regressors.columns.push_back(std::move(entry.second));
  }
  return regressors;
}

absl::StatusOr<proto::InfluenceResult> FitInfluenceModel(const Dataset& dataset,
                                                         const std::string& metric, uint64_t seed) {
  const std::vector<double>& measured = dataset.outcomes.metrics.at(metric);
  std::vector<int> rows = MakeIndexRange(measured.size());
  std::erase_if(rows, [&](int row) { return std::isnan(measured[row]); });
  Random random(seed);
  rows = random.DrawSubset(rows, kMaxFitRows);
  random.ShuffleItems(rows);
  const auto targets = rows | std::views::transform([&](int row) { return measured[row]; }) |
                       std::ranges::to<std::vector>();
  const Regressors regressors = MakeRegressors(dataset, rows, targets);
  if (regressors.columns.empty() || rows.size() < kFoldCount)
    return InvalidArgumentError("a formula needs at least %d measured rows, with options that vary",
                                kFoldCount);
  // The last fit is trained and scored on all rows.
  std::vector<std::vector<Product>> formulas(kFoldCount + 1);
  std::vector<double> errors(formulas.size());
  RunParallelLoop(kFoldCount + 1, [&](int fold) {
    std::array<std::vector<int>, 2> split;
    for (int i = 0; i < std::ssize(rows); ++i) split[i % kFoldCount == fold ? 1 : 0].push_back(i);
    formulas[fold] = FitStepwiseRegression(regressors.columns, targets, split[0]);
    errors[fold] = SumRelativeErrors(formulas[fold], regressors.columns, targets,
                                     split[fold < kFoldCount ? 1 : 0]) /
                   static_cast<double>(rows.size());
  });
  proto::InfluenceResult result;
  result.set_metric(metric);
  result.set_rows(static_cast<int>(rows.size()));
  for (const Product& product : formulas.back()) {
    proto::InfluenceTerm& term = *result.add_terms();
    term.set_coefficient(product.coefficient);
    for (const int factor : product.factors) term.add_factors(regressors.names[factor]);
  }
  if (std::ranges::min(targets) > 0) {
    result.set_mre(errors.back());
    result.set_cross_validated_mre(std::accumulate(errors.begin(), errors.end() - 1, 0.0));
  }
  return result;
}

}  // namespace espalier
