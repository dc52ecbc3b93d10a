#include "trainer/learn/gaussian_process/gaussian_process.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/parallel.h"
#include "base/vectors.h"
#include "trainer/learn/gaussian_process/matrix_product.h"

namespace espalier {
namespace {

using Eigen::ArrayXf;
using Eigen::MatrixXf;
using Eigen::VectorXf;

// The minimum noise, as a fraction of the signal variance. Smaller values are lost to float
// rounding.
constexpr float kMinNoise = 1e-5F;
// The hyperparameter prior is log-normal around these values. Small weights make the kernel nearly
// additive over options, which is the best assumption for few rows.
constexpr float kPriorNoise = 1e-3F;
constexpr float kPriorTotalWeight = 0.08F;
constexpr float kPriorStandardDeviation = 3;
// Sufficient to traverse the prior's range at kInitialStepSize.
constexpr int kRpropSteps = 13;
constexpr float kInitialStepSize = 0.9F;
// Riedmiller and Braun's step size factors, for a gradient that keeps its sign and one that changes
// sign.
constexpr float kStepGrowth = 1.2F;
constexpr float kStepShrinkage = 0.5F;
// A trend is used if its slope exceeds two standard errors, which gives a 5% false positive rate.
constexpr float kMinSquaredTStatistic = 4;

// Returns the ordered features with more than two bins. Each has a second weight, on its squared
// distance, which models a smooth effect.
std::vector<int> FindSmoothFeatures(const Matrix& x) {
  return FilterElements(MakeIndexRange(x.feature_count()),
                        [&](int feature) { return GetFeatureSpan(x, feature) > 1; });
}

// `log_parameters` holds the logarithms of each feature's weight, then of each smooth feature's
// second weight, then of the noise.
KernelSettings DecodeLogParameters(const Matrix& x, const ArrayXf& log_parameters) {
  const ArrayXf values = log_parameters.exp();
  KernelSettings settings = {values.head(x.feature_count()), ArrayXf::Zero(x.feature_count()),
                             values[values.size() - 1] + kMinNoise};
  int next_index = x.feature_count();
  for (const int feature : FindSmoothFeatures(x))
    settings.square_weights[feature] = values[next_index++];
  return settings;
}

// Returns, for each kernel weight, the sum over all pairs of points of `pair_weights(i, j)` times
// the distance that the weight multiplies. `pair_weights` is padded with rows of zeros.
ArrayXf SumWeightedDistances(const PointSet& points, const MatrixXf& pair_weights) {
  const Matrix& x = points.x();
  const auto get_bins = [&](int feature) {
    return Eigen::Map<const Eigen::Array<uint8_t, Eigen::Dynamic, 1>>(points.bins(feature).data(),
                                                                      points.size());
  };
  MatrixXf flag_values(points.size(), x.flag_count());
  for (int flag = 0; flag < x.flag_count(); ++flag)
    flag_values.col(flag) = get_bins(flag).cast<float>();
  MatrixXf flag_sums = MatrixXf::Zero(pair_weights.rows(), x.flag_count());
  AddProduct(pair_weights, flag_values, flag_sums);
  ArrayXf sums = ArrayXf::Zero(x.feature_count() + std::ssize(FindSmoothFeatures(x)));
  sums.head(x.flag_count()) =
      2 * (flag_sums.topRows(points.size()).array() * (1 - flag_values.array()))
              .colwise()
              .sum()
              .transpose();
  for (int feature = x.flag_count(), smooth_index = x.feature_count(); feature < x.feature_count();
       ++feature) {
    const auto bins = get_bins(feature);
    MatrixXf bin_sums = MatrixXf::Zero(points.size(), x.bin_count(feature));
    for (int i = 0; i < points.size(); ++i)
      bin_sums.col(bins[i]) += pair_weights.col(i).head(points.size());
    const int span = GetFeatureSpan(x, feature);
    for (int bin = 0; bin < bin_sums.cols(); ++bin) {
      const ArrayXf distances = ((bins.cast<float>() - static_cast<float>(bin)).abs() /
                                 static_cast<float>(std::max(span, 1)))
                                    .min(1.0F);
      sums[feature] += (bin_sums.col(bin).array() * distances).sum();
      if (span > 1) sums[smooth_index] += (bin_sums.col(bin).array() * distances.square()).sum();
    }
    smooth_index += span > 1 ? 1 : 0;
  }
  return sums;
}

// Returns the gradient of the log marginal likelihood with respect to `log_parameters`, at the
// optimal signal variance (Rasmussen and Williams, equation 5.9).
ArrayXf ComputeGradient(const PointSet& points, const VectorXf& targets, const VectorXf& trend,
                        const ArrayXf& log_parameters) {
  const KernelSettings settings = DecodeLogParameters(points.x(), log_parameters);
  const MatrixXf kernel_matrix = points.ComputeKernelMatrix(points.rows(), settings);
  const Covariance covariance(kernel_matrix, ArrayXf::Constant(points.size(), settings.noise));
  const Posterior posterior = InferPosterior(covariance, targets, trend);
  const MatrixXf inverse = covariance.ComputeInverse();
  const VectorXf& alpha = posterior.coefficients;
  MatrixXf pair_weights(PadToProductRows(points.size()), points.size());
  pair_weights.bottomRows(pair_weights.rows() - points.size()).setZero();
  for (int i = 0; i < points.size(); ++i)
    pair_weights.col(i).head(points.size()) =
        (alpha * (alpha[i] / posterior.variance) - inverse.col(i)).array() *
        kernel_matrix.col(i).array().square();
  ArrayXf gradient(log_parameters.size());
  gradient << -log_parameters.head(log_parameters.size() - 1).exp() *
                  SumWeightedDistances(points, pair_weights),
      settings.noise * (alpha.squaredNorm() / posterior.variance - inverse.trace());
  return gradient / 2;
}

}  // namespace

PointSet::PointSet(const Matrix& x, std::vector<int> rows)
    : x_(&x),
      rows_(std::move(rows)),
      bins_(Kernel::PadPointCount(rows_.size()) * x.feature_count()) {
  for (int feature = 0; feature < x.feature_count(); ++feature) {
    for (int i = 0; i < size(); ++i)
      bins_[Kernel::PadPointCount(rows_.size()) * feature + i] = x.bin(rows_[i], feature);
  }
}

std::span<const uint8_t> PointSet::bins(int feature) const {
  return std::span(bins_).subspan(Kernel::PadPointCount(rows_.size()) * feature,
                                  Kernel::PadPointCount(rows_.size()));
}

VectorXf PointSet::GatherValues(const std::vector<double>& values) const {
  return VectorXf::NullaryExpr(values.empty() ? 0 : size(), [&](Eigen::Index i) {
    return static_cast<float>(values[rows_[i]]);
  });
}

MatrixXf PointSet::ComputeKernelMatrix(std::span<const int> other_rows,
                                       const KernelSettings& settings) const {
  std::vector<KernelFeature> features(x_->feature_count());
  for (int f = 0; f < x_->feature_count(); ++f)
    features[f] = {bins(f).data(), GetFeatureSpan(*x_, f), settings.weights[f],
                   settings.square_weights[f]};
  const Kernel kernel(rows_.size(), std::move(features));
  MatrixXf columns(size(), other_rows.size());
  std::vector<float> positions(x_->feature_count());
  ArrayXf column(Kernel::PadPointCount(rows_.size()));
  for (int i = 0; i < columns.cols(); ++i) {
    for (int f = 0; f < x_->feature_count(); ++f)
      positions[f] = static_cast<float>(x_->bin(other_rows[i], f));
    kernel.EvaluateAtPoints(positions.data(), column.data());
    columns.col(i) = column.head(size()) + 1;
  }
  return columns;
}

// The slope is estimated by generalized least squares, with James-Stein shrinkage.
Posterior InferPosterior(const Covariance& covariance, const VectorXf& targets,
                         const VectorXf& trend) {
  const auto count = static_cast<float>(targets.size());
  VectorXf residuals = targets.array() - targets.mean();
  Posterior posterior = {targets.mean(), 0, covariance.SolveSystem(residuals)};
  if (trend.size() > 2) {
    const VectorXf centered = trend.array() - trend.mean();
    const VectorXf solved = covariance.SolveSystem(centered);
    const float slope = solved.dot(residuals) / solved.dot(centered);
    const float explained = slope * solved.dot(residuals);
    const float significance_threshold =
        kMinSquaredTStatistic * std::max(0.0F, residuals.dot(posterior.coefficients) - explained) /
        (count - 2);
    if (std::isfinite(slope) && explained > significance_threshold) {
      posterior.slope = slope * (1 - significance_threshold / explained);
      posterior.intercept -= posterior.slope * trend.mean();
      posterior.coefficients -= posterior.slope * solved;
      residuals -= posterior.slope * centered;
    }
  }
  posterior.variance = std::max(residuals.dot(posterior.coefficients) / count, 1e-20F);
  return posterior;
}

// Gradient ascent by Rprop (Riedmiller and Braun, 1993), which needs no line search.
KernelSettings FitKernel(std::span<const PointSet> regions, const std::vector<double>& targets,
                         const std::vector<double>& trend) {
  const Matrix& x = regions[0].x();
  const int weight_count = x.feature_count() + static_cast<int>(FindSmoothFeatures(x).size());
  ArrayXf prior_means(weight_count + 1);
  prior_means << ArrayXf::Constant(weight_count,
                                   std::log(kPriorTotalWeight / static_cast<float>(weight_count))),
      std::log(kPriorNoise);
  ArrayXf log_parameters = prior_means;
  ArrayXf step_sizes = ArrayXf::Constant(prior_means.size(), kInitialStepSize);
  ArrayXf previous_direction = ArrayXf::Zero(prior_means.size());
  Eigen::ArrayXXf region_gradients(prior_means.size(), regions.size());
  for (int step = 0; step < kRpropSteps; ++step) {
    RunParallelLoop(static_cast<int>(regions.size()), [&](int i) {
      region_gradients.col(i) = ComputeGradient(regions[i], regions[i].GatherValues(targets),
                                                regions[i].GatherValues(trend), log_parameters);
    });
    const ArrayXf gradient =
        region_gradients.rowwise().sum() +
        (prior_means - log_parameters) / (kPriorStandardDeviation * kPriorStandardDeviation);
    const ArrayXf direction = gradient.isFinite().select(gradient.sign(), 0);
    step_sizes *=
        (direction * previous_direction > 0)
            .select(kStepGrowth, (direction * previous_direction < 0)
                                     .select(kStepShrinkage, ArrayXf::Ones(prior_means.size())));
    previous_direction = direction;
    log_parameters = (log_parameters + step_sizes * direction).max(-14).min(2);
  }
  return DecodeLogParameters(x, log_parameters);
}

}  // namespace espalier
