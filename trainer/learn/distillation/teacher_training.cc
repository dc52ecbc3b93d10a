#include "trainer/learn/distillation/teacher_training.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

#include "base/parallel.h"
#include "base/random.h"
#include "base/vectors.h"
#include "trainer/learn/distillation/ensembles.h"
#include "trainer/learn/distillation/gaussian_process_teacher.h"

namespace espalier {
namespace {

// With more rows, tree ensembles are as accurate as Gaussian processes and much faster.
constexpr size_t kMaxProcessTeacherRows = 20'000;
// The prior weight of a Gaussian process, which is more accurate than trees on few rows.
constexpr double kProcessPrior = 2;

// Returns, for each of `rows`, the fraction of `rows` between it and the limit, negated if it is
// unacceptable. This rank transform spreads out dense clusters of measurements.
std::vector<double> RankMargins(const std::vector<double>& margins, const std::vector<int>& rows) {
  std::vector<double> sorted = GatherElements(margins, rows);
  std::ranges::sort(sorted);
  const auto limit = std::ranges::lower_bound(sorted, 0.0);
  std::vector<double> ranks(margins.size());
  for (const int row : rows) {
    const auto [first, end] = std::equal_range(sorted.begin(), sorted.end(), margins[row]);
    ranks[row] =
        static_cast<double>((first - limit) + (end - limit)) / 2 / static_cast<double>(rows.size());
  }
  return ranks;
}

// Rescales an older model's `estimates` to [0, 1]. Takes their logarithms first, unless
// `is_linear_scale` is true or an estimate is not positive.
std::vector<double> NormalizeTrend(std::vector<double> estimates, bool is_linear_scale) {
  if (estimates.empty()) return estimates;
  if (!is_linear_scale && std::ranges::min(estimates) > 0) {
    for (double& estimate : estimates) estimate = std::log(estimate);
  }
  const auto [min_value, max_value] = std::ranges::minmax(estimates);
  for (double& estimate : estimates)
    estimate = max_value > min_value ? (estimate - min_value) / (max_value - min_value) : 0;
  return estimates;
}

// Returns the estimator's kernels for the metric to `power`. There are none for another scale, or
// if `data` lacks some of the estimator's features.
std::vector<const RegionKernel*> FindKernels(const Problem& problem, const EncodedData& data,
                                             std::optional<double> power) {
  std::vector<const RegionKernel*> kernels;
  if (problem.kernels == nullptr || data.features.size() != problem.data.features.size())
    return kernels;
  for (const RegionKernel& kernel : *problem.kernels) {
    if (kernel.power == power) kernels.push_back(&kernel);
  }
  return kernels;
}

}  // namespace

// Option costs may be additive, multiplicative, or relevant only near the limit. Each teacher is
// therefore fitted to a different transform of the margin, and BlendTeachers weights them.
std::vector<Teacher> TrainTeachers(const Problem& problem, const EncodedData& data,
                                   Predictions* variances) {
  const Folds& folds = problem.folds;
  const Targets& targets = problem.targets;
  const std::vector<double> ranks = RankMargins(targets.margins, folds.rows);
  std::vector<double> asinh_margins(ranks.size());
  std::vector<double> tanh_margins(ranks.size());
  std::vector<double> signed_labels(ranks.size());
  for (const int row : folds.rows) {
    asinh_margins[row] = std::asinh(6 * ranks[row] + 2 * targets.margins[row]);
    tanh_margins[row] = std::tanh(6 * ranks[row] + targets.margins[row]);
    signed_labels[row] = 2 * targets.labels[row] - 1;
  }
  const Matrix& x = data.matrix;
  const std::vector<double> prior =
      problem.estimate_prior ? problem.estimate_prior(data) : std::vector<double>();
  std::vector<Teacher> teachers = {{std::move(tanh_margins)}, {std::move(signed_labels)}};
  std::vector<std::function<Predictions(const std::vector<double>&, uint64_t)>> learners = {
      [&](const auto& values, uint64_t seed) {
        return PredictWithBoostedTrees(x, folds, values, seed);
      },
      [&](const auto& values, uint64_t seed) {
        return PredictWithExtraTrees(x, folds, values, seed);
      }};
  const auto add_process = [&](const std::vector<double>& scaled_margins,
                               std::optional<double> power) {
    teachers.push_back({scaled_margins, {}, kProcessPrior});
    learners.emplace_back([&, power](const auto& values, uint64_t seed) {
      return PredictWithGaussianProcess(
          x, folds, {values, NormalizeTrend(prior, power == 1), FindKernels(problem, data, power)},
          seed, power == 1 ? variances : nullptr);
    });
  };
  if (folds.rows.size() <= kMaxProcessTeacherRows) {
    add_process(targets.margins, 0);
    add_process(targets.linear_margins, 1);
    add_process(asinh_margins, std::nullopt);
  }
  RunParallelLoop(static_cast<int>(teachers.size()), [&](int i) {
    teachers[i].predictions = learners[i](teachers[i].targets, DeriveSeed(problem.seed, i));
  });
  return teachers;
}

}  // namespace espalier
