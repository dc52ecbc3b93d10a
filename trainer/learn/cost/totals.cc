#include "trainer/learn/cost/totals.h"

#include <algorithm>
#include <cmath>

#include "Eigen/Cholesky"

namespace espalier {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Costs are not exactly additive, because options share and modify each other's code. An unmeasured
// interaction is assumed to have a standard deviation of this fraction of the cost.
constexpr double kInteraction = 0.03;
// The prior on costs is Student's t distribution. With this few degrees of freedom, costs may
// differ by a factor of 100.
constexpr double kDegreesOfFreedom = 2;
constexpr int kVariationalRounds = 12;

// Returns a matrix of rows by enabling literals: 1 if turned on relative to the base, -1 if turned
// off, and otherwise 0.
MatrixXd BuildChangeMatrix(const LiteralRows& literals) {
  return MatrixXd::NullaryExpr(
      literals.row_count(), std::ssize(literals.enabling()), [&](Eigen::Index row, Eigen::Index i) {
        const uint64_t* bits = literals[literals.enabling()[i]].data();
        return (TestBit(bits, row) ? 1.0 : 0.0) - (TestBit(bits, 0) ? 1.0 : 0.0);
      });
}

void AddEffects(const LiteralRows& literals, const VectorXd& effects, double at_base,
                Costs& costs) {
  for (int i = 0; i < effects.size(); ++i) costs.terms[{{literals.enabling()[i]}}] += effects[i];
  costs.terms[{}] += at_base - costs.ComputeSums(literals)[0];
}

// Returns the variance of the measurement noise. It is 0 for an integer-valued metric. Otherwise
// the smallest `differences` are assumed to be pure noise.
double EstimateNoise(const VectorXd& differences) {
  constexpr double kLowerQuartile = 0.45;  // Of the difference of two standard normals.
  if (differences.array().round().matrix() == differences) return 0;
  VectorXd sorted = differences.cwiseAbs();
  std::ranges::sort(sorted);
  return std::pow(sorted[1 + (sorted.size() - 2) / 4] / kLowerQuartile, 2);
}

}  // namespace

void FitResiduals(const LiteralRows& literals, const std::vector<double>& totals,
                  const std::vector<double>& prior_variances, Costs& costs) {
  // Regularization, which avoids overfitting residuals that no additive model explains.
  constexpr double kRidge = 0.1;
  const std::vector<double> sums = costs.ComputeSums(literals);
  const VectorXd residuals = VectorXd::NullaryExpr(literals.row_count(), [&](Eigen::Index row) {
    return totals[row] - sums[row] - (totals[0] - sums[0]);
  });
  const MatrixXd changes = BuildChangeMatrix(literals);
  const MatrixXd weighted =
      changes * Eigen::Map<const VectorXd>(prior_variances.data(), changes.cols()).asDiagonal();
  MatrixXd covariance = weighted * changes.transpose();
  covariance.diagonal() = (1 + kRidge) * covariance.diagonal().array() + 1e-9;
  AddEffects(literals, weighted.transpose() * covariance.ldlt().solve(residuals), totals[0], costs);
}

// Variational Bayes: the t prior is a normal prior whose variance is learned for each cost.
Costs FitCostsFromTotals(const LiteralRows& literals, const std::vector<double>& totals) {
  const MatrixXd changes = BuildChangeMatrix(literals);
  const VectorXd differences = VectorXd::NullaryExpr(
      literals.row_count(), [&](Eigen::Index row) { return totals[row] - totals[0]; });
  const double noise = EstimateNoise(differences);
  const double typical_variance =
      (differences.squaredNorm() + 1e-300) / std::max(1.0, changes.squaredNorm());
  const VectorXd net = changes.rowwise().sum();
  const double mean = net.dot(differences) / (net.squaredNorm() + 1);
  ArrayXd priors = ArrayXd::Constant(changes.cols(), typical_variance);
  ArrayXd effects = priors;
  ArrayXd variances = priors;
  for (int round = 0; round < kVariationalRounds; ++round) {
    const MatrixXd weighted = changes * priors.matrix().asDiagonal();
    // The noise of the base is common to all rows. Only rows with several changes have
    // interactions.
    MatrixXd covariance = (weighted * changes.transpose()).array() + noise;
    covariance.diagonal().array() += noise + 1e-10 * typical_variance +
                                     (changes.cwiseAbs().rowwise().sum().array() > 1)
                                         .select((kInteraction * differences.array()).square(), 0);
    const MatrixXd solved = covariance.ldlt().solve(weighted);
    effects = solved.transpose() * (differences - mean * net);
    variances = (priors - (solved.array() * weighted.array()).colwise().sum().transpose()).max(0);
    priors = (kDegreesOfFreedom * typical_variance / 2 + effects.square() + variances) /
             (kDegreesOfFreedom + 1);
  }
  effects += mean;
  Costs costs = {{}, {}, noise};
  AddEffects(literals, effects, totals[0], costs);
  for (int i = 0; i < effects.size(); ++i) {
    const size_t option = literals.option(literals.enabling()[i]);
    costs.variances.resize(std::max(costs.variances.size(), option + 1));
    costs.variances[option] += variances[i] + std::pow(kInteraction * effects[i], 2);
  }
  return costs;
}

}  // namespace espalier
