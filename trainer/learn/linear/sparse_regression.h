// Sparse linear regression on binary columns.

#ifndef ESPALIER_TRAINER_LEARN_LINEAR_SPARSE_REGRESSION_H_
#define ESPALIER_TRAINER_LEARN_LINEAR_SPARSE_REGRESSION_H_

#include <vector>

#include "trainer/learn/tree/matrix.h"

namespace espalier {

struct SparseFit {
  struct Effect {
    int column = 0;
    double coefficient = 0;
  };

  double intercept = 0;
  std::vector<Effect> effects = {};  // In ascending order of column.
};

// Fits `targets[row]` over `rows`, which must be in ascending order, with at most `max_effects`
// effects. The prior on each effect is a mixture of zero and normal distributions. The mixture
// weights and the noise variance are estimated too, so there is no penalty to tune (Kim et al., "A
// flexible empirical Bayes approach to multiple linear regression", 2024). Time is proportional to
// the number of 64-row blocks that contain any of `rows`.
SparseFit FitSparseRegression(const std::vector<const Bits*>& columns, const std::vector<int>& rows,
                              const std::vector<double>& targets, int max_effects);

// Returns the tally unit that maps the largest effect of `fit` to kMaxWeight, or 1 if all effects
// are 0.
double ComputeTallyUnit(const SparseFit& fit);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_LINEAR_SPARSE_REGRESSION_H_
