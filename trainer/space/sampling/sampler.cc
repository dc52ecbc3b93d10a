#include "trainer/space/sampling/sampler.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "trainer/input/tables/csv_writer.h"
#include "trainer/input/tables/table.h"
#include "trainer/space/sampling/samplers.h"

namespace espalier {
namespace {

using Points = std::vector<Point>;

size_t ComputeMaxRows(const Space& space) {
  constexpr size_t kMaxCells = 500'000'000;
  return std::min<size_t>(kMaxRows, kMaxCells / space.options().size());
}

absl::StatusOr<Points> EnumeratePoints(const Space& space, std::optional<size_t> count) {
  ASSIGN_OR_RETURN(const Circuit circuit, CompileCircuitOrError(space));
  if (circuit.count() > count.value_or(ComputeMaxRows(space))) {
    return ResourceExhaustedError(
        "%s has %s configurations, which is more than %d; draw some with %s", space.path,
        circuit.count().get_str(), count.value_or(ComputeMaxRows(space)),
        FormatParameter("strategy", "random"));
  }
  Points points(circuit.count().get_ui());
  for (size_t rank = 0; rank < points.size(); ++rank) points[rank] = circuit.UnrankPoint(rank);
  return points;
}

// Returns a covering array, padded to `count` rows by randomized solver sampling.
absl::StatusOr<Points> SampleCoveringArray(const Space& space, std::optional<size_t> count,
                                           uint64_t seed) {
  ASSIGN_OR_RETURN(Points points, BuildCoveringArray(space, seed));
  if (!count) return points;
  if (points.size() > *count)
    return InvalidArgumentError("covering every pair requires %d rows; omit or increase %s",
                                points.size(), FormatParameter("count"));
  const absl::flat_hash_set<Point> seen(points.begin(), points.end());
  for (Point& point : SampleSolverPoints(space, *count, true, seed)) {
    if (points.size() < *count && !seen.contains(point)) points.push_back(std::move(point));
  }
  return points;
}

absl::StatusOr<Points> RunSamplingStrategy(const Space& space, SamplingStrategy strategy,
                                           std::optional<size_t> count, uint64_t seed) {
  constexpr int kMaxStrength = 3;
  if (strategy == SamplingStrategy::kAll) return EnumeratePoints(space, count);
  if (strategy == SamplingStrategy::kCovering) return SampleCoveringArray(space, count, seed);
  if (!count)
    return InvalidArgumentError("specify the number of configurations with %s",
                                FormatParameter("count"));
  if (strategy == SamplingStrategy::kTWise) return SampleTWisePoints(space, kMaxStrength, *count);
  if (strategy == SamplingStrategy::kSolver || strategy == SamplingStrategy::kRandomizedSolver) {
    return SampleSolverPoints(space, *count, strategy == SamplingStrategy::kRandomizedSolver, seed);
  }
  if (strategy != SamplingStrategy::kRandom)
    return SamplePointsByDistance(space, *count, strategy == SamplingStrategy::kDiversifiedDistance,
                                  seed);
  ASSIGN_OR_RETURN(const Circuit circuit, CompileCircuitOrError(space));
  return SampleUniformPoints(circuit, *count, seed);
}

}  // namespace

absl::StatusOr<Circuit> CompileCircuitOrError(const Space& space) {
  if (std::optional<Circuit> circuit = CompileCircuit(space)) return *std::move(circuit);
  return ResourceExhaustedError(
      "%s does not compile within the budget of %.0g steps and 2 GiB, so it can be neither counted "
      "nor sampled uniformly. These strategies of `sample` work without that, and are not uniform: "
      "diversified-distance, distance, covering, randomized-solver, solver and t-wise",
      space.path, static_cast<double>(kCompileWorkLimit));
}

absl::StatusOr<Points> SampleSpace(const Space& space, SamplingStrategy strategy, SampleSize size,
                                   uint64_t seed) {
  if (size.strength) {
    ASSIGN_OR_RETURN(Points points, SampleTWisePoints(space, *size.strength, SIZE_MAX));
    if (strategy == SamplingStrategy::kTWise) return points;
    size.count = points.size();
  }
  if (size.count > ComputeMaxRows(space))
    return ResourceExhaustedError("a sample of %s may have at most %d rows", space.path,
                                  ComputeMaxRows(space));
  ASSIGN_OR_RETURN(Points points, RunSamplingStrategy(space, strategy, size.count, seed));
  if (points.size() >= size.count) return points;
  return InvalidArgumentError(
      "%s has only %s%s, and %s asks for %d", space.path,
      FormatCount(std::ssize(points), "valid configuration"),
      strategy == SamplingStrategy::kTWise ? " that t-wise sampling reaches" : "",
      FormatParameter("count"), size.count.value_or(0));
}

std::string FormatPointsAsCsv(const Space& space, const Points& points,
                              bool are_actively_selected) {
  std::vector<std::vector<std::string>> fields;
  size_t width = 0;
  for (const SpaceOption& option : space.options()) {
    std::vector<std::string>& option_fields = fields.emplace_back();
    for (const std::string& value : option.values)
      option_fields.push_back(FormatCsvField(value) + ",");
    width += std::ranges::max(option_fields, {}, &std::string::size).size();
  }
  std::vector<std::string> names = space.GetOptionNames();
  if (are_actively_selected) {
    const std::string draw_field = kDrawNames[static_cast<int>(Draw::kActive)] + std::string(",");
    names.emplace_back(kDrawColumn);
    for (std::string& field : fields.back()) field += draw_field;
    width += draw_field.size();
  }
  std::string text = FormatCsvLine(names);
  const size_t header_size = text.size();
  text.resize(header_size + width * points.size());
  char* out = text.data() + header_size;
  for (const Point& point : points) {
    for (size_t i = 0; i < point.size(); ++i) {
      for (const char c : fields[i][point[i]]) *out++ = c;
    }
    out[-1] = '\n';
  }
  text.resize(out - text.data());
  return text;
}

}  // namespace espalier
