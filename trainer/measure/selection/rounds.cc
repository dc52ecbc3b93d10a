#include "trainer/measure/selection/rounds.h"

#include <algorithm>
#include <ranges>

#include "absl/container/flat_hash_set.h"
#include "base/status.h"
#include "trainer/measure/selection/active_learning.h"
#include "trainer/space/sampling/samplers.h"

namespace espalier {
namespace {

// Enough rows to train the first teacher models.
constexpr size_t kFirstRoundSize = 12;
// Each later round adds this fraction of the existing rows, but at least kMinRoundSize.
constexpr double kRoundGrowthFraction = 0.15;
constexpr size_t kMinRoundSize = 4;
// One row in this many is drawn uniformly, for the estimates of model quality.
constexpr size_t kUniformInterval = 5;

}  // namespace

absl::StatusOr<SamplingPlan> RunSamplingRounds(const Space& space, const Circuit& circuit,
                                               const std::vector<Objective>& objectives,
                                               const MeasurementBudget& budget, uint64_t seed,
                                               const MeasureCallback& measure_plan) {
  std::vector<Point> uniform = SampleUniformPoints(circuit, budget.total_count, seed);
  if (circuit.count() <= budget.total_count)
    return SamplingPlan{uniform, std::vector(uniform.size(), Draw::kUniform)};
  const auto held_out = uniform | std::views::take(budget.held_out_count);
  absl::flat_hash_set<Point> selected(held_out.begin(), held_out.end());
  std::vector<Point> candidates = SampleCandidates(space, circuit, DeriveSeed(seed, 1));
  std::erase_if(candidates, [&](const Point& point) { return selected.contains(point); });
  SamplingPlan plan;
  const size_t training_count = budget.total_count - budget.held_out_count;
  // A uniform draw of an already selected point relabels that point as uniform.
  const auto add_point = [&](const Point& point, Draw draw) {
    if (plan.points.size() == training_count) return;
    if (selected.insert(point).second) {
      plan.points.push_back(point);
      plan.draws.push_back(draw);
    } else if (draw == Draw::kUniform) {
      plan.draws[std::ranges::find(plan.points, point) - plan.points.begin()] = draw;
    }
  };
  for (const Point& point : budget.included) add_point(point, Draw::kActive);
  const size_t included_count = plan.points.size();
  if (included_count > 0) RETURN_IF_ERROR(measure_plan(plan).status());
  for (size_t next = budget.held_out_count; plan.points.size() < training_count;) {
    const size_t previous_count = plan.points.size() - included_count;
    std::vector<Point> active_points;
    if (previous_count > 0) {
      ASSIGN_OR_RETURN(const Table table, measure_plan(plan));
      const size_t count =
          std::max(kMinRoundSize,
                   static_cast<size_t>(kRoundGrowthFraction * static_cast<double>(previous_count)));
      ASSIGN_OR_RETURN(active_points,
                       SelectPointsByMeasurements(space, candidates, table, objectives, count,
                                                  DeriveSeed(seed, previous_count)));
    }
    for (const Point& point : active_points) add_point(point, Draw::kActive);
    // Without active points, the round is a uniform sample. Otherwise, uniform draws are added
    // until they are one in kUniformInterval of the rows after the first round.
    const size_t uniform_end =
        active_points.empty()
            ? next + kFirstRoundSize + previous_count
            : budget.held_out_count + kFirstRoundSize +
                  (std::max<size_t>(plan.points.size() - included_count, kFirstRoundSize) -
                   kFirstRoundSize) /
                      kUniformInterval;
    for (; next < std::min(uniform_end, uniform.size()) && plan.points.size() < training_count;
         ++next)
      add_point(uniform[next], Draw::kUniform);
  }
  plan.points.append_range(held_out);
  plan.draws.resize(plan.points.size(), Draw::kHeldOut);
  return plan;
}

}  // namespace espalier
