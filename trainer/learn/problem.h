// The learning problem of one profile: its data, targets and folds.

#ifndef ESPALIER_TRAINER_LEARN_PROBLEM_H_
#define ESPALIER_TRAINER_LEARN_PROBLEM_H_

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "model/objective.h"
#include "trainer/input/tables/outcomes.h"
#include "trainer/learn/cutoff.h"
#include "trainer/learn/folds.h"
#include "trainer/learn/tree/encoding.h"

namespace espalier {

struct RegionKernel;

// Learning targets. Each vector is indexed by dataset row.
struct Targets {
  std::vector<double> labels;  // 1 if acceptable, else 0.
  // Signed distance to the nearest limit, in standard deviations of the metric's logarithm (or
  // asinh, if the metric is not positive). Positive if the row is acceptable.
  std::vector<double> margins = {};
  std::vector<double> linear_margins = {};  // Like `margins`, on a linear scale.
  // With one clause, the metric, with failed runs imputed as worse than all others. Otherwise the
  // negated margin.
  std::vector<double> metric = {};
  std::vector<Draw> draws = {};
  bool prefers_low = true;  // True if lower values of `metric` are better.
};

// Returns the targets for `clauses`. `with_margins` = false skips the margins of a single clause,
// which require a sort and which a fixed tree does not use.
Targets MakeTargets(const Outcomes& outcomes, const std::vector<Clause>& clauses,
                    bool with_margins = true);

// Returns the estimated fraction of acceptable configurations, from the uniformly sampled `rows`.
double ComputeBaseRate(const Targets& targets, const std::vector<int>& rows);

struct Problem {
  const Matrix& x() const { return data.matrix; }

  const std::vector<Option>& options;
  const std::vector<std::vector<int>>& choices;
  const EncodedData& data;
  const std::vector<OptionValues>& unmeasured;  // As in Dataset.
  Targets targets;
  // The measured metric, NaN where the run failed. Null for a conjunction.
  const std::vector<double>* measurements = nullptr;
  // The metric's name; empty for a conjunction or an equality clause.
  std::string metric_name = {};
  Folds folds = {};
  std::vector<uint8_t> is_singleton = {};  // From FindSingletonRows; empty without folds.
  double base_rate = 0;                    // From ComputeBaseRate.
  Cutoff cutoff = {};
  uint64_t seed = 0;
  // Returns a prior model's estimate of the metric for each row of the data or a pool. May be null.
  std::function<std::vector<double>(const EncodedData&)> estimate_prior = {};
  // The kernels of the metric's estimator, which the teachers reuse. May be null.
  const std::vector<RegionKernel>* kernels = nullptr;
  // Returns whether the estimates violate a limit, for each row of the data or a pool. May be null.
  std::function<std::vector<uint8_t>(const EncodedData&)> find_violations = {};
  // Subproblems that the teachers learn separately: each clause on the successful runs, and whether
  // a run fails. Empty if the problem is not decomposed.
  std::vector<Problem> factors = {};
};

// Returns `problem.factors`, or `problem` itself if it has none.
std::span<const Problem> GetFactors(const Problem& problem);

// Sets `measurements`, `metric_name` and `factors` of `problem`, whose `folds` must be set.
void SetClauses(const Outcomes& outcomes, const std::vector<Clause>& clauses, Problem& problem);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_PROBLEM_H_
