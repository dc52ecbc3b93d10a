// Tests the Gaussian process's kernel, covariance factorization and hyperparameter fit.

#include "trainer/learn/gaussian_process/gaussian_process.h"

#include "Eigen/Dense"
#include "doctest/doctest.h"
#include "hwy/targets.h"
#include "tests/support/property.h"

namespace espalier {
namespace {

// Returns a random matrix with five flags, one ordered feature and one unordered feature.
Matrix MakeRandomMatrix(Random& random, int row_count) {
  std::vector<Bits> flags(5, Bits(CountWords(row_count)));
  std::vector<BinnedColumn> binned = {{7, true, {}}, {4, false, {}}};
  for (int row = 0; row < row_count; ++row) {
    for (Bits& flag : flags) flag[row / 64] |= random.DrawBits() % 2 << row % 64;
    for (BinnedColumn& column : binned) column.bins.push_back(random.DrawIndex(column.bin_count));
  }
  return {row_count, std::move(flags), std::move(binned)};
}

KernelSettings MakeRandomSettings(Random& random) {
  KernelSettings settings = {Eigen::ArrayXf(7), Eigen::ArrayXf::Zero(7), 0.1F};
  for (float& weight : settings.weights) weight = static_cast<float>(random.DrawUniform());
  settings.square_weights[5] = 0.5;
  return settings;
}

TEST_CASE("the kernel matches its formula, and the covariance inverse matches Eigen's") {
  CheckProperty(30, [](Random& random, int size) {
    const int row_count = 1 + 2 * size;
    const Matrix x = MakeRandomMatrix(random, row_count);
    const KernelSettings settings = MakeRandomSettings(random);
    const Eigen::MatrixXd expected =
        Eigen::MatrixXd::NullaryExpr(row_count, row_count, [&](Eigen::Index i, Eigen::Index j) {
          double sum = 1;
          for (int f = 0; f < x.feature_count(); ++f) {
            const int bin_difference =
                std::abs(x.bin(static_cast<int>(i), f) - x.bin(static_cast<int>(j), f));
            const double distance = f == 5 ? bin_difference / 6.0 : std::min(bin_difference, 1);
            sum += (settings.weights[f] + settings.square_weights[f] * distance) * distance;
          }
          return 1 / sum;
        });
    const Eigen::MatrixXf kernel = PointSet(x, MakeIndexRange(row_count))
                                       .ComputeKernelMatrix(MakeIndexRange(row_count), settings);
    const Covariance covariance(kernel, Eigen::ArrayXf::Constant(row_count, settings.noise));
    const Eigen::MatrixXf inverse =
        (expected + settings.noise * Eigen::MatrixXd::Identity(row_count, row_count))
            .inverse()
            .cast<float>();
    return kernel.isApprox(expected.cast<float>()) &&
           covariance.ComputeInverse().isApprox(inverse, 1e-3F) &&
           covariance.ComputeInverseDiagonal().matrix().isApprox(inverse.diagonal(), 1e-3F) &&
           covariance.SolveSystem(kernel.col(0)).isApprox(inverse * kernel.col(0), 1e-2F) &&
           covariance.ComputeExplainedVariances(kernel).matrix().isApprox(
               (kernel * inverse * kernel).diagonal(), 1e-2F);
  });
}

TEST_CASE("fitted kernel weights are bit-identical on every instruction set") {
  Random random(0);
  const Matrix x = MakeRandomMatrix(random, 150);
  std::vector<double> targets;
  targets.reserve(x.row_count());
  for (int row = 0; row < x.row_count(); ++row)
    targets.push_back(x.bin(row, 0) * x.bin(row, 5) + random.DrawUniform());
  const auto fit_kernel = [&] {
    return FitKernel(std::array{PointSet(x, MakeIndexRange(x.row_count()))}, targets, {});
  };
  const KernelSettings expected = fit_kernel();
  CHECK(expected.weights[0] > 3 * expected.weights[1]);
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    CHECK((fit_kernel().weights == expected.weights).all());
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace espalier
