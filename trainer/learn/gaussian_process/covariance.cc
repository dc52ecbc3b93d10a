#include "trainer/learn/gaussian_process/covariance.h"

#include <algorithm>
#include <cmath>

#include "trainer/learn/gaussian_process/matrix_product.h"

namespace espalier {

using Eigen::Index;
using Eigen::MatrixXf;

Covariance::Covariance(const MatrixXf& kernel, Eigen::ArrayXf noise) : size_(kernel.rows()) {
  while (!TryFactorize(kernel, noise)) noise *= 5;
}

// Blocked left-looking Cholesky factorization. The column operations that transform K into its
// factor L also transform an identity matrix stacked below K into U, the transposed inverse of L.
// The nonzero entries of each column are a contiguous range as long as a column of K. Returns false
// if a pivot is not positive.
bool Covariance::TryFactorize(const MatrixXf& kernel, const Eigen::ArrayXf& noise) {
  const Index size = PadToProductRows(size_);
  stacked_.setZero(2 * size, size);
  stacked_.diagonal().setOnes();
  stacked_.diagonal(-size).setOnes();
  stacked_.topLeftCorner(size_, size_) = kernel;
  stacked_.diagonal().head(size_).array() += noise;
  MatrixXf factors(size, kProductRows);
  for (Index first = 0; first < size; first += kProductRows) {
    auto rows = stacked_.middleRows(first, size + kProductRows);
    factors.topRows(first) = -rows.topLeftCorner(kProductRows, first).transpose();
    AddProduct(rows.leftCols(first), factors.topRows(first), rows.middleCols(first, kProductRows));
    for (Index i = 0; i < kProductRows; ++i) {
      factors.topLeftCorner(i, 1) = -rows.block(i, first, 1, i).transpose();
      AddProduct(rows.middleCols(first, i), factors.topLeftCorner(i, 1), rows.col(first + i));
      const float pivot = rows(i, first + i);
      if (!(pivot > 0)) return false;
      rows.col(first + i) *= 1 / std::sqrt(pivot);
    }
  }
  return true;
}

Eigen::VectorXf Covariance::SolveSystem(const Eigen::VectorXf& values) const {
  const auto upper = inverse_factor().topLeftCorner(size_, size_).triangularView<Eigen::Upper>();
  const Eigen::VectorXf whitened = upper.transpose() * values;
  return upper * whitened;
}

MatrixXf Covariance::ComputeInverse() const {
  const Index size = stacked_.cols();
  MatrixXf inverse = MatrixXf::Zero(size, size);
  for (Index first = 0; first < size; first += kProductRows) {
    const auto trailing_block = inverse_factor().topRightCorner(first + kProductRows, size - first);
    auto columns = inverse.block(0, first, first + kProductRows, kProductRows);
    AddProduct(trailing_block, trailing_block.bottomRows(kProductRows).transpose(), columns);
    inverse.block(first, 0, kProductRows, first) = columns.topRows(first).transpose();
  }
  return inverse.topLeftCorner(size_, size_);
}

Eigen::ArrayXf Covariance::ComputeInverseDiagonal() const {
  Eigen::ArrayXf diagonal = Eigen::ArrayXf::Zero(size_);
  for (Index i = 0; i < size_; ++i)
    diagonal.head(i + 1) += inverse_factor().col(i).head(i + 1).array().square();
  return diagonal;
}

Eigen::ArrayXf Covariance::ComputeExplainedVariances(const MatrixXf& columns) const {
  const Index padded = PadToProductRows(columns.cols());
  MatrixXf rows = MatrixXf::Zero(padded, size_);
  rows.topRows(columns.cols()) = columns.transpose();
  MatrixXf whitened = MatrixXf::Zero(padded, stacked_.cols());
  for (Index first = 0; first < size_; first += kProductRows) {
    const Index depth = std::min(size_, first + kProductRows);
    AddProduct(rows.leftCols(depth), inverse_factor().block(0, first, depth, kProductRows),
               whitened.middleCols(first, kProductRows));
  }
  return whitened.topRows(columns.cols()).rowwise().squaredNorm();
}

}  // namespace espalier
