// Fits cost estimators, which add up the costs of the options that differ from one measured
// configuration: the base.

#ifndef ESPALIER_TRAINER_LEARN_COST_COST_FIT_H_
#define ESPALIER_TRAINER_LEARN_COST_COST_FIT_H_

#include "absl/status/statusor.h"
#include "trainer/learn/estimators/estimator_fit.h"

namespace espalier {

// Returns true if `dataset` has parts, or if its rows differ from one base in only a few options
// and `options` permits cost estimators.
bool ShouldFitCosts(const Dataset& dataset, const TrainOptions& options);

// Selects the base and the rows that costs can be learned from, and fits a cost estimator for each
// metric of `request`.
absl::StatusOr<EstimatorFit> FitCostEstimators(const EstimatorRequest& request);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_COST_COST_FIT_H_
