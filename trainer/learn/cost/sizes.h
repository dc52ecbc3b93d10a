// Regresses the size of a part on the options, over the builds that contain it.

#ifndef ESPALIER_TRAINER_LEARN_COST_SIZES_H_
#define ESPALIER_TRAINER_LEARN_COST_SIZES_H_

#include <vector>

#include "Eigen/Core"
#include "trainer/learn/cost/literals.h"

namespace espalier {

struct SizeFit {
  double intercept = 0;
  std::vector<std::pair<int, double>> by_literal = {};
  std::vector<std::pair<int, double>> by_total = {};
};

// Fits `sizes`, which has one element per build in `present`, by forward selection. A term is added
// while its log-likelihood gain exceeds its description length. The candidates are the enabling
// literals and the columns of `totals`, which is empty or has one row per element of `sizes`.
SizeFit FitSizes(const LiteralRows& literals, const Bits& present, const Eigen::VectorXd& sizes,
                 const Eigen::MatrixXd& totals);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_COST_SIZES_H_
