#include "trainer/space/sampling/samplers.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "base/parallel.h"
#include "base/parameter.h"
#include "base/status.h"
#include "trainer/space/sampling/completer.h"

namespace espalier {
namespace {

bool IsConditional(const SpaceOption& option) { return !option.inactive_conditions.empty(); }

std::vector<Point> SampleDistinctPoints(const Circuit& circuit, size_t count, uint64_t seed) {
  constexpr int kDrawsPerTask = 64;
  std::vector<Point> points;
  // Rejecting duplicates is slow if the sample is a large fraction of the space, so shuffle the
  // ranks.
  if (circuit.count() < 4 * count) {
    std::vector<int> ranks = MakeIndexRange(circuit.count().get_ui());
    Random(seed).ShuffleItems(ranks);
    ranks.resize(std::min(count, ranks.size()));
    for (const int rank : ranks) points.push_back(circuit.UnrankPoint(rank));
    return points;
  }
  points.reserve(count);
  absl::flat_hash_set<absl::Span<const uint16_t>> seen;  // std::span has no hash.
  for (uint64_t draw_count = 0; points.size() < count;) {
    std::vector<Point> batch(count - points.size());
    RunParallelChunks(static_cast<int>(batch.size()), kDrawsPerTask, [&](int first, int end) {
      for (int i = first; i < end; ++i) {
        Random random(DeriveSeed(DeriveSeed(seed, 0), draw_count + i));
        batch[i] = circuit.SamplePoint(random);
      }
    });
    draw_count += batch.size();
    // Moving a point keeps its buffer, so the spans in `seen` stay valid.
    for (Point& point : batch) {
      if (seen.insert(point).second) points.push_back(std::move(point));
    }
  }
  return points;
}

// Samples as if every option were active, then sets the inactive options to their inactive values.
// A Boolean is therefore off as often as it would be without the options that depend on it.
std::vector<Point> SampleConditionalPoints(const Space& space, size_t count, uint64_t seed) {
  constexpr size_t kMaxDrawsPerPoint = 30;
  Space relaxed = space;
  for (const SpaceOption& option : space.options()) {
    if (IsConditional(option)) relaxed.cnf.RemoveClauses(option.inactive_origin);
  }
  const std::optional<Circuit> circuit = CompileCircuit(relaxed);
  Completer completer(space);
  Random random(DeriveSeed(seed, 1));
  std::vector<Point> points;
  absl::flat_hash_set<Point> seen;
  for (size_t draw_count = 0;
       circuit && points.size() < count && draw_count < kMaxDrawsPerPoint * count; ++draw_count) {
    const Point relaxed_point = circuit->SamplePoint(random);
    Point point = relaxed_point;
    space.ApplySubstitutions(point);
    if (seen.insert(point).second &&
        (point == relaxed_point || completer.IsSatisfiable(space.GetLiterals(point))))
      points.push_back(std::move(point));
  }
  return points;
}

}  // namespace

std::vector<Point> SampleUniformPoints(const Circuit& circuit, size_t count, uint64_t seed) {
  if (circuit.count() == 0 || std::ranges::none_of(circuit.space().options(), IsConditional))
    return SampleDistinctPoints(circuit, count, seed);
  std::vector<Point> points = SampleConditionalPoints(circuit.space(), count, seed);
  if (points.size() == count) return points;
  // Rejection sampling reached its limit, as it does in a small space. Sample the rest from
  // `circuit`.
  const absl::flat_hash_set<Point> seen(points.begin(), points.end());
  for (Point& point : SampleDistinctPoints(circuit, count + seen.size(), seed)) {
    if (points.size() < count && !seen.contains(point)) points.push_back(std::move(point));
  }
  return points;
}

absl::StatusOr<std::vector<Point>> SampleTWisePoints(const Space& space, int strength,
                                                     size_t count) {
  constexpr double kMaxWork = 2e9;
  Literals selections = space.GetSelectionLiterals();
  const std::vector<bool> backbone = FindBackbone(space.cnf, selections);
  std::erase_if(selections, [&](int literal) {
    return backbone[ToSlot(literal)] || backbone[ToSlot(-literal)];
  });
  double work = 0;
  Completer completer(space);
  std::vector<Point> points;
  absl::flat_hash_set<absl::Span<const uint16_t>> seen;
  Literals chosen;
  const auto extend_combination = [&](this const auto& self, size_t start, int remaining) -> void {
    if (remaining > 0) {
      for (size_t i = start; i < selections.size() && points.size() < count && work <= kMaxWork;
           ++i) {
        chosen.push_back(selections[i]);
        self(i + 1, remaining - 1);
        chosen.pop_back();
      }
      return;
    }
    work += space.cnf.variable_count();
    // An invalid combination yields the point of a smaller one, which is discarded as a duplicate.
    for (const int literal : chosen) completer.AddPreference(literal);
    Point point = completer.CompletePoint();
    if (seen.insert(point).second) points.push_back(std::move(point));
  };
  double combination_count = 1;
  for (int size = 0; size <= strength && points.size() < count; ++size) {
    const double min_work =
        std::min(combination_count, static_cast<double>(count)) * space.cnf.variable_count();
    if (min_work <= kMaxWork) extend_combination(0, size);
    if (std::max(work, min_work) > kMaxWork) {
      return ResourceExhaustedError(
          "%s has %.2g combinations of %d options, which is too many; %s covers all pairs in few "
          "rows",
          space.path, combination_count, size, FormatParameter("strategy", "covering"));
    }
    combination_count *= static_cast<double>(std::ssize(selections) - size) / (size + 1);
  }
  return points;
}

}  // namespace espalier
