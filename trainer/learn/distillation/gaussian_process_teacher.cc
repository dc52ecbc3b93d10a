#include "trainer/learn/distillation/gaussian_process_teacher.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <span>

#include "base/parallel.h"
#include "base/random.h"
#include "base/vectors.h"
#include "trainer/learn/gaussian_process/gaussian_process.h"
#include "trainer/learn/gaussian_process/matrix_product.h"
#include "trainer/learn/tree/grower.h"

namespace espalier {
namespace {

using Eigen::MatrixXf;
using Eigen::VectorXf;

// The number of regions that the shared kernel is fitted to. About 1,000 rows suffice to determine
// it.
constexpr size_t kMaxKernelRegions = 2;

struct ProcessRegion {
  std::vector<int> rows;
  PointSet points;      // Its measured rows.
  double priority = 0;  // Highest if the points lie on both sides of the limit.
};

// One fit's posterior for a region.
struct RegionFit {
  std::vector<int> fitted_points;             // Indices into the region's points.
  std::optional<Covariance> covariance = {};  // Unset if `fitted_points` is empty.
  Posterior posterior = {};
};

// Returns the settings of the element of `kernels` that was fitted to the most points of `region`.
const KernelSettings& SelectKernel(const std::vector<const RegionKernel*>& kernels,
                                   const ProcessRegion& region) {
  return std::ranges::max(kernels, {},
                          [&](const RegionKernel* kernel) {
                            return std::ranges::count_if(region.points.rows(), [&](int row) {
                              return std::ranges::binary_search(kernel->rows, row);
                            });
                          })
      ->settings;
}

// Writes `predictions`, and `variances` if it is not null, for the rows of `region`.
void PredictRegion(const Folds& folds, const ProcessTargets& targets,
                   const KernelSettings& settings, const ProcessRegion& region,
                   Predictions& predictions, Predictions* variances) {
  constexpr int kRowsPerBatch = 64;
  const PointSet& points = region.points;
  const MatrixXf kernel_matrix = points.ComputeKernelMatrix(points.rows(), settings);
  std::vector<RegionFit> fits(folds.size() + 1, {MakeIndexRange(points.size())});
  MatrixXf coefficients = MatrixXf::Zero(PadToProductRows(folds.size() + 1), points.size());
  RunParallelLoop(folds.size() + 1, [&](int fit) {
    std::vector<int>& fitted_points = fits[fit].fitted_points;
    std::erase_if(fitted_points, [&](int i) {
      return !std::ranges::binary_search(folds.training_rows(fit), points.rows()[i]);
    });
    if (fitted_points.empty()) return;
    fits[fit].posterior = InferPosterior(
        fits[fit].covariance.emplace(
            kernel_matrix(fitted_points, fitted_points),
            Eigen::ArrayXf::Constant(std::ssize(fitted_points), settings.noise)),
        points.GatherValues(targets.values)(fitted_points),
        targets.trend.empty() ? VectorXf()
                              : VectorXf(points.GatherValues(targets.trend)(fitted_points)));
    coefficients(fit, fitted_points) = fits[fit].posterior.coefficients.transpose();
  });
  RunParallelChunks(static_cast<int>(region.rows.size()), kRowsPerBatch, [&](int first, int end) {
    const std::span<const int> rows = std::span(region.rows).subspan(first, end - first);
    const MatrixXf cross_kernel = points.ComputeKernelMatrix(rows, settings);
    MatrixXf sums = MatrixXf::Zero(coefficients.rows(), cross_kernel.cols());
    AddProduct(coefficients, cross_kernel, sums);
    for (int fit = 0; fit <= folds.size(); ++fit) {
      const auto& [fitted_points, covariance, posterior] = fits[fit];
      for (int i = 0; i < sums.cols(); ++i)
        predictions[fit][rows[i]] =
            posterior.intercept + sums(fit, i) +
            (posterior.slope == 0 ? 0
                                  : posterior.slope * static_cast<float>(targets.trend[rows[i]]));
      if (variances == nullptr || !covariance) continue;
      const Eigen::ArrayXf explained =
          covariance->ComputeExplainedVariances(cross_kernel(fitted_points, Eigen::all));
      for (int i = 0; i < explained.size(); ++i)
        (*variances)[fit][rows[i]] = settings.noise + std::max(0.0F, 1 - explained[i]);
    }
  });
  // Fitted rows get their leave-one-out variances (Rasmussen and Williams, equation 5.12).
  for (int fit = 0; fit <= folds.size() && variances != nullptr; ++fit) {
    const auto& [fitted_points, covariance, posterior] = fits[fit];
    const Eigen::ArrayXf precisions =
        covariance ? covariance->ComputeInverseDiagonal() : Eigen::ArrayXf();
    for (int i = 0; i < precisions.size(); ++i)
      (*variances)[fit][points.rows()[fitted_points[i]]] = 1 / precisions[i];
  }
}

}  // namespace

Predictions PredictWithGaussianProcess(const Matrix& x, const Folds& folds,
                                       const ProcessTargets& targets, uint64_t seed,
                                       Predictions* variances) {
  if (variances != nullptr)
    variances->assign(folds.size() + 1, std::vector<float>(x.row_count(), 1));
  std::vector<ProcessRegion> regions;
  RouteRows(GrowTree(x, folds.rows, targets.values, {.min_split = kMaxPoints + 1}), x,
            MakeIndexRange(x.row_count()), [&](int, std::span<const int> rows) {
              PointSet points(
                  x, Random(seed).DrawSubset(ComputeIntersection(rows, folds.rows), kMaxPoints));
              const auto acceptable_count =
                  static_cast<int>((points.GatherValues(targets.values).array() > 0).count());
              const double priority = std::min(acceptable_count, points.size() - acceptable_count) +
                                      0.01 * points.size();
              regions.push_back({{rows.begin(), rows.end()}, std::move(points), priority});
            });
  std::ranges::stable_sort(regions, std::greater(), &ProcessRegion::priority);
  const std::vector<PointSet> kernel_regions =
      MapElements(regions | std::views::take(kMaxKernelRegions), &ProcessRegion::points);
  const KernelSettings settings = targets.kernels.empty()
                                      ? FitKernel(kernel_regions, targets.values, targets.trend)
                                      : KernelSettings();
  Predictions predictions(folds.size() + 1, std::vector<float>(x.row_count()));
  RunParallelLoop(static_cast<int>(regions.size()), [&](int i) {
    PredictRegion(folds, targets,
                  targets.kernels.empty() ? settings : SelectKernel(targets.kernels, regions[i]),
                  regions[i], predictions, variances);
  });
  return predictions;
}

}  // namespace espalier
