#include "trainer/inference/estimates/neighbor_estimator.h"
#include "model/estimator.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace espalier {

NeighborEstimator::NeighborEstimator(const Estimators& estimators, std::vector<Value> values)
    : estimators_(estimators),
      values_(std::move(values)),
      positions_(estimators.ComputePositions(MakeKeyLookup(values_))),
      base_estimates_(estimators.EstimateMetrics(MakeKeyLookup(values_))),
      is_on_axis_(values_.size()) {
  for (const proto::Axis& axis : estimators.stored().axes()) is_on_axis_[axis.option()] = true;
}

Estimates NeighborEstimator::EstimateNeighbor(std::span<const Level> changes) {
  const auto get_old_key = MakeKeyLookup(values_);
  const auto get_new_key = [&](int option) {
    const auto change = std::ranges::find(changes, option, &Level::option);
    return change == changes.end() ? values_[option].key : change->key;
  };
  const bool changes_axis =
      std::ranges::any_of(changes, [&](const Level& change) { return is_on_axis_[change.option]; });
  const Estimators::Positions new_positions =
      changes_axis ? estimators_.ComputePositions(get_new_key) : Estimators::Positions();
  Estimates estimates = estimators_.BlendRegressions(get_new_key, [&](const Regressor& regressor) {
    const auto [entry, is_new] = cache_.try_emplace(&regressor);
    if (is_new)
      entry->second = {regressor.SumWeights(get_old_key),
                       regressor.EvaluateGaussianProcess(positions_)};
    return regressor.CombineComponents(
        entry->second.weight + regressor.SumWeights(get_new_key, changes) -
            regressor.SumWeights(get_old_key, changes),
        changes_axis ? regressor.EvaluateGaussianProcess(new_positions) : entry->second.process);
  });
  for (int metric = 0; metric < estimators_.size(); ++metric) {
    double variance = base_estimates_.margins[metric] * base_estimates_.margins[metric];
    for (const auto& [option, key] : changes) {
      if (const proto::OptionVariance* option_variance =
              FindOptionVariance(estimators_[metric], option))
        variance +=
            (key != option_variance->base_key() ? option_variance->variance() : 0) -
            (get_old_key(option) != option_variance->base_key() ? option_variance->variance() : 0);
    }
    estimates.margins[metric] = std::sqrt(std::max(0.0, variance));
  }
  return estimates;
}

}  // namespace espalier
