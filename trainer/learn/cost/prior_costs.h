// Serializes per-part costs, and translates those of a prior model to the literals of a new
// dataset.

#ifndef ESPALIER_TRAINER_LEARN_COST_PRIOR_COSTS_H_
#define ESPALIER_TRAINER_LEARN_COST_PRIOR_COSTS_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "trainer/input/dataset.h"
#include "trainer/learn/cost/literals.h"
#include "trainer/learn/estimators/prior.h"

namespace espalier {

struct PriorCosts {
  proto::PartCosts stored;
  // The translation of each formula in `stored`, or nullopt if it holds in no row of the new
  // dataset.
  std::vector<std::optional<LiteralFormula>> formulas;
};

// Returns the per-part costs of `metric` in `prior`. `literals` must cover every row of `dataset`.
absl::StatusOr<PriorCosts> ReadPriorCosts(const Prior& prior, const std::string& metric,
                                          const Dataset& dataset, const LiteralRows& literals);

// Returns `costs` as a serialized proto::PartCosts.
std::string SerializePartCosts(Costs costs, const TermColumns& terms);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_COST_PRIOR_COSTS_H_
