// The predictions of a teacher, and the stacking of several teachers into one probability.

#ifndef ESPALIER_TRAINER_LEARN_DISTILLATION_TEACHER_H_
#define ESPALIER_TRAINER_LEARN_DISTILLATION_TEACHER_H_

#include <vector>

#include "trainer/learn/folds.h"

namespace espalier {

// Indexed by fit (each fold, then the fit to all rows), then by matrix row.
using Predictions = std::vector<std::vector<float>>;

struct Teacher {
  // The regression target of each measured row; positive if the row is acceptable.
  std::vector<double> targets;
  Predictions predictions = {};
  // The teacher's relative weight before held-out rows are taken into account.
  double prior_weight = 1;
};

// Sets the last fit's predictions to the mean of the folds' predictions.
void AverageFolds(Predictions& predictions);

// Returns the probability that each row is acceptable. Each teacher's predictions are divided by
// its held-out error near the limit, and weighted by a logistic regression on the held-out rows.
//
// Held-out errors underestimate the error for rows that are far from the measured ones. If a
// Gaussian process's `variances` are supplied, the errors are assumed to grow with them. This can
// lower a probability to 0.5, but not below.
Predictions BlendTeachers(const Folds& folds, const std::vector<Teacher>& teachers,
                          const Predictions& variances = {});

// Returns the probability that a row passes all `factors`. It is the product of their probabilities
// if they are independent, and the minimum if they are perfectly correlated, as with one metric on
// several workloads. A logistic regression on the held-out `labels` interpolates between the two.
Predictions CombineFactors(const Folds& folds, const std::vector<double>& labels,
                           std::vector<Predictions> factors);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_DISTILLATION_TEACHER_H_
