// Incrementally estimates the metrics of configurations that differ from one base configuration in
// a few options.

#ifndef ESPALIER_TRAINER_INFERENCE_ESTIMATES_NEIGHBOR_ESTIMATOR_H_
#define ESPALIER_TRAINER_INFERENCE_ESTIMATES_NEIGHBOR_ESTIMATOR_H_

#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "model/estimator.h"

namespace espalier {

// Caches each regressor's sums at `values` and re-evaluates only the terms that test a changed
// option. Not thread-safe. `estimators` must outlive it.
class NeighborEstimator {
 public:
  NeighborEstimator(const Estimators& estimators, std::vector<Value> values);

  // Returns the estimates for `values` with `changes` applied. Each option may appear at most once.
  Estimates EstimateNeighbor(std::span<const Level> changes);

 private:
  struct CachedSums {
    double weight = 0;
    double process = 0;
  };

  const Estimators& estimators_;
  std::vector<Value> values_;
  Estimators::Positions positions_;
  Estimates base_estimates_;
  std::vector<bool> is_on_axis_;  // Per option: whether it is an input of the Gaussian processes.
  absl::flat_hash_map<const Regressor*, CachedSums> cache_;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_ESTIMATES_NEIGHBOR_ESTIMATOR_H_
