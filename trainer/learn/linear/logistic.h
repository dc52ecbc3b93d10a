// Logistic regression on a few features, with a ridge penalty centered on prior weights.

#ifndef ESPALIER_TRAINER_LEARN_LINEAR_LOGISTIC_H_
#define ESPALIER_TRAINER_LEARN_LINEAR_LOGISTIC_H_

#include <span>
#include <vector>

namespace espalier {

struct LogisticData {
  // Adds `row_count` observations with the features `row`, of which `positive_count` have the
  // label 1.
  void AddObservations(std::span<const double> row, double positive_count, double row_count) {
    features.insert(features.end(), row.begin(), row.end());
    counts.push_back({positive_count, row_count});
  }

  struct LabelCounts {
    double positive_count = 0;
    double row_count = 0;
  };
  std::vector<double> features;  // Row-major.
  std::vector<LabelCounts> counts;
};

struct LogisticPrior {
  std::vector<double> means;      // The prior mean of each feature's weight.
  double ridge_weight = 1;        // The precision of the prior.
  size_t non_negative_count = 0;  // The number of leading weights constrained to be >= 0.
};

// Returns the maximum a posteriori weights, computed by a damped Newton method.
std::vector<double> FitLogisticRegression(const LogisticData& data, const LogisticPrior& prior);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_LINEAR_LOGISTIC_H_
