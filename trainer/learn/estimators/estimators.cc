#include "trainer/learn/estimators/estimators.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <ranges>

#include "base/random.h"
#include "trainer/learn/distillation/pool.h"
#include "trainer/learn/estimators/ensemble.h"
#include "trainer/learn/estimators/evidence.h"

namespace espalier {
namespace {

// Copies the axes that the regressions use from `all_axes` to `estimators`, and renumbers the
// references to them.
void AddUsedAxes(const proto::Estimators& all_axes, proto::Estimators& estimators) {
  std::map<int, int> new_indices;
  for (proto::Estimator& estimator : *estimators.mutable_per_metric()) {
    for (proto::Regression& regression : *estimator.mutable_regressions()) {
      for (int& axis : *regression.mutable_kernel_axes()) {
        const auto [entry, is_new] = new_indices.try_emplace(axis, estimators.axes_size());
        if (is_new) *estimators.add_axes() = all_axes.axes(axis);
        axis = entry->second;
      }
    }
  }
}

// Stores the bins of the measured `rows`, to detect unmeasured combinations later. Skips wide
// tables and features with many bins, for which most valid combinations are unmeasured.
void AddMeasuredColumns(const RegressionDesign& design, const std::vector<int>& rows,
                        proto::Estimators& estimators) {
  constexpr int kMaxStoredBins = 8;
  const Matrix& x = design.data.matrix;
  if (x.feature_count() > kMaxKernelFeatures) return;
  for (int feature = 0; feature < x.feature_count(); ++feature) {
    if (x.bin_count(feature) > kMaxStoredBins) continue;
    proto::MeasuredColumn& column = *estimators.add_measured();
    *column.mutable_axis() = design.axes.axes(feature);
    for (const int row : rows)
      column.mutable_bins()->push_back(static_cast<char>(x.bin(row, feature)));
  }
}

// Fits a blend with the prior as its trend, labels `pool` with it, and fits a second blend to the
// measured and labeled rows. The result does not refer to the prior, so a chain of priors does not
// increase the model's size.
FittedEstimator FitBlendWithPrior(const EstimatorRequest& request, const Pool& pool,
                                  const std::string& name, const std::vector<int>& rows) {
  const Dataset& dataset = request.dataset;
  const RegressionDesign design(dataset.values, pool.data);
  std::vector<double> metric = dataset.outcomes.metrics.at(name);
  metric.resize(design.keys.row_count());
  const MetricSample sample = {design, metric, request.prior->EstimateRows(name, design.keys),
                               request.options.seed};
  FittedEstimator with_prior = FitBlend(sample, rows, dataset.outcomes.draws);
  if (std::ranges::all_of(with_prior.regressions, [](const FittedRegression& fitted_regression) {
        return fitted_regression.prior_slope == 0;
      }))
    return with_prior;
  std::vector<int> labeled_rows = rows;
  labeled_rows.append_range(std::views::iota(dataset.row_count(), design.keys.row_count()));
  for (const FittedRegression& fitted_regression : with_prior.regressions) {
    std::vector<int> region(labeled_rows.begin() + std::ssize(rows), labeled_rows.end());
    std::erase_if(region, [&](int row) {
      return !PassesAllTests(fitted_regression.regression.region(), design.keys.MakeKeyGetter(row));
    });
    const std::vector<double> predictions = PredictMetric(sample, fitted_regression, region);
    for (size_t i = 0; i < region.size(); ++i)
      metric[region[i]] += fitted_regression.regression.blend_weight() * predictions[i];
  }
  FittedEstimator standalone =
      FitBlend({design, metric, {}, request.options.seed}, labeled_rows, {});
  proto::Estimator& estimator = standalone.estimator;
  estimator.set_margin(std::hypot(estimator.margin(), with_prior.estimator.margin()));
  estimator.set_mean_error(std::hypot(estimator.mean_error(), with_prior.estimator.mean_error()));
  estimator.set_is_informative(with_prior.estimator.is_informative());
  estimator.set_used_prior(true);
  *estimator.mutable_held_out_measurements() = with_prior.estimator.held_out_measurements();
  *estimator.mutable_held_out_estimates() = with_prior.estimator.held_out_estimates();
  return standalone;
}

}  // namespace

EstimatorFit FitBlendEstimators(const EstimatorRequest& request) {
  // Large enough that the second blend's error is much smaller than the first's.
  constexpr int kPoolSize = 4096;
  // A sample of this many rows contains every common combination of values.
  constexpr size_t kMaxStoredRows = 2048;
  constexpr size_t kReferenceCount = 32;
  const Dataset& dataset = request.dataset;
  request.options.progress("fitting the estimates");
  const RegressionDesign design(dataset.values, request.data);
  const std::optional<Pool> pool =
      request.prior == nullptr
          ? std::nullopt
          : std::optional(MakePoolForDataset(dataset, request.data, request.choices, kPoolSize,
                                             request.options.seed));
  EstimatorFit fit = {.rows = MakeIndexRange(dataset.row_count())};
  std::vector<int>& rows = fit.rows;
  std::erase_if(rows, [&](int row) { return dataset.outcomes.failed[row] != 0; });
  proto::Estimators& estimators = fit.stored;
  for (const std::string& name : request.metrics) {
    FittedEstimator fitted =
        FitBlend({design, dataset.outcomes.metrics.at(name), {}, request.options.seed}, rows,
                 dataset.outcomes.draws);
    fit.kernels[name] = std::move(fitted.kernels);
    if (pool && request.prior->HasMetric(name)) {
      FittedEstimator with_prior = FitBlendWithPrior(request, *pool, name, rows);
      if (with_prior.estimator.used_prior() &&
          with_prior.estimator.mean_error() < fitted.estimator.mean_error())
        fitted = std::move(with_prior);
    }
    proto::Estimator& estimator = *estimators.add_per_metric() = std::move(fitted.estimator);
    for (FittedRegression& fitted_regression : fitted.regressions)
      *estimator.add_regressions() = std::move(fitted_regression.regression);
  }
  AddUsedAxes(design.axes, estimators);

  AddMeasuredColumns(design, Random(request.options.seed).DrawSubset(rows, kMaxStoredRows),
                     estimators);
  StoreReferences(dataset, Random(request.options.seed).DrawSubset(rows, kReferenceCount),
                  estimators);
  return fit;
}

}  // namespace espalier
