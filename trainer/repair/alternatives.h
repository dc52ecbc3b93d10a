// Searches for alternative sets of changes that meet a budget, guided by the estimates.

#ifndef ESPALIER_TRAINER_REPAIR_ALTERNATIVES_H_
#define ESPALIER_TRAINER_REPAIR_ALTERNATIVES_H_

#include <optional>
#include <vector>

#include "trainer/inference/estimates/budget.h"
#include "trainer/inference/space_binding.h"

namespace espalier {

struct AlternativeRequest {
  const SpaceBinding& binding;
  const std::vector<int>& input;  // As for FindNearestPoint.
  const Literals& required;
  const std::optional<Point>& nearest;  // The nearest point that the rules accept.
  int count = 1;
  bool has_space = false;  // True if the user supplied a space that defines validity.
};

struct Alternatives {
  // By ascending saving. The changed options of a point never include all those of a better-ranked
  // one.
  std::vector<Point> points = {};
  // Limitations of `points`, if the search found no better ones.
  bool are_tight = false;       // Their intervals extend past a limit.
  bool are_unaccepted = false;  // The estimates meet the budget, but the rules do not accept them.
  // The search was exhaustive, and no point's intervals overlap the limits of all clauses.
  bool is_infeasible = false;
};

// Returns up to `request.count` alternatives. The profile must have a clause on an estimated
// metric.
Alternatives FindAlternatives(const AlternativeRequest& request);

// Returns the value of each model option at `point`.
std::vector<Value> ToModelValues(const SpaceBinding& binding, const Point& point);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_REPAIR_ALTERNATIVES_H_
