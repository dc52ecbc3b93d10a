#include "trainer/learn/distillation/teacher.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/parallel.h"
#include "base/vectors.h"
#include "trainer/learn/cutoff.h"
#include "trainer/learn/linear/logistic.h"

namespace espalier {
namespace {

// An error's weight decays exponentially with its rank by distance from the limit. The decay length
// is kDecayRowCount plus kDecayRowFraction of the held-out rows.
constexpr double kDecayRowCount = 6;
constexpr double kDecayRowFraction = 0.04;
// The logit per mean error of distance from the limit, and the asymptotic maximum logit.
constexpr float kLogitPerError = 1.4F;
constexpr float kMaxTeacherLogit = 9;
// The prior counts as much as a few dozen rows near the limit. A larger value makes a blend
// underconfident, and a product of several blends much more so.
constexpr double kRidgeWeight = 8;
// Above this quantile of the measured rows' variances, confidence falls with the square of the
// variance. Of the values that make biased samples safe, this one loses the fewest accepts on
// uniform samples.
constexpr double kVarianceQuantile = 0.8;

// Returns the mean absolute held-out error of `teacher`, weighted toward predictions near the
// limit.
double EstimateErrorNearLimit(const Folds& folds, const Teacher& teacher) {
  std::vector<std::pair<double, double>> by_distance;
  double target_magnitude = 0;
  for (int fold = 0; fold < folds.size(); ++fold) {
    for (const int row : folds.splits[fold].held_out) {
      const double predicted = teacher.predictions[fold][row];
      by_distance.emplace_back(std::abs(predicted), std::abs(predicted - teacher.targets[row]));
      target_magnitude += std::abs(teacher.targets[row]);
    }
  }
  std::ranges::sort(by_distance);
  const double decay_length =
      kDecayRowCount + kDecayRowFraction * static_cast<double>(by_distance.size());
  double error_sum = 0;
  double weight_sum = 0;
  for (size_t i = 0; i < by_distance.size(); ++i) {
    const double weight = std::exp(-static_cast<double>(i) / decay_length);
    error_sum += weight * by_distance[i].second;
    weight_sum += weight;
  }
  return std::max(error_sum / weight_sum,
                  1e-3 * target_magnitude / static_cast<double>(by_distance.size()) + 1e-30);
}

// Converts `distance`, in mean errors from the limit, to a logit. The logit saturates because
// errors are heavy-tailed.
float ConvertDistanceToLogit(float distance) {
  const float logit = kLogitPerError * distance;
  return logit / (1 + std::abs(logit) / kMaxTeacherLogit);
}

// Returns the factor on each row's distance from the limit: 1, or less if its variance exceeds the
// kVarianceQuantile quantile over `rows`.
std::vector<float> ComputeConfidences(const std::vector<float>& variances,
                                      const std::vector<int>& rows) {
  std::vector<float> measured = GatherElements(variances, rows);
  const auto reference_variance =
      measured.begin() +
      static_cast<ptrdiff_t>(kVarianceQuantile * static_cast<double>(rows.size()));
  std::ranges::nth_element(measured, reference_variance);
  return MapElements(variances, [reference = *reference_variance](float variance) {
    return variance > reference ? (reference / variance) * (reference / variance) : 1;
  });
}

}  // namespace

void AverageFolds(Predictions& predictions) {
  std::vector<float>& mean = predictions.back();
  mean.assign(predictions[0].size(), 0);
  const auto fold_count = static_cast<float>(predictions.size() - 1);
  for (size_t fold = 0; fold + 1 < predictions.size(); ++fold) {
    for (size_t row = 0; row < mean.size(); ++row) mean[row] += predictions[fold][row] / fold_count;
  }
}

Predictions BlendTeachers(const Folds& folds, const std::vector<Teacher>& teachers,
                          const Predictions& variances) {
  std::vector<float> scales;
  LogisticPrior prior = {
      .means = {}, .ridge_weight = kRidgeWeight, .non_negative_count = teachers.size()};
  double total = 0;
  for (const Teacher& teacher : teachers) total += teacher.prior_weight;
  for (const Teacher& teacher : teachers) {
    scales.push_back(static_cast<float>(1 / EstimateErrorNearLimit(folds, teacher)));
    prior.means.push_back(teacher.prior_weight / total);
  }
  prior.means.push_back(0);  // The intercept.
  LogisticData data;
  std::vector<double> logits(prior.means.size(), 1);
  for (int fold = 0; fold < folds.size(); ++fold) {
    for (const int row : folds.splits[fold].held_out) {
      for (size_t t = 0; t < teachers.size(); ++t)
        logits[t] = ConvertDistanceToLogit(teachers[t].predictions[fold][row] * scales[t]);
      data.AddObservations(logits, teachers[0].targets[row] > 0 ? 1 : 0, 1);
    }
  }
  const std::vector<double> weights = FitLogisticRegression(data, prior);

  Predictions blend(folds.size() + 1);
  RunParallelLoop(folds.size() + 1, [&](int fit) {
    const std::vector<float> confidences =
        variances.empty() ? std::vector<float>()
                          : ComputeConfidences(variances[fit], folds.training_rows(fit));
    const auto compute_logit = [&](size_t row, float confidence) {
      float logit = static_cast<float>(weights.back()) * confidence;
      for (size_t t = 0; t < teachers.size(); ++t)
        logit += static_cast<float>(weights[t]) *
                 ConvertDistanceToLogit(teachers[t].predictions[fit][row] * scales[t] * confidence);
      return logit;
    };
    blend[fit].resize(teachers[0].predictions[fit].size());
    for (size_t row = 0; row < blend[fit].size(); ++row) {
      float logit = compute_logit(row, 1);
      if (logit > 0 && !confidences.empty())
        logit = std::clamp(compute_logit(row, confidences[row]), 0.0F, logit);
      blend[fit][row] = 1 / (1 + std::exp(-logit));
    }
  });
  return blend;
}

Predictions CombineFactors(const Folds& folds, const std::vector<double>& labels,
                           std::vector<Predictions> factors) {
  if (factors.size() == 1) return std::move(factors[0]);
  const auto compute_logits = [&](int fit, size_t row) {
    double product = 1;
    double min_probability = 1;
    for (const Predictions& factor : factors) {
      product *= factor[fit][row];
      min_probability = std::min<double>(min_probability, factor[fit][row]);
    }
    return std::array{ComputeLogit(product), ComputeLogit(min_probability), 1.0};
  };
  LogisticData data;
  for (int fold = 0; fold < folds.size(); ++fold) {
    for (const int row : folds.splits[fold].held_out)
      data.AddObservations(compute_logits(fold, row), labels[row], 1);
  }
  const std::vector<double> weights = FitLogisticRegression(
      data, {.means = {0.5, 0.5, 0}, .ridge_weight = kRidgeWeight, .non_negative_count = 2});
  Predictions combined(folds.size() + 1, std::vector<float>(factors[0][0].size()));
  RunParallelLoop(folds.size() + 1, [&](int fit) {
    for (size_t row = 0; row < combined[fit].size(); ++row) {
      const std::array logits = compute_logits(fit, row);
      combined[fit][row] = static_cast<float>(
          ComputeSigmoid(std::inner_product(logits.begin(), logits.end(), weights.begin(), 0.0)));
    }
  });
  return combined;
}

}  // namespace espalier
