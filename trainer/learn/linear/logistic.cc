#include "trainer/learn/linear/logistic.h"

#include <algorithm>
#include <cmath>

#include "trainer/learn/cutoff.h"

namespace espalier {
namespace {

// Newton's method converges in far fewer steps, unless the classes are linearly separable.
constexpr int kMaxNewtonSteps = 25;
// The convergence threshold. A shorter step changes no probability by a percentage point.
constexpr double kMinStepLength = 0.005;
// Steps are clipped to this length, because a full step overshoots far from the optimum.
constexpr double kMaxStepLength = 1;
// Each Newton step is solved by coordinate ascent. With few weights, this many sweeps give several
// significant digits.
constexpr int kLogisticSweeps = 60;

// Returns the maximum of the quadratic approximation of the log posterior around `weights`.
std::vector<double> ComputeNewtonStep(const LogisticData& data, const LogisticPrior& prior,
                                      std::vector<double> weights) {
  const size_t weight_count = weights.size();
  std::vector<double> gradient(weight_count);
  std::vector<double> hessian(weight_count * weight_count);
  const double* x = data.features.data();
  for (const auto [positive_count, row_count] : data.counts) {
    double logit = 0;
    for (size_t t = 0; t < weight_count; ++t) logit += weights[t] * x[t];
    const double p = ComputeSigmoid(logit);
    const double residual = positive_count - row_count * p;
    // The lower bound keeps the curvature from vanishing for a confidently misclassified row.
    const double curvature = std::max(row_count * p * (1 - p), std::abs(residual) / 8);
    for (size_t t = 0; t < weight_count; ++t) {
      gradient[t] += residual * x[t];
      for (size_t u = 0; u < weight_count; ++u)
        hessian[t * weight_count + u] += curvature * x[t] * x[u];
    }
    x += weight_count;
  }
  for (int sweep = 0; sweep < kLogisticSweeps; ++sweep) {
    for (size_t t = 0; t < weight_count; ++t) {
      double change = (gradient[t] + prior.ridge_weight * (prior.means[t] - weights[t])) /
                      (hessian[t * weight_count + t] + prior.ridge_weight);
      if (t < prior.non_negative_count) change = std::max(change, -weights[t]);
      weights[t] += change;
      for (size_t u = 0; u < weight_count; ++u)
        gradient[u] -= hessian[t * weight_count + u] * change;
    }
  }
  return weights;
}

}  // namespace

std::vector<double> FitLogisticRegression(const LogisticData& data, const LogisticPrior& prior) {
  std::vector<double> weights = prior.means;
  for (int step = 0; step < kMaxNewtonSteps; ++step) {
    const std::vector<double> next = ComputeNewtonStep(data, prior, weights);
    double length = 0;
    for (size_t t = 0; t < next.size(); ++t) length = std::hypot(length, next[t] - weights[t]);
    for (size_t t = 0; t < next.size(); ++t)
      weights[t] =
          std::lerp(weights[t], next[t], kMaxStepLength / std::max(length, kMaxStepLength));
    if (length < kMinStepLength) break;
  }
  return weights;
}

}  // namespace espalier
