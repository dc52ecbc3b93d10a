// Fits an additive cost estimator, whose interval widens with each option that differs from the
// base configuration. The interval is calibrated by cross-validation.

#ifndef ESPALIER_TRAINER_LEARN_COST_COST_ESTIMATOR_H_
#define ESPALIER_TRAINER_LEARN_COST_COST_ESTIMATOR_H_

#include <cstdint>

#include <string>
#include <vector>

#include "model/estimator.h"
#include "trainer/input/dataset.h"
#include "trainer/learn/estimators/estimator_fit.h"
#include "trainer/learn/linear/terms.h"

namespace espalier {

struct CostRequest {
  const Dataset& dataset;
  const TermColumns& terms;
  std::vector<int> rows;  // Rows of successful builds. The first is the base.

  size_t max_tests = 0;
  // True if each option was changed about once, so that a held-out row cannot be predicted.
  bool is_one_at_a_time = false;
  uint64_t seed = 0;
  const Prior* prior = nullptr;
};

struct CostEstimator {
  proto::Estimator estimator;
  HeldOutEstimates held_out;
};

// Fits `metric` from its parts if the dataset has them, and otherwise from its totals.
absl::StatusOr<CostEstimator> FitCostEstimator(const CostRequest& request,
                                               const std::string& metric);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_COST_COST_ESTIMATOR_H_
