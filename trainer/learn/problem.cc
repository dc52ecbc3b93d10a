#include "trainer/learn/problem.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "base/parallel.h"
#include "base/vectors.h"

namespace espalier {
namespace {

// Keeps a margin nonzero, so that its sign matches its label.
constexpr double kMinMargin = 1e-9;

// Returns the limit of `clause`. If `sorted` contains the limit, returns the midpoint between it
// and the nearest value in the other class, so that rows at the limit have a nonzero margin.
double ComputeBoundary(const Clause& clause, const std::vector<double>& sorted) {
  const double limit = clause.limit.value;
  const auto [first, end] = std::equal_range(sorted.begin(), sorted.end(), limit);
  if (first == end) return limit;
  const bool other_is_above = clause.IsMetBy(limit) == clause.prefers_low();
  if (other_is_above) return end == sorted.end() ? limit : std::midpoint(limit, *end);
  return first == sorted.begin() ? limit : std::midpoint(limit, first[-1]);
}

// Returns the signed distance of each value to the limit, in standard deviations, or NaN for a
// failed run. Distances are on a logarithmic scale unless `is_linear`.
std::vector<double> ComputeMargins(const Clause& clause, const std::vector<double>& values,
                                   bool is_linear) {
  std::vector<double> sorted =
      FilterElements(values, [](double value) { return !std::isnan(value); });
  std::ranges::sort(sorted);
  const double boundary = ComputeBoundary(clause, sorted);
  const bool has_logarithm = sorted.front() > 0 && boundary > 0;
  double spread = sorted[sorted.size() * 3 / 4] / 2 - sorted[sorted.size() / 4] / 2;
  if (spread == 0) spread = std::max(sorted.back() / 2 - sorted.front() / 2, 1e-300);

  std::vector<double> margins(values.size());
  double sum = 0;
  double sum_of_squares = 0;
  for (size_t row = 0; row < values.size(); ++row) {
    const double value = values[row];
    double distance = 1;
    if (clause.comparison != Comparison::kEqual) {
      // asinh is like a logarithm in both tails.
      distance = std::clamp((value / 2 - boundary / 2) / spread, -1e100, 1e100);
      if (!is_linear)
        distance = has_logarithm ? std::log(value) - std::log(boundary) : std::asinh(distance);
    }
    margins[row] =
        std::isnan(value) ? value : std::abs(distance) * (clause.IsMetBy(value) ? 1 : -1);
    if (std::isnan(value)) continue;
    sum += margins[row];
    sum_of_squares += margins[row] * margins[row];
  }
  const auto count = static_cast<double>(sorted.size());
  const double variance = sum_of_squares / count - (sum / count) * (sum / count);
  for (double& margin : margins) margin /= variance > 1e-24 ? std::sqrt(variance) : 1;
  return margins;
}

// Replaces each NaN in `values` with a value that is worse than the worst by 10% of the range.
std::vector<double> ImputeFailures(std::vector<double> values, bool prefers_low) {
  double min = INFINITY;
  double max = -INFINITY;
  for (const double value : values) {
    min = std::fmin(min, value);
    max = std::fmax(max, value);
  }
  const double penalty = max > min ? max / 10 - min / 10 : 1;
  for (double& value : values) {
    if (std::isnan(value)) value = prefers_low ? max + penalty : min - penalty;
    value = std::clamp(value, -1e300, 1e300);
  }
  return values;
}

// Returns the minimum margin over `clauses` for each row. A failed run gets the worst margin.
std::vector<double> ComputeMinMargins(const Outcomes& outcomes, const std::vector<Clause>& clauses,
                                      const std::vector<uint8_t>& acceptable, bool is_linear) {
  std::vector<double> min_margins(acceptable.size(), INFINITY);
  for (const Clause& clause : clauses) {
    const std::vector<double> margins =
        ComputeMargins(clause, outcomes.metrics.at(clause.metric), is_linear);
    for (size_t row = 0; row < margins.size(); ++row)
      min_margins[row] = std::fmin(min_margins[row], margins[row]);
  }
  const double worst = std::min(std::ranges::min(min_margins), -1.0);
  for (size_t row = 0; row < min_margins.size(); ++row) {
    if (outcomes.failed[row] != 0) min_margins[row] = worst;
    min_margins[row] = acceptable[row] != 0 ? std::max(min_margins[row], kMinMargin)
                                            : std::min(min_margins[row], -kMinMargin);
  }
  return min_margins;
}

void SetMetric(const Outcomes& outcomes, const Clause& clause, Problem& problem) {
  problem.measurements = &outcomes.metrics.at(clause.metric);
  if (clause.comparison != Comparison::kEqual) problem.metric_name = clause.metric;
}

// Returns `folds` without the failed rows, and without blocks, which only model selection needs.
Folds RemoveFailedRows(const Folds& folds, const std::vector<uint8_t>& failed) {
  const auto filter_rows = [&](const std::vector<int>& rows) {
    return FilterElements(rows, [&](int row) { return failed[row] == 0; });
  };
  Folds filtered = {filter_rows(folds.rows)};
  for (const Fold& fold : folds.splits) {
    filtered.splits.push_back(
        {filter_rows(fold.training), filter_rows(fold.held_out), filtered.held_out.size()});
    filtered.held_out.append_range(filtered.splits.back().held_out);
  }
  return filtered;
}

Targets MakeSuccessTargets(const Outcomes& outcomes) {
  Targets targets = {.labels = {}, .draws = outcomes.draws};
  for (const uint8_t failed : outcomes.failed) {
    targets.labels.push_back(failed != 0 ? 0 : 1);
    targets.margins.push_back(failed != 0 ? -1 : 1);
  }
  targets.linear_margins = targets.margins;
  return targets;
}

}  // namespace

Targets MakeTargets(const Outcomes& outcomes, const std::vector<Clause>& clauses,
                    bool with_margins) {
  const std::vector<uint8_t> acceptable = outcomes.ComputeAcceptableMask(clauses);
  Targets targets = {{acceptable.begin(), acceptable.end()}};
  targets.draws = outcomes.draws;
  if (with_margins || clauses.size() > 1) {
    RunParallelTasks(
        [&] { targets.margins = ComputeMinMargins(outcomes, clauses, acceptable, false); },
        [&] { targets.linear_margins = ComputeMinMargins(outcomes, clauses, acceptable, true); });
  }
  if (clauses.size() == 1) {
    targets.prefers_low = clauses[0].prefers_low();
    targets.metric = ImputeFailures(outcomes.metrics.at(clauses[0].metric), targets.prefers_low);
  } else {
    targets.metric = MapElements(targets.margins, std::negate());
  }
  return targets;
}

std::span<const Problem> GetFactors(const Problem& problem) {
  return problem.factors.empty() ? std::span<const Problem>(&problem, 1) : problem.factors;
}

void SetClauses(const Outcomes& outcomes, const std::vector<Clause>& clauses, Problem& problem) {
  const Problem original = problem;
  if (clauses.size() == 1) SetMetric(outcomes, clauses[0], problem);
  const Folds succeeded = RemoveFailedRows(original.folds, outcomes.failed);
  const bool has_failures = succeeded.rows.size() < original.folds.rows.size();
  if ((clauses.size() == 1 && !has_failures) || succeeded.held_out.empty() ||
      std::ranges::any_of(succeeded.splits, [](const Fold& fold) { return fold.training.empty(); }))
    return;
  for (const Clause& clause : clauses) {
    Problem& factor = problem.factors.emplace_back(original);
    factor.targets = MakeTargets(outcomes, {clause});
    factor.folds = succeeded;
    SetMetric(outcomes, clause, factor);
  }
  if (has_failures) problem.factors.emplace_back(original).targets = MakeSuccessTargets(outcomes);
}

double ComputeBaseRate(const Targets& targets, const std::vector<int>& rows) {
  double sum = 0;
  double count = 0;
  for (const int row : rows) {
    if (targets.draws[row] == Draw::kActive) continue;
    sum += targets.labels[row];
    ++count;
  }
  // Apply Laplace smoothing if rows were skipped or only one class is present.
  return count == static_cast<double>(rows.size()) && sum > 0 && sum < count
             ? sum / count
             : (sum + 1) / (count + 2);
}

}  // namespace espalier
