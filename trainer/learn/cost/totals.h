// Learns the costs of options from the totals of a metric, by Bayesian linear regression.

#ifndef ESPALIER_TRAINER_LEARN_COST_TOTALS_H_
#define ESPALIER_TRAINER_LEARN_COST_TOTALS_H_

#include <vector>

#include "trainer/learn/cost/literals.h"

namespace espalier {

// In both functions, row 0 of `literals` is the base.

// Adds a cost per enabling literal to `costs`, fitted to the residuals of `totals`. An
// underdetermined residual is divided in proportion to `prior_variances`, one per enabling literal.
void FitResiduals(const LiteralRows& literals, const std::vector<double>& totals,
                  const std::vector<double>& prior_variances, Costs& costs);

// Returns the posterior means and variances of the costs under a heavy-tailed prior. An option that
// was only changed together with others keeps a high variance.
Costs FitCostsFromTotals(const LiteralRows& literals, const std::vector<double>& totals);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_COST_TOTALS_H_
