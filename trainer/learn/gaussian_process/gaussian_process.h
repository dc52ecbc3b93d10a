// Gaussian process regression on rows of a Matrix, and the optimization of its kernel
// hyperparameters.

#ifndef ESPALIER_TRAINER_LEARN_GAUSSIAN_PROCESS_GAUSSIAN_PROCESS_H_
#define ESPALIER_TRAINER_LEARN_GAUSSIAN_PROCESS_GAUSSIAN_PROCESS_H_

#include <span>
#include <vector>

#include "Eigen/Core"
#include "model/kernel.h"
#include "trainer/learn/gaussian_process/covariance.h"
#include "trainer/learn/tree/matrix.h"

namespace espalier {

// The maximum number of points per process. Time is cubic in it, so larger tables are split into
// regions.
inline constexpr int kMaxPoints = 512;

struct KernelSettings {
  // For each feature, the weights of its distance and of its squared distance.
  Eigen::ArrayXf weights;
  Eigen::ArrayXf square_weights;
  float noise = 0;  // The noise variance, as a fraction of the signal variance.
};

// Kernel settings that were fitted to a metric in one region of a table. They also suit any affine
// function of the transformed metric.
struct RegionKernel {
  double power = 1;       // As in ApplyPowerTransform.
  std::vector<int> rows;  // Ascending.
  KernelSettings settings;
};

// A subset of the rows of a matrix. The matrix must outlive this object.
class PointSet {
 public:
  PointSet(const Matrix& x, std::vector<int> rows);

  const Matrix& x() const { return *x_; }
  int size() const { return static_cast<int>(rows_.size()); }
  const std::vector<int>& rows() const { return rows_; }
  // Returns the bin of `feature` at each point, padded as Kernel requires.
  std::span<const uint8_t> bins(int feature) const;

  // Returns `values[row]` for each point, or an empty vector if `values` is empty.
  Eigen::VectorXf GatherValues(const std::vector<double>& values) const;

  // Returns the kernel values, with one row per point and one column per element of `other_rows`.
  Eigen::MatrixXf ComputeKernelMatrix(std::span<const int> other_rows,
                                      const KernelSettings& settings) const;

 private:
  const Matrix* x_;
  std::vector<int> rows_;
  std::vector<uint8_t> bins_;
};

// Returns KernelFeature::span for `feature`.
inline int GetFeatureSpan(const Matrix& x, int feature) {
  return x.is_ordered(feature) ? x.bin_count(feature) - 1 : 0;
}

// The prediction at x is intercept + slope * trend(x) + sum_i coefficients[i] * kernel(x, point i).
struct Posterior {
  float intercept = 0;
  float slope = 0;
  Eigen::VectorXf coefficients;
  float variance = 0;  // The signal variance.
};

// Returns the posterior for `targets`. `trend` is an optional regressor, such as an older model's
// estimate, and may be empty. Its slope is 0 unless it is statistically significant.
Posterior InferPosterior(const Covariance& covariance, const Eigen::VectorXf& targets,
                         const Eigen::VectorXf& trend);

// Returns the maximum a posteriori kernel settings, shared by all `regions`. `targets` and `trend`
// are indexed by matrix row; `trend` may be empty.
KernelSettings FitKernel(std::span<const PointSet> regions, const std::vector<double>& targets,
                         const std::vector<double>& trend);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_GAUSSIAN_PROCESS_GAUSSIAN_PROCESS_H_
