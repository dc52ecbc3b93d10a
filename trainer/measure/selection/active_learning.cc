#include "trainer/measure/selection/active_learning.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "absl/container/flat_hash_set.h"
#include "base/status.h"
#include "model/graph.h"
#include "trainer/inference/space_binding.h"
#include "trainer/input/dataset.h"
#include "trainer/input/tables/run_status.h"
#include "trainer/learn/distillation/distill.h"
#include "trainer/learn/guards/choices.h"
#include "trainer/space/sampling/samplers.h"
#include "trainer/space/space_dataset.h"

namespace espalier {
namespace {

// The number of random single-option changes used to estimate how close a configuration is to its
// rule's boundary.
constexpr int kNeighborCount = 48;

double ComputeUncertainty(double probability) { return 4 * probability * (1 - probability); }

// A rule's probability is a mean over the region that it covers, and understates the uncertainty at
// the boundary. So this adds a term proportional to the fraction of neighbors that have a different
// verdict.
double ComputeModelUncertainty(const ModelEvaluator& evaluator, const std::vector<Value>& values,
                               int neighbor_count,
                               absl::FunctionRef<void(std::vector<Value>&)> mutate_values) {
  const Evaluation evaluation = evaluator.EvaluateConfiguration(values);
  if (evaluation.leaf == nullptr) return 1;
  double uncertainty = ComputeUncertainty(evaluation.leaf->probability);
  std::vector<Value> neighbor;
  for (int i = 0; i < neighbor_count; ++i) {
    neighbor = values;
    mutate_values(neighbor);
    const Decision neighbor_decision = evaluator.EvaluateConfiguration(neighbor).decision;
    if (neighbor_decision.verdict != evaluation.decision.verdict &&
        neighbor_decision.reason != Reason::kInvalid)
      uncertainty += 2.0 / neighbor_count;
  }
  return uncertainty;
}

// Appends the most uncertain `candidates` to `selected` until it has `count` points. Each selected
// point reduces the uncertainty of similar candidates by a Gaussian kernel.
void SelectUncertainPoints(const std::vector<Point>& candidates, std::vector<double> uncertainties,
                           size_t count, Random& random, std::vector<Point>& selected) {
  constexpr size_t kPoolSizePerPoint = 30;
  constexpr size_t kMaxExtraPoolSize = 3000;
  constexpr double kJitter = 0.2;           // Breaks ties.
  constexpr double kKernelBandwidth = 0.5;  // As a fraction of the mean Hamming distance.
  for (double& uncertainty : uncertainties)
    uncertainty = (uncertainty + 1e-9) * (1 + kJitter * random.DrawUniform());
  std::vector<int> order = MakeIndexRange(candidates.size());
  std::ranges::stable_sort(order, std::greater(), [&](int i) { return uncertainties[i]; });
  order.resize(std::min({order.size(), kPoolSizePerPoint * count, count + kMaxExtraPoolSize}));
  const size_t initial_count = selected.size();
  std::vector<double> distances(candidates.size());
  while (selected.size() < count && !order.empty()) {
    const auto best = std::ranges::max_element(order, {}, [&](int i) { return uncertainties[i]; });
    const Point& point = candidates[*best];
    order.erase(best);
    if (std::ranges::contains(selected | std::views::take(initial_count), point)) continue;
    selected.push_back(point);
    double mean_distance = 0;
    for (const int i : order) {
      distances[i] = 0;
      for (size_t option = 0; option < point.size(); ++option)
        distances[i] += candidates[i][option] != point[option] ? 1 : 0;
      mean_distance += distances[i] / static_cast<double>(order.size());
    }
    for (const int i : order)
      uncertainties[i] *=
          -std::expm1(-std::pow(distances[i] / mean_distance / kKernelBandwidth, 2));
  }
}

// Greedily selects up to `max_count` candidates with the most unmeasured values. A model returns
// unknown for an unmeasured category, and for a number outside the measured range.
std::vector<Point> SelectNovelPoints(const Space& space, const std::vector<Point>& candidates,
                                     const std::vector<Point>& measured, size_t max_count) {
  std::vector<std::vector<bool>> seen;
  for (const SpaceOption& option : space.options()) seen.emplace_back(option.size());
  const auto mark_seen = [&](const Point& point) {
    for (size_t i = 0; i < point.size(); ++i) {
      if (point[i] >= seen[i].size()) continue;
      seen[i][point[i]] = true;
      if (space.options()[i].is_number())
        std::fill(std::find(seen[i].begin(), seen[i].end(), true),
                  std::find(seen[i].rbegin(), seen[i].rend(), true).base(), true);
    }
  };
  const auto count_novel_values = [&](const Point& point) {
    return std::ranges::count_if(std::views::iota(size_t{0}, point.size()),
                                 [&](size_t i) { return !seen[i][point[i]]; });
  };
  std::ranges::for_each(measured, mark_seen);
  std::vector<Point> selected;
  while (selected.size() < max_count && !candidates.empty()) {
    const Point& best = *std::ranges::max_element(candidates, {}, count_novel_values);
    if (count_novel_values(best) == 0) break;
    mark_seen(selected.emplace_back(best));
  }
  return selected;
}

// If all rows are on one side of the limit, moves the limit just inside their range and returns
// true, so that the uncertain configurations lie toward the original limit. A clause that all rows
// meet is changed only if `is_only_clause`.
bool ClampLimitToRange(Clause& clause, const Outcomes& outcomes, bool is_only_clause) {
  constexpr double kInsetFraction = 0.01;  // Of the measured range.
  std::vector<double> values = outcomes.metrics.at(clause.metric);
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (clause.limit.percentile || values.empty()) return false;
  const size_t satisfied_count =
      std::ranges::count_if(values, [&](double value) { return clause.IsMetBy(value); });
  if (satisfied_count > 0 && (satisfied_count < outcomes.failed.size() || !is_only_clause))
    return false;
  const auto [min_value, max_value] = std::ranges::minmax(values);
  clause.limit.value = clause.prefers_low() == (satisfied_count == 0)
                           ? std::lerp(min_value, max_value, kInsetFraction)
                           : std::lerp(max_value, min_value, kInsetFraction);
  return true;
}

// Returns each candidate's probability of being acceptable, or an empty vector if `table` is
// insufficient for training.
std::vector<float> PredictCandidateProbabilities(const Space& space,
                                                 const std::vector<Point>& candidates, Table table,
                                                 const Objective& objective, uint64_t seed) {
  ColumnRoles roles = {.options = {"*"}, .failed_values = std::vector<double>()};
  for (Column& column : table.columns) {
    const int option = space.MatchOption(column.name);
    if (option >= 0 && !space.options()[option].is_number()) column.RestoreText();
    if (option < 0 && !IsOutcomeColumn(column) && !IsMetadataColumn(column))
      roles.ignored.push_back(column.name);
  }
  absl::StatusOr<Dataset> dataset = MakeDataset(std::move(table), {objective}, roles);
  if (!dataset.ok()) return {};
  const std::vector<Clause>& clauses = dataset->objectives[0].clauses;
  const int64_t acceptable_count =
      std::ranges::count(dataset->outcomes.ComputeAcceptableMask(clauses), 1);
  if (acceptable_count == dataset->row_count() || (acceptable_count == 0 && clauses.size() == 1))
    return {};
  const EncodedData data = EncodeOptions(dataset->options, dataset->values, dataset->row_count());
  const std::vector<std::vector<int>> choices = FindChoices(data, dataset->options);
  const std::vector<OptionValues> unmeasured = GetOptionValues(dataset->options, space, candidates);
  Problem problem = {dataset->options, choices, data, unmeasured,
                     MakeTargets(dataset->outcomes, clauses)};
  problem.seed = seed;
  problem.folds = MakeFolds(data.matrix, problem.targets.labels,
                            MakeIndexRange(dataset->row_count()), std::nullopt, seed);
  SetClauses(dataset->outcomes, clauses, problem);
  return data.features.empty() || problem.folds.size() == 0
             ? std::vector<float>()
             : PredictUnmeasuredProbabilities(problem);
}

}  // namespace

std::vector<Point> SampleCandidates(const Space& space, const Circuit& circuit, uint64_t seed) {
  constexpr size_t kMaxCandidates = 20'000;
  constexpr size_t kMaxCells = 20'000'000;
  return SampleUniformPoints(circuit, std::min(kMaxCandidates, kMaxCells / space.options().size()),
                             seed);
}

absl::StatusOr<std::vector<Point>> SelectPointsByMeasurements(
    const Space& space, std::vector<Point> candidates, const Table& measured,
    const std::vector<Objective>& objectives, size_t count, uint64_t seed) {
  ASSIGN_OR_RETURN(const Outcomes outcomes, ReadOutcomes(measured, objectives));
  const std::vector<Point> points = ConvertRowsToPoints(measured, space);
  const absl::flat_hash_set<Point> measured_points(points.begin(), points.end());
  std::erase_if(candidates, [&](const Point& point) { return measured_points.contains(point); });
  std::vector<Point> selected = SelectNovelPoints(space, candidates, points, (count + 1) / 2);
  std::vector<double> uncertainties(candidates.size());
  bool is_exploring = false;
  for (size_t i = 0; i < objectives.size() && !candidates.empty(); ++i) {
    Objective objective = objectives[i];
    for (Clause& clause : objective.clauses) {
      if (!clause.limit.percentile) clause.limit = {ResolveLimit(clause.limit, {}, clause.metric)};
      is_exploring |= ClampLimitToRange(clause, outcomes, objective.clauses.size() == 1);
    }
    const std::vector<float> probabilities =
        PredictCandidateProbabilities(space, candidates, measured, objective, seed);
    for (size_t k = 0; k < probabilities.size(); ++k)
      uncertainties[k] += ComputeUncertainty(probabilities[k]);
  }
  Random random(seed);
  SelectUncertainPoints(candidates, std::move(uncertainties),
                        is_exploring ? (selected.size() + count) / 2 : count, random, selected);
  // The rows may not indicate where the other side of the limit is, so during exploration the rest
  // of the batch is random.
  SelectUncertainPoints(candidates, std::vector<double>(candidates.size()), count, random,
                        selected);
  return selected;
}

absl::StatusOr<std::vector<Point>> SelectPointsByModel(const Space& space,
                                                       const std::vector<Point>& candidates,
                                                       const Model& model, size_t count,
                                                       uint64_t seed) {
  Random random(seed);
  const std::vector<int> tested = ListTestedOptions(model);
  std::vector<double> uncertainties(candidates.size());
  for (size_t profile = 0; profile < model.profiles.size(); ++profile) {
    if (model.profiles[profile].is_stripped())
      return InvalidArgumentError(
          "a stripped model has no probabilities; use the one that `train` wrote");
    ASSIGN_OR_RETURN(const ModelEvaluator evaluator,
                     ModelEvaluator::Create(model, profile, {.extrapolate = true}));
    ASSIGN_OR_RETURN(const SpaceBinding binding, SpaceBinding::Create(evaluator, space));
    const auto mutate_option = [&](std::vector<Value>& values) {
      const int option = tested[random.DrawIndex(tested.size())];
      values[option] = {binding.key(
          option, random.DrawIndex(space.options()[binding.source(option)].values.size()))};
    };
    std::vector<Value> values(model.options.size());
    for (size_t i = 0; i < candidates.size(); ++i) {
      bool is_novel = false;
      for (int option = 0; option < std::ssize(values); ++option) {
        if (binding.source(option) < 0) continue;
        values[option] = {binding.key(option, candidates[i][binding.source(option)])};
        is_novel |= evaluator.checker().IsUnmeasured(option, values[option]);
      }
      uncertainties[i] +=
          is_novel ? 1
                   : ComputeModelUncertainty(evaluator, values, tested.empty() ? 0 : kNeighborCount,
                                             mutate_option);
    }
  }
  std::vector<Point> selected;
  SelectUncertainPoints(candidates, std::move(uncertainties), count, random, selected);
  return selected;
}

}  // namespace espalier
