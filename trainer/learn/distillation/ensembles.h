// Tree ensembles used as teachers. Each fold's ensemble predicts every row of `x`, and the
// predictions of the last fit are the mean of the folds'.

#ifndef ESPALIER_TRAINER_LEARN_DISTILLATION_ENSEMBLES_H_
#define ESPALIER_TRAINER_LEARN_DISTILLATION_ENSEMBLES_H_

#include <cstdint>
#include <vector>

#include "trainer/learn/distillation/teacher.h"
#include "trainer/learn/tree/matrix.h"

namespace espalier {

// Returns the predictions of deep trees in which each node evaluates a random fraction of its
// splits (Geurts et al., "Extremely randomized trees", 2006).
Predictions PredictWithExtraTrees(const Matrix& x, const Folds& folds,
                                  const std::vector<double>& targets, uint64_t seed);

// Friedman's stochastic gradient boosting with squared error. Fits the residuals of `predictions`
// on `fitted_rows`, and adds the result to the prediction of every row.
void BoostPredictions(const Matrix& x, const std::vector<int>& fitted_rows,
                      const std::vector<double>& targets, uint64_t seed,
                      std::vector<float>& predictions);

// Returns the result of BoostPredictions for each fold, starting from predictions of 0.
Predictions PredictWithBoostedTrees(const Matrix& x, const Folds& folds,
                                    const std::vector<double>& targets, uint64_t seed);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_DISTILLATION_ENSEMBLES_H_
