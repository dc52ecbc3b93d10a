// Probability calibration, and the cutoffs that map a probability to a verdict.

#ifndef ESPALIER_TRAINER_LEARN_CUTOFF_H_
#define ESPALIER_TRAINER_LEARN_CUTOFF_H_

#include <algorithm>
#include <cmath>

#include "espalier/value.h"

namespace espalier {

struct Cutoff {
  static Cutoff FromProbability(double probability) { return {probability, probability}; }

  Verdict GetVerdict(double probability) const {
    if (probability >= accept_from) return Verdict::kAccept;
    return probability < reject_below ? Verdict::kReject : Verdict::kUnknown;
  }

  // Returns the expected cost of the verdict for `probability`, under the misclassification costs
  // for which these cutoffs are optimal. At cutoff c, a false accept costs c, and a false reject
  // costs 1 - c.
  double ComputeExpectedCost(double probability) const {
    const auto compute_cost = [&](double cutoff) {
      return std::min(probability * (1 - cutoff), (1 - probability) * cutoff);
    };
    return compute_cost(reject_below) + compute_cost(accept_from);
  }

  double reject_below = 0.5;
  double accept_from = 0.8;
};

// Returns log(p / (1 - p)), where p is `probability` clamped away from 0 and 1.
inline double ComputeLogit(double probability) {
  constexpr double kEpsilon = 1e-6;
  const double p = std::clamp(probability, kEpsilon, 1 - kEpsilon);
  return std::log(p / (1 - p));
}

inline double ComputeSigmoid(double logit) { return 1 / (1 + std::exp(-logit)); }

// Returns `probability` with the two classes reweighted so that `cutoff` maps to 0.5.
inline double ReweightProbability(double probability, double cutoff) {
  return probability * (1 - cutoff) / (probability * (1 - cutoff) + (1 - probability) * cutoff);
}

// Platt scaling of raw probabilities. With `slope` 0 and `base_rate_weight` 1, the raw probability
// is ignored and the result is `base_rate`, the fraction of acceptable rows. Unlike a free
// intercept, `base_rate_weight` remains valid when the limit changes.
struct Calibration {
  double CalibrateLogit(double raw_logit, double base_rate) const {
    return ComputeSigmoid(slope * raw_logit + base_rate_weight * ComputeLogit(base_rate));
  }

  double slope = 1;
  double base_rate_weight = 0;
};

// The prior calibration of a tree. It keeps a pure leaf of two rows, whose parent has balanced
// classes, below the default cutoff.
inline constexpr Calibration kTreeCalibration = {.slope = 0.7};

// For a leaf whose configurations were all measured: its majority class has probability near 1.
inline constexpr Calibration kMeasuredCalibration = {.slope = 1000};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_CUTOFF_H_
