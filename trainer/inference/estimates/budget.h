// Evaluates a profile's clauses against estimated metrics.

#ifndef ESPALIER_TRAINER_INFERENCE_ESTIMATES_BUDGET_H_
#define ESPALIER_TRAINER_INFERENCE_ESTIMATES_BUDGET_H_

#include <vector>

#include "model/estimator.h"
#include "model/objective.h"

namespace espalier {

// A clause, paired with the estimator of its metric.
struct EstimatedClause {
  // Returns the distance from the estimate to the limit; negative if the limit is violated.
  double ComputeHeadroom(const Estimates& estimates) const {
    return GetSign() * (clause.limit.value - estimates[metric]);
  }
  // Returns the headroom in half-widths of the interval, which is comparable across metrics.
  double ComputeClearance(const Estimates& estimates) const;
  // Returns true if the clause holds after the estimate is worsened by `half_widths` half-widths.
  bool IsMet(const Estimates& estimates, double half_widths = 0) const;
  // Returns 1 if lower values of the metric are better, and otherwise -1.
  double GetSign() const { return clause.prefers_low() ? 1 : -1; }

  Clause clause;
  int metric = 0;  // Index of the estimator.
  const proto::Estimator* estimator = nullptr;
};

// Returns the inequalities in `all_clauses` whose metric has an estimator.
std::vector<EstimatedClause> SelectEstimatedClauses(const std::vector<Clause>& all_clauses,
                                                    const Estimators& estimators);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_ESTIMATES_BUDGET_H_
