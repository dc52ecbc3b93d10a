// Ranks options by their permutation importance in a random forest.

#ifndef ESPALIER_TRAINER_LEARN_IMPORTANCE_H_
#define ESPALIER_TRAINER_LEARN_IMPORTANCE_H_

#include <cstdint>
#include <vector>

#include "trainer/learn/problem.h"

namespace espalier {

// Indexed by fit (each fold of `problem.folds`, then all rows) and by option: the increase in a
// forest's out-of-bag squared error when the option's values are permuted. A fold's forest does not
// use the fold's held-out rows.
using Importances = std::vector<std::vector<double>>;
Importances ComputeImportances(const Problem& problem, size_t option_count);

// Returns the indices, ascending, of the features of the `option_count` most important options.
// Options without features are not counted.
std::vector<int> SelectTopFeatures(const std::vector<Feature>& features,
                                   const std::vector<double>& importances, int option_count);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_IMPORTANCE_H_
