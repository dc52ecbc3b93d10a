// The active learning loop, which divides a measurement budget into rounds.
//
// The first round is a uniform sample. Each later round selects the configurations whose verdict is
// most uncertain given the measurements so far, and adds a few uniform draws for unbiased
// estimates.

#ifndef ESPALIER_TRAINER_MEASURE_SELECTION_ROUNDS_H_
#define ESPALIER_TRAINER_MEASURE_SELECTION_ROUNDS_H_

#include <functional>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "model/objective.h"
#include "trainer/input/tables/table.h"
#include "trainer/space/counting/circuit.h"

namespace espalier {

struct SamplingPlan {
  std::vector<Point> points;
  std::vector<Draw> draws;  // One per point.
};

struct MeasurementBudget {
  size_t total_count = 0;
  size_t held_out_count = 0;  // For the certificate; part of the total, but unused by the rounds.
  std::vector<Point> included = {};  // Measured first; part of the total.
};

// Measures the plan's unmeasured points, and returns a table with one row per point, and the
// plan's draws.
using MeasureCallback = std::function<absl::StatusOr<Table>(const SamplingPlan&)>;

// Returns the final plan, whose last points are not yet measured. It has fewer than
// `budget.total_count` points only if it covers the entire space. The rounds of a smaller budget
// are a prefix of those of a larger one.
absl::StatusOr<SamplingPlan> RunSamplingRounds(const Space& space, const Circuit& circuit,
                                               const std::vector<Objective>& objectives,
                                               const MeasurementBudget& budget, uint64_t seed,
                                               const MeasureCallback& measure_plan);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_SELECTION_ROUNDS_H_
