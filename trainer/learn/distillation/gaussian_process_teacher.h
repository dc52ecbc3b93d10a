// A Gaussian process teacher, which suits small samples and smooth metrics.

#ifndef ESPALIER_TRAINER_LEARN_DISTILLATION_GAUSSIAN_PROCESS_TEACHER_H_
#define ESPALIER_TRAINER_LEARN_DISTILLATION_GAUSSIAN_PROCESS_TEACHER_H_

#include <cstdint>
#include <vector>

#include "trainer/learn/distillation/teacher.h"
#include "trainer/learn/gaussian_process/gaussian_process.h"
#include "trainer/learn/tree/matrix.h"

namespace espalier {

struct ProcessTargets {
  const std::vector<double>& values;  // By matrix row.
  std::vector<double> trend = {};     // An optional regressor for `values`; may be empty.
  // Kernels that were already fitted to an affine function of `values`; may be empty.
  std::vector<const RegionKernel*> kernels = {};
};

// Returns each fit's prediction for every row of `x`. A large table is split into regions, each
// with a separate process. Each uses the element of `targets.kernels` with which it shares the most
// rows. If there is none, all share one kernel, which is fitted to the rows of all folds in the
// regions that are most balanced around the limit.
//
// If `variances` is not null, it receives the predictive variance of each row, conditional on the
// fit's other rows, up to a common factor.
Predictions PredictWithGaussianProcess(const Matrix& x, const Folds& folds,
                                       const ProcessTargets& targets, uint64_t seed,
                                       Predictions* variances = nullptr);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_DISTILLATION_GAUSSIAN_PROCESS_TEACHER_H_
