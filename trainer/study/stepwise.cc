#include "trainer/study/stepwise.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

namespace espalier {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr Index kMaxProducts = 64;
// A candidate is linearly dependent on the selected products if less than this fraction of its
// squared norm is orthogonal to them.
constexpr double kMinOrthogonalFraction = 1e-8;
// A product must reduce the root mean square error, relative to the targets, by more than this.
constexpr double kMinRmseReduction = 2e-5;

// Forward selection by orthogonal least squares. The selected products have an orthonormal basis,
// and each candidate's dot product with the residual and orthogonal norm are updated incrementally,
// so scoring a candidate takes constant time. A BIC-style penalty stops the selection. Rows are
// weighted, and columns are scaled to a magnitude of at most 1.
class StepwiseRegression {
 public:
  StepwiseRegression(const Columns& columns, const std::vector<double>& targets,
                     const std::vector<int>& rows)
      : row_count_(std::ssize(rows)),
        regressors_(row_count_, std::ssize(columns)),
        targets_(row_count_),
        products_(row_count_, kMaxProducts),
        basis_(row_count_, kMaxProducts),
        dot_products_(regressors_.cols(), kMaxProducts),
        norms_(dot_products_.rows(), kMaxProducts),
        min_norms_(dot_products_.rows(), kMaxProducts) {
    const bool is_positive = std::ranges::all_of(rows, [&](int row) { return targets[row] > 0; });
    double max_magnitude = 1e-300;
    for (const int row : rows) max_magnitude = std::max(max_magnitude, std::abs(targets[row]));
    VectorXd weights(row_count_);
    for (Index i = 0; i < row_count_; ++i) {
      weights[i] = 1 / (is_positive ? targets[rows[i]] : max_magnitude);
      targets_[i] = targets[rows[i]] * weights[i];
      for (Index column = 0; column < regressors_.cols(); ++column)
        regressors_(i, column) = columns[column][rows[i]];
    }
    scales_ = regressors_.cwiseAbs().colwise().maxCoeff().cwiseMax(1e-300).cwiseInverse();
    regressors_ *= scales_.asDiagonal();
    squares_ = regressors_.cwiseAbs2();
    residual_ = targets_;
    coefficient_scale_ = 1 / weights.maxCoeff();
    AddProduct({}, weights * coefficient_scale_);
  }

  std::vector<Product> FitFormula() && {
    while (product_count() < std::min(kMaxProducts, row_count_ - 2) && AddBestProduct()) {
    }
    const auto [retained, coefficients] = EliminateProducts();
    std::vector<Product> formula;
    for (Index i = 0; i < std::ssize(retained); ++i) {
      Product& product = formula.emplace_back(
          Product{coefficients[i] * coefficient_scale_, factors_[retained[i]]});
      for (const int factor : product.factors) product.coefficient *= scales_[factor];
    }
    return formula;
  }

 private:
  Index product_count() const { return std::ssize(factors_); }

  // Backward elimination. Returns the indices of the retained products, and their coefficients.
  std::pair<std::vector<Index>, VectorXd> EliminateProducts() const {
    std::vector<Index> retained(product_count());
    std::ranges::iota(retained, Index{0});
    const MatrixXd gram =
        products_.leftCols(product_count()).transpose() * products_.leftCols(product_count());
    const VectorXd moments = products_.leftCols(product_count()).transpose() * targets_;
    VectorXd coefficients;
    for (double error = residual_.squaredNorm();;) {
      const auto count = std::ssize(retained);
      const MatrixXd inverse =
          MatrixXd(gram(retained, retained)).ldlt().solve(MatrixXd::Identity(count, count));
      coefficients = inverse * moments(retained);
      if (count == 1) break;
      Index least_significant = 0;
      const double error_increase = coefficients.cwiseAbs2()
                                        .cwiseQuotient(inverse.diagonal())
                                        .tail(count - 1)
                                        .minCoeff(&least_significant);
      if (IsSignificantImprovement(error + error_increase, error, count,
                                   factors_[retained[least_significant + 1]].size()))
        break;
      error += error_increase;
      retained.erase(retained.begin() + least_significant + 1);
    }
    return {std::move(retained), std::move(coefficients)};
  }

  // Returns the log-likelihood gain required of a product with `order` factors. Interactions have a
  // higher penalty, because they are selected from more candidates.
  double ComputePenalty(size_t order) const {
    return std::log(row_count_) + (order > 1 ? 2 * std::log(regressors_.cols()) : 0);
  }

