// Tests the selection of the configurations to measure next.

#include "trainer/measure/selection/active_learning.h"

#include <set>

#include "tests/support/property.h"
#include "tests/support/temporary_directory.h"
#include "trainer/measure/selection/rounds.h"
#include "trainer/space/formats/space_file.h"
#include "trainer/space/sampling/sampler.h"

namespace espalier {
namespace {

// A system of 300 configurations whose cost is 10 + `x` + `y`, for any `mode`.
struct LinearSystem {
  static int ComputeCost(const Point& point) { return 10 + point[0] + point[1]; }

  Table MeasurePoints(const std::vector<Point>& points) const {
    TableWriter writer("m.csv", space.GetOptionNames());
    RunResults results = {std::vector(points.size(), RunStatus::kOk),
                          std::vector(points.size(), Draw::kUniform)};
    for (const Point& point : points) {
      writer.AppendRow({std::to_string(point[0]), std::to_string(point[1]),
                        space.options()[2].values[point[2]]});
      results.metrics["cost"].push_back(ComputeCost(point));
    }
    Table table = writer.table();
    table.results = std::move(results);
    return table;
  }

  std::vector<Point> SelectPoints(const std::vector<Point>& measured, size_t count,
                                  uint64_t seed) const {
    return RequireValue(SelectPointsByMeasurements(space, SampleCandidates(space, circuit, seed),
                                                   MeasurePoints(measured), objectives, count,
                                                   seed));
  }

  SamplingPlan RunRounds(const MeasurementBudget& budget) const {
    return RequireValue(
        RunSamplingRounds(space, circuit, objectives, budget, 1,
                          [&](const SamplingPlan& plan) { return MeasurePoints(plan.points); }));
  }

  Space space = RequireValue(ParseSpace(R"(option { name: "x" range { min: 0 max: 9 } }
                                           option { name: "y" range { min: 0 max: 9 } }
                                           option { name: "mode" values: ["a", "b", "c"] })",
                                        "s.txtpb"));
  Circuit circuit = RequireValue(CompileCircuitOrError(space));
  std::vector<Objective> objectives = {{"p", {{"cost", Comparison::kAtMost, {15.5}}}}};
};

TEST_CASE("selected points are distinct, unmeasured, and near the limit") {
  const LinearSystem system;
  CheckProperty(3, [&](Random& random, int /*size*/) {
    std::vector<Point> measured = SampleCandidates(system.space, system.circuit, random.DrawBits());
    measured.resize(60);
    std::set<Point> seen(measured.begin(), measured.end());
    double distance_sum = 0;
    for (const Point& point : system.SelectPoints(measured, 8, random.DrawBits())) {
      seen.insert(point);
      distance_sum += std::abs(LinearSystem::ComputeCost(point) - 15.5);
    }
    // The mean distance from the limit over the whole space is 4.4.
    return seen.size() == 68 && distance_sum / 8 < 2;
  });
}

TEST_CASE("an unmeasured category is selected first") {
  const LinearSystem system;
  std::vector<Point> measured(10);
  for (uint16_t i = 0; i < 10; ++i) measured[i] = {i, i, static_cast<uint16_t>(i % 2)};
  CHECK(system.SelectPoints(measured, 2, 1).at(0)[2] == 2);
}

TEST_CASE("the rounds of a smaller budget are a prefix of those of a larger budget") {
  const LinearSystem system;
  const SamplingPlan small = system.RunRounds({15});
  const SamplingPlan large = system.RunRounds({22});
  REQUIRE(small.points.size() == 15);
  REQUIRE(std::set(large.points.begin(), large.points.end()).size() == 22);
  CHECK(std::equal(small.points.begin(), small.points.end(), large.points.begin()));
  CHECK(std::ranges::contains(small.draws, Draw::kActive));
}

TEST_CASE("included points are first in a plan, and held-out points are last") {
  const SamplingPlan plan =
      LinearSystem().RunRounds({.total_count = 12, .held_out_count = 3, .included = {{9, 0, 1}}});
  REQUIRE(plan.draws.size() == 12);
  CHECK(plan.points[0] == Point{9, 0, 1});
  CHECK(std::ranges::find(plan.draws, Draw::kHeldOut) - plan.draws.begin() == 9);
  CHECK(std::ranges::count(plan.draws, Draw::kHeldOut) == 3);
}

}  // namespace
}  // namespace espalier
