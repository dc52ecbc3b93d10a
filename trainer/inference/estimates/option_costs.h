// Computes the cost of each option, averaged over a model's reference configurations.

#ifndef ESPALIER_TRAINER_INFERENCE_ESTIMATES_OPTION_COSTS_H_
#define ESPALIER_TRAINER_INFERENCE_ESTIMATES_OPTION_COSTS_H_

#include <string>
#include <vector>

#include "model/estimator.h"

namespace espalier {

struct OptionCost {
  std::string option;  // The option's name, or "one of a, b" for a choice.
  std::string from;
  std::string to;
  double cost = 0;
};

// Returns, for each metric, the options with a nonzero cost, by descending magnitude. If the model
// has a base configuration, each option changes alone, from its base value to the value whose
// estimate differs most. Otherwise a switch changes from off to on, and any other option from the
// value with the lowest estimate to the value with the highest.
std::vector<std::vector<OptionCost>> ComputeOptionCosts(const Model& model);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_ESTIMATES_OPTION_COSTS_H_
