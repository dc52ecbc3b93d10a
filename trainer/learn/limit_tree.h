// Builds limit trees, which let a model answer for limits other than those it was trained for.
//
// A limit tree starts as a copy of a profile's rules. Its leaves are then split best-first until
// each metric is nearly constant within a leaf, and each leaf stores the location and scale of each
// metric. No split depends on a limit, so the verdicts at all limits are consistent.

#ifndef ESPALIER_TRAINER_LEARN_LIMIT_TREE_H_
#define ESPALIER_TRAINER_LEARN_LIMIT_TREE_H_

#include <cstdint>

#include "model/model.h"
#include "trainer/learn/training_data.h"

namespace espalier {

// Adds a limit tree to each profile of `model` that has none. If `model` has no budget, the tree
// covers all estimated metrics.
void AddLimitTrees(const TrainingData& data, uint64_t seed, Model& model);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_LIMIT_TREE_H_
