// Fits blended estimators of metrics, with their prediction intervals.

#ifndef ESPALIER_TRAINER_LEARN_ESTIMATORS_ESTIMATORS_H_
#define ESPALIER_TRAINER_LEARN_ESTIMATORS_ESTIMATORS_H_

#include "trainer/learn/estimators/estimator_fit.h"

namespace espalier {

// Fits a blend of regressions for each metric of `request` to the runs that did not fail. There
// must be at least kMinRowsForInterval such runs.
EstimatorFit FitBlendEstimators(const EstimatorRequest& request);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_ESTIMATORS_ESTIMATORS_H_
