// Stepwise multiple linear regression over columns and their products
// (Siegmund et al., "Performance-influence models", ESEC/FSE 2015).

#ifndef ESPALIER_TRAINER_STUDY_STEPWISE_H_
#define ESPALIER_TRAINER_STUDY_STEPWISE_H_

#include <vector>

namespace espalier {

using Columns = std::vector<std::vector<double>>;

struct Product {
  double coefficient = 0;
  std::vector<int> factors;  // Column indices in ascending order, possibly repeated.
};

// Fits `targets` on `rows` and returns the terms, of which the first is the intercept. Forward
// selection tries each column times each selected product; backward elimination then removes
// redundant products. Minimizes relative error if all targets are positive.
std::vector<Product> FitStepwiseRegression(const Columns& columns,
                                           const std::vector<double>& targets,
                                           const std::vector<int>& rows);

// Returns the sum of |target - prediction| / target over `rows`.
double SumRelativeErrors(const std::vector<Product>& formula, const Columns& columns,
                         const std::vector<double>& targets, const std::vector<int>& rows);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_STUDY_STEPWISE_H_
