// Builds the rules of an additive cost model, which compare tallies with the limits.

#ifndef ESPALIER_TRAINER_LEARN_COST_COST_RULES_H_
#define ESPALIER_TRAINER_LEARN_COST_COST_RULES_H_

#include <vector>

#include "model/model.h"
#include "model/objective.h"
#include "schema/estimator.pb.h"
#include "trainer/learn/cutoff.h"

namespace espalier {

// Approximate upper bound on the sum of a variance tally, reached when every option is changed.
inline constexpr double kMaxVarianceSum = 0x1p24;

// Returns the verdict on `clause` for an `estimate` whose interval has the half-width `margin`.
Verdict DecideByMargin(const Clause& clause, double estimate, double margin, const Cutoff& cutoff);

// Returns a graph that rejects the failure causes in `forecasts`, then applies DecideByMargin to
// all `clauses`, with each margin rounded up to one of a few steps. Each clause needs a
// TallyForecast.
Graph BuildCostRules(const std::vector<Clause>& clauses, const proto::Forecasts& forecasts,
                     const Cutoff& cutoff);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_COST_COST_RULES_H_
