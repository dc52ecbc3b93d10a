// The Cholesky factorization of a Gaussian process's covariance matrix K.

#ifndef ESPALIER_TRAINER_LEARN_GAUSSIAN_PROCESS_COVARIANCE_H_
#define ESPALIER_TRAINER_LEARN_GAUSSIAN_PROCESS_COVARIANCE_H_

#include "Eigen/Core"

namespace espalier {

class Covariance {
 public:
  // Factorizes K = `kernel` + diag(`noise`). If rounding makes K singular, the noise is increased
  // until the factorization succeeds.
  Covariance(const Eigen::MatrixXf& kernel, Eigen::ArrayXf noise);

  // Returns K^-1 * `values`.
  Eigen::VectorXf SolveSystem(const Eigen::VectorXf& values) const;
  Eigen::MatrixXf ComputeInverse() const;
  Eigen::ArrayXf ComputeInverseDiagonal() const;
  // Returns k' K^-1 k for each column k of `columns`.
  Eigen::ArrayXf ComputeExplainedVariances(const Eigen::MatrixXf& columns) const;

 private:
  bool TryFactorize(const Eigen::MatrixXf& kernel, const Eigen::ArrayXf& noise);
  // The upper triangular matrix U such that K^-1 = U U'.
  auto inverse_factor() const { return stacked_.bottomRows(stacked_.cols()); }

  Eigen::Index size_;
  // The Cholesky factor stacked above U, each padded with an identity block.
  Eigen::MatrixXf stacked_;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_GAUSSIAN_PROCESS_COVARIANCE_H_
