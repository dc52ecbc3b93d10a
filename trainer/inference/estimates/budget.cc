#include "trainer/inference/estimates/budget.h"

#include <algorithm>
#include <cmath>

namespace espalier {

double EstimatedClause::ComputeClearance(const Estimates& estimates) const {
  const double limit = clause.limit.value;
  // The margin of an exact estimator is 0. A small positive minimum avoids a division by zero and
  // gives any violation a large magnitude.
  if (estimator->is_relative() && limit > 0)
    return GetSign() * std::log(limit / std::max(estimates[metric], 1e-9 * limit)) /
           std::max(estimates.margins[metric], 1e-6);
  return ComputeHeadroom(estimates) /
         std::max(estimates.margins[metric], 1e-6 * std::abs(limit) + 1e-30);
}

bool EstimatedClause::IsMet(const Estimates& estimates, double half_widths) const {
  const double error = GetSign() * half_widths * estimates.margins[metric];
  return clause.IsMetBy(estimator->is_relative() ? estimates[metric] * std::exp(error)
                                                 : estimates[metric] + error);
}

std::vector<EstimatedClause> SelectEstimatedClauses(const std::vector<Clause>& all_clauses,
                                                    const Estimators& estimators) {
  std::vector<EstimatedClause> clauses;
  for (const Clause& clause : all_clauses) {
    const int metric = estimators.FindMetric(clause.metric);
    if (metric >= 0 && clause.comparison != Comparison::kEqual)
      clauses.push_back({clause, metric, &estimators[metric]});
  }
  return clauses;
}

}  // namespace espalier
