#include "trainer/learn/estimators/regression.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/random.h"
#include "base/vectors.h"
#include "trainer/learn/linear/sparse_regression.h"

namespace espalier {
namespace {

constexpr int kMaxRegressionTerms = 4096;
// A kernel fitted to this many rows is as accurate as one fitted to all points, in half the time.
constexpr size_t kMaxKernelFitRows = 384;
// A row whose leave-one-out residual exceeds this many standard errors is treated as an outlier.
// Its noise grows with the fourth power of the residual, as in a redescending M-estimator.
constexpr float kOutlierThreshold = 1.5F;

class RegressionFitter {
 public:
  RegressionFitter(const MetricSample& sample, const RegressionForm& form,
                   const std::vector<int>& rows)
      : sample_(sample),
        x_(sample.design.data.matrix),
        form_(form),
        rows_(rows),
        targets_(x_.row_count()) {
    regression_.set_power(form.power);
    regression_.set_blend_weight(1);
    for (const int row : rows) targets_[row] = ApplyPowerTransform(sample.metric[row], form.power);
  }

  FittedRegression FitComponents(const KernelSettings* kernel) && {
    SetBounds();
    const std::vector<int> features =
        form_.has_tally ? FitTally() : MakeIndexRange(x_.feature_count());
    if (form_.has_process) FitProcess(features, kernel);
    return std::move(fitted_);
  }

 private:
  // Bounds the sum to a plausible range that is valid for the power transform. A tally without a
  // process is unbounded, because a device does not clamp it.
  void SetBounds() {
    const std::vector<double>& metric = sample_.metric;
    const auto [min_row, max_row] =
        std::ranges::minmax(rows_, {}, [&](int row) { return metric[row]; });
    const double range = metric[max_row] - metric[min_row];
    const double min_value = metric[min_row] >= 0
                                 ? std::max(metric[min_row] / 2, metric[min_row] - range)
                                 : metric[min_row] - range;
    const double a = form_.has_process ? ApplyPowerTransform(min_value, form_.power) : -INFINITY;
    const double b = form_.has_process
                         ? ApplyPowerTransform(metric[max_row] + 2 * range, form_.power)
                         : INFINITY;
    regression_.set_min_sum(std::min(a, b));
    regression_.set_max_sum(std::max(a, b));
  }

  // Fits the tally, subtracts its terms from `targets_`, and returns the most important features,
  // for the kernel.
  std::vector<int> FitTally() {
    const TermColumns& terms = sample_.design.terms;
    SparseFit fit = FitSparseRegression(terms.columns(), rows_, targets_, kMaxRegressionTerms);
    std::ranges::stable_sort(fit.effects, {}, [&](const SparseFit::Effect& effect) {
      return terms.test(effect.column).operand;
    });
    regression_.set_unit(ComputeTallyUnit(fit));
    if (!form_.has_process)
      fitted_.decimals = RoundUnitToDecimals(
          std::ranges::all_of(rows_,
                              [&](int row) { return targets_[row] == std::round(targets_[row]); }),
          regression_);
    std::vector<double> importances(x_.feature_count());
    for (const auto& [column, coefficient] : fit.effects) {
      const int weight = static_cast<int>(std::lround(coefficient / regression_.unit()));
      if (weight == 0) continue;
      *regression_.add_terms() = ToProto(terms.test(column));
      regression_.add_weights(weight);
      const double effect = weight * regression_.unit();
      ForEachSetBit(*terms.columns()[column], [&](size_t row) { targets_[row] -= effect; });
      importances[terms.feature(column)] += std::abs(coefficient);
    }
    if (!form_.has_process) {
      const double scale = std::pow(10, fitted_.decimals);
      regression_.set_intercept(std::round(ComputeRowMean(targets_, rows_) * scale) / scale);
    }
    std::vector<int> features = SortIndicesByScore(importances);
    features.resize(std::min(kMaxKernelFeatures, x_.feature_count()));
    std::ranges::sort(features);
    return features;
  }

  static double ComputeRowMean(const std::vector<double>& values, const std::vector<int>& rows) {
    double sum = 0;
    for (const int row : rows) sum += values[row];
    return sum / static_cast<double>(rows.size());
  }

  // Maps the `values` of `rows` into [-1, 1], because the process uses single precision. Returns
  // the subtracted mean and the divisor.
  static std::pair<double, double> StandardizeValues(const std::vector<int>& rows,
                                                     std::vector<double>& values) {
    const double mean = ComputeRowMean(values, rows);
    double scale = 1e-300;
    for (const int row : rows) scale = std::max(scale, std::abs(values[row] - mean));
    for (const int row : rows) values[row] = (values[row] - mean) / scale;
    return {mean, scale};
  }

