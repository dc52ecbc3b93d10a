// Cost-complexity pruning of a tree, subject to a maximum leaf count.

#ifndef ESPALIER_TRAINER_LEARN_TREE_PRUNING_H_
#define ESPALIER_TRAINER_LEARN_TREE_PRUNING_H_

#include <vector>

#include "trainer/learn/cutoff.h"
#include "trainer/learn/tree/tree.h"

namespace espalier {

// Returns the pruning of `tree` with at most `max_leaves` leaves that minimizes the sum over its
// leaves of `losses[node]` + `leaf_penalty`.
Tree PruneTree(const Tree& tree, const std::vector<double>& losses, int max_leaves,
               double leaf_penalty = 0);

// Returns the expected cost of each node's verdict over its rows. Node values must be
// probabilities.
std::vector<double> ComputeVerdictLosses(const Tree& tree, const Cutoff& cutoff);

// Returns each node's squared error, normalized and without the term that all prunings share.
std::vector<double> ComputeSquaredLosses(const Tree& tree);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_TREE_PRUNING_H_
