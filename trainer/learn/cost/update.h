// Updates the costs of a prior model from the parts of a few new builds.
//
// A different compiler or version changes the sizes of parts, but rarely their dependencies. Each
// part therefore keeps its formulas, and only its amounts are refitted. New parts get new formulas.

#ifndef ESPALIER_TRAINER_LEARN_COST_UPDATE_H_
#define ESPALIER_TRAINER_LEARN_COST_UPDATE_H_

#include "trainer/learn/cost/part_costs.h"
#include "trainer/learn/cost/prior_costs.h"

namespace espalier {

// Returns the costs of `prior`, refitted to `sample`.
Costs UpdateCosts(const LiteralRows& literals, const PartsSample& sample, const PriorCosts& prior);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_COST_UPDATE_H_
