// Fits the estimator of one metric: a blend of regressions, weighted by cross-validation.

#ifndef ESPALIER_TRAINER_LEARN_ESTIMATORS_ENSEMBLE_H_
#define ESPALIER_TRAINER_LEARN_ESTIMATORS_ENSEMBLE_H_

#include <vector>

#include "trainer/input/tables/outcomes.h"
#include "trainer/learn/estimators/regression.h"

namespace espalier {

// A 90% conformal interval requires at least 9 errors: a new error exceeds their maximum with
// probability 0.1.
inline constexpr int kMinRowsForInterval = 9;

// Returns the conformal prediction margin: the bound that a new error stays within with probability
// 0.9. `errors` must not be empty.
double ComputeConformalMargin(std::vector<double> errors);

struct FittedEstimator {
  proto::Estimator estimator;  // Its regressions are stored separately, in `regressions`.
  std::vector<FittedRegression> regressions = {};
  // The kernel of each process that was fitted to a whole region, even if the blend omits it.
  std::vector<RegionKernel> kernels = {};
};

// Fits an estimator to `rows`, which must be measured and in ascending order. Actively selected
// rows lie near a limit and have atypical errors, so they are excluded from the error statistics if
// enough other rows remain. `draws` identifies them, and may be empty.
FittedEstimator FitBlend(const MetricSample& sample, const std::vector<int>& rows,
                         const std::vector<Draw>& draws);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_ESTIMATORS_ENSEMBLE_H_