  void FitProcess(const std::vector<int>& features, const KernelSettings* kernel) {
    const std::optional<Matrix> selected =
        form_.has_tally ? std::optional(x_.SelectFeatures(features)) : std::nullopt;
    const PointSet points(selected ? *selected : x_,
                          Random(sample_.seed).DrawSubset(rows_, kMaxPoints));
    const auto [mean, scale] = StandardizeValues(points.rows(), targets_);
    std::vector<double> trend(form_.has_tally ? 0 : sample_.prior.size());
    std::pair<double, double> trend_scale = {0, 1};
    if (!trend.empty()) {
      for (const int row : points.rows())
        trend[row] = ApplyPowerTransform(sample_.prior[row], form_.power);
      trend_scale = StandardizeValues(points.rows(), trend);
    }
    fitted_.kernel =
        kernel != nullptr
            ? *kernel
            : FitKernel(std::array{PointSet(
                            points.x(),
                            Random(sample_.seed).DrawSubset(points.rows(), kMaxKernelFitRows))},
                        targets_, trend);
    const Posterior posterior = InferRobustPosterior(points, points.GatherValues(trend));
    fitted_.prior_slope = posterior.slope * scale / trend_scale.second;
    regression_.set_intercept(
        mean + scale * (posterior.intercept + posterior.coefficients.cast<double>().sum()) -
        fitted_.prior_slope * trend_scale.first);
    regression_.set_scale(scale);
    regression_.mutable_kernel_axes()->Add(features.begin(), features.end());
    regression_.mutable_kernel_weights()->Add(fitted_.kernel.weights.begin(),
                                              fitted_.kernel.weights.end());
    regression_.mutable_square_weights()->Add(fitted_.kernel.square_weights.begin(),
                                              fitted_.kernel.square_weights.end());
    for (int i = 0; i < std::ssize(features); ++i)
      regression_.mutable_points()->append(points.bins(i).begin(), points.bins(i).end());
    regression_.mutable_coefficients()->Add(posterior.coefficients.begin(),
                                            posterior.coefficients.end());
    regression_.mutable_coefficients()->Resize(
        static_cast<int>(Kernel::PadPointCount(points.size())), 0);
  }

  Posterior InferRobustPosterior(const PointSet& points, const Eigen::VectorXf& trend) const {
    const Eigen::MatrixXf kernel_matrix = points.ComputeKernelMatrix(points.rows(), fitted_.kernel);
    const Eigen::VectorXf targets = points.GatherValues(targets_);
    const Covariance uniform_covariance(
        kernel_matrix, Eigen::ArrayXf::Constant(points.size(), fitted_.kernel.noise));
    const Posterior initial_posterior = InferPosterior(uniform_covariance, targets, trend);
    const Eigen::ArrayXf squared_residuals =
        initial_posterior.coefficients.array().square() /
        (uniform_covariance.ComputeInverseDiagonal() * initial_posterior.variance);
    return InferPosterior(
        Covariance(
            kernel_matrix,
            fitted_.kernel.noise *
                (squared_residuals / (kOutlierThreshold * kOutlierThreshold)).max(1).square()),
        targets, trend);
  }

  const MetricSample& sample_;
  const Matrix& x_;
  const RegressionForm& form_;
  const std::vector<int>& rows_;
  std::vector<double> targets_;  // The residuals of the components fitted so far.
  FittedRegression fitted_;
  proto::Regression& regression_ = fitted_.regression;
};

}  // namespace

int RoundUnitToDecimals(bool is_integer, proto::Regression& regression) {
  constexpr int kMaxDecimals = 15;
  int decimals = 0;
  while (!is_integer && decimals < kMaxDecimals && regression.unit() * std::pow(10, decimals) < 0.1)
    ++decimals;
  const double scale = std::pow(10, decimals);
  regression.set_unit(std::ceil(regression.unit() * scale) / scale);
  return decimals;
}

RegressionDesign::RegressionDesign(const std::vector<OptionValues>& measured,
                                   const EncodedData& encoded)
    : data(encoded), keys(measured, encoded), terms(encoded) {
  for (int i = 0; i < data.matrix.feature_count(); ++i) {
    const Feature& feature = data.features[i];
    std::map<int64_t, size_t> bins;
    for (size_t bin = 0; bin < feature.max_keys.size(); ++bin)
      bins[feature.min_keys[bin]] = bins[feature.max_keys[bin]] = bin;
    for (size_t bin = 0; bin < feature.bin_keys.size(); ++bin) {
      for (const int64_t key : feature.bin_keys[bin]) bins[key] = bin;
    }
    proto::Axis& axis = *axes.add_axes();
    axis.set_option(feature.operand);
    axis.set_span(feature.kind == TestKind::kInSet ? 0 : data.matrix.bin_count(i) - 1);
    for (const auto& [key, bin] : bins) {
      axis.add_keys(key);
      axis.mutable_bins()->push_back(static_cast<char>(bin));
    }
  }
}

FittedRegression FitRegression(const MetricSample& sample, const RegressionForm& form,
                               const std::vector<int>& rows, const KernelSettings* kernel) {
  return RegressionFitter(sample, form, rows).FitComponents(kernel);
}

std::vector<double> PredictMetric(const MetricSample& sample, const FittedRegression& fitted,
                                  const std::vector<int>& rows) {
  const RegressionDesign& design = sample.design;
  const Regressor regressor(design.axes, fitted.regression);
  std::vector<float> positions(design.axes.axes_size());
  return MapElements(rows, [&](int row) {
    for (const int feature : fitted.regression.kernel_axes())
      positions[feature] = static_cast<float>(design.data.matrix.bin(row, feature));
    const double prior_term =
        fitted.prior_slope == 0
            ? 0
            : fitted.prior_slope *
                  ApplyPowerTransform(sample.prior[row], fitted.regression.power());
    return regressor.ToMetric(
        regressor.CombineComponents(regressor.SumWeights(design.keys.MakeKeyGetter(row)),
                                    regressor.EvaluateGaussianProcess(positions)) +
        prior_term);
  });
}

}  // namespace espalier