  double ComputeGain(double error_before, double error_after, Index count) const {
    return static_cast<double>(row_count_ - count) *
           std::log(error_before / std::max(error_after, 1e-15 * error_before));
  }

  bool IsSignificantImprovement(double error_before, double error_after, Index count,
                                size_t order) const {
    return std::sqrt(error_before / row_count_) -
                   std::sqrt(std::max(0.0, error_after) / row_count_) >
               kMinRmseReduction &&
           ComputeGain(error_before, error_after, count) > ComputePenalty(order);
  }

  bool AddBestProduct() {
    const double error = residual_.squaredNorm();
    double best_net_gain = 0;
    std::optional<std::pair<Index, Index>> choice;
    for (Index parent = 0; parent < product_count(); ++parent) {
      double error_decrease = 0;
      Index column = 0;
      for (Index i = 0; i < regressors_.cols(); ++i) {
        // The tolerance breaks ties in favor of the first candidate, regardless of rounding.
        if (norms_(i, parent) <= min_norms_(i, parent) ||
            std::pow(dot_products_(i, parent), 2) <=
                error_decrease * norms_(i, parent) * (1 + 1e-7))
          continue;
        error_decrease = std::pow(dot_products_(i, parent), 2) / norms_(i, parent);
        column = i;
      }
      const size_t order = factors_[parent].size() + 1;
      const double net_gain =
          ComputeGain(error, error - error_decrease, product_count() + 1) - ComputePenalty(order);
      if (net_gain <= best_net_gain + 1e-6 ||
          !IsSignificantImprovement(error, error - error_decrease, product_count() + 1, order))
        continue;
      best_net_gain = net_gain;
      choice = {parent, column};
    }
    if (!choice) return false;
    std::vector<int> factors = factors_[choice->first];
    factors.push_back(static_cast<int>(choice->second));
    std::ranges::sort(factors);
    AddProduct(std::move(factors),
               products_.col(choice->first).cwiseProduct(regressors_.col(choice->second)));
    return true;
  }

  // Adds `product` to the basis by Gram-Schmidt, and updates the residual and the candidate
  // statistics.
  void AddProduct(std::vector<int> factors, const VectorXd& product) {
    const Index index = product_count();
    VectorXd direction = product;
    for (int pass = 0; pass < 2; ++pass)
      direction -= basis_.leftCols(index) * (basis_.leftCols(index).transpose() * direction);
    direction.normalize();
    const double step = direction.dot(residual_);
    residual_ -= step * direction;
    const MatrixXd projections =
        regressors_.transpose() * (direction.asDiagonal() * products_.leftCols(index));
    dot_products_.leftCols(index) -= step * projections;
    norms_.leftCols(index) -= projections.cwiseAbs2();
    products_.col(index) = product;
    basis_.col(index) = direction;
    factors_.push_back(std::move(factors));
    const VectorXd squared_norms = squares_.transpose() * product.cwiseAbs2();
    min_norms_.col(index) = kMinOrthogonalFraction * squared_norms;
    dot_products_.col(index) = regressors_.transpose() * product.cwiseProduct(residual_);
    norms_.col(index) =
        squared_norms -
        MatrixXd(regressors_.transpose() * (product.asDiagonal() * basis_.leftCols(index + 1)))
            .rowwise()
            .squaredNorm();
  }

  Index row_count_;
  MatrixXd regressors_;
  MatrixXd squares_;
  VectorXd scales_;
  double coefficient_scale_ = 1;
  VectorXd targets_;
  VectorXd residual_;
  std::vector<std::vector<int>> factors_;
  MatrixXd products_;
  MatrixXd basis_;
  // Entry (i, j) describes the candidate column i times product j: its dot product with the
  // residual, the squared norm of its component orthogonal to the basis, and the minimum for that
  // norm.
  MatrixXd dot_products_;
  MatrixXd norms_;
  MatrixXd min_norms_;
};

}  // namespace

std::vector<Product> FitStepwiseRegression(const Columns& columns,
                                           const std::vector<double>& targets,
                                           const std::vector<int>& rows) {
  return StepwiseRegression(columns, targets, rows).FitFormula();
}

double SumRelativeErrors(const std::vector<Product>& formula, const Columns& columns,
                         const std::vector<double>& targets, const std::vector<int>& rows) {
  double sum = 0;
  for (const int row : rows) {
    double error = -targets[row];
    for (const Product& product : formula) {
      double value = product.coefficient;
      for (const int factor : product.factors) value *= columns[factor][row];
      error += value;
    }
    sum += std::abs(error) / targets[row];
  }
  return sum;
}

}  // namespace espalier
