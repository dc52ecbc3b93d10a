// The six strategies of Martin et al., "A comparison of performance specialization learning for
// configurable systems" (SPLC 2021): a single tree fitted to the labels, to the metric, or to the
// metric with a gap at the limit, each with or without feature selection.

#ifndef ESPALIER_TRAINER_LEARN_TREE_STRATEGIES_H_
#define ESPALIER_TRAINER_LEARN_TREE_STRATEGIES_H_

#include <vector>

#include "trainer/learn/candidate.h"
#include "trainer/learn/importance.h"
#include "trainer/learn/problem.h"

namespace espalier {

// Returns one cross-validated candidate per point of the hyperparameter grid, or a single candidate
// if `problem` has no folds. `problem` must outlive the candidates. `importances` may be empty if
// feature selection is not used.
std::vector<Candidate> BuildTreeCandidates(const Problem& problem,
                                           const Hyperparameters& hyperparameters,
                                           const Importances& importances, int max_leaves);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_TREE_STRATEGIES_H_
