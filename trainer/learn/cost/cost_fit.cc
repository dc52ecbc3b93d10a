#include "trainer/learn/cost/cost_fit.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "base/messages.h"
#include "base/random.h"
#include "base/status.h"
#include "trainer/input/recompilation.h"
#include "trainer/learn/cost/cost_estimator.h"
#include "trainer/learn/cost/literals.h"
#include "trainer/learn/enumerated.h"
#include "trainer/learn/estimators/evidence.h"
#include "trainer/learn/guards/distance.h"

namespace espalier {

namespace {

// Training time is quadratic in the row count.
constexpr int kMaxCostRows = 2000;
constexpr int kMinCostRows = 4;
// Number of simultaneous changes that a model of a one-at-a-time table supports: eight by the user,
// and eight more that Kconfig derives from those.
constexpr int kTypicalChangeCount = 16;
// The model format's limit on tests, minus a reserve for the copies of terms with large weights.
constexpr size_t kMaxCostTests = 60'000;

// Returns, for each row, the number of options that differ from their mode.
std::vector<int> CountChanges(const Dataset& dataset) {
  std::vector<int> changes(dataset.row_count());
  for (const OptionValues& values : dataset.values) {
    const int64_t mode = FindModeKey(values);
    for (int row = 0; row < dataset.row_count(); ++row) changes[row] += values[row] != mode ? 1 : 0;
  }
  return changes;
}

bool IsVaried(const OptionValues& values) {
  return std::ranges::any_of(std::views::iota(0, values.codes.size()),
                             [&](int row) { return values[row] != values[0]; });
}

bool UsesDefaultMethod(const TrainOptions& options) {
  return options.fixed.strategy == Strategy::kAuto && !options.fixed.select_features &&
         !options.fixed.max_depth && !options.fixed.min_split && !options.safety && !options.folds;
}

bool HasEqualityClause(const Dataset& dataset) {
  return std::ranges::any_of(dataset.objectives, [](const Objective& objective) {
    return std::ranges::contains(objective.clauses, Comparison::kEqual, &Clause::comparison);
  });
}

// Returns how many changes the guards allow beyond the measured maximum. The product may be the
// smallest or the largest build, and one change to it may toggle an entire Kconfig menu.
int CountExtraChanges(const CostRequest& request) {
  constexpr int kOptionsPerChange = 20;
  if (request.dataset.findings.has_product() && !request.dataset.parts.empty())
    return std::max(kTypicalChangeCount,
                    static_cast<int>(request.dataset.options.size()) / kOptionsPerChange);
  return request.is_one_at_a_time ? kTypicalChangeCount - 1 : 0;
}

// Removes the builds whose code was compiled differently from the base. Their differences would
// be attributed to unrelated options, unless the responsible literal has kMinBuildCount builds.
void DropRecompiledRows(const Parts& parts, CostRequest& request) {
  constexpr int kMinBuildCount = 5;
  std::vector<int>& rows = request.rows;
  const auto get_part_sizes = [&](int row) {
    PartSizes sizes;
    for (const auto& [part, size] : parts.rows[row]) sizes[parts.names[part]] = size;
    return sizes;
  };
  const PartSizes base = get_part_sizes(rows[0]);
  Bits recompiled(CountWords(rows.size()));
  for (size_t i = 1; i < rows.size(); ++i)
    SetBit(recompiled, i, IsRecompiled(base, get_part_sizes(rows[i])));
  if (2 * CountBits(recompiled) > rows.size()) return;
  const LiteralRows literals(request.terms, request.dataset.options, rows);
  Bits dropped = recompiled;
  for (int literal = 0; literal < literals.size(); ++literal) {
    if (literals.count(literal) < kMinBuildCount || !IsSubset(literals[literal], recompiled))
      continue;
    for (size_t i = 0; i < dropped.size(); ++i) dropped[i] &= ~literals[literal][i];
  }
  ForEachSetBit(dropped, [&](size_t i) { rows[i] = -1; });
  std::erase(rows, -1);
}

// Returns true if a table of totals changes one option at a time: over a quarter of its rows have
// one change, and most tests isolate a single row.
bool IsOneAtATime(const Dataset& dataset, const TermColumns& terms,
                  const std::vector<int>& changes) {
  int changed_once = 0;
  for (const Bits* column : terms.columns()) {
    const auto on_count = static_cast<int>(CountBits(*column));
    changed_once += std::min(on_count, dataset.row_count() - on_count) == 1 ? 1 : 0;
  }
  return dataset.parts.empty() && 4 * std::ranges::count(changes, 1) > dataset.row_count() &&
         changed_once > std::ssize(terms.columns()) / 2;
}

// Removes the failed and the recompiled builds from `request.rows`, and moves the base to the
// front.
absl::Status SelectCostRows(CostRequest& request) {
  const Dataset& dataset = request.dataset;
  std::vector<int>& rows = request.rows;
  std::erase_if(rows, [&](int row) { return dataset.outcomes.failed[row] != 0; });
  for (const auto& [metric, parts] : dataset.parts) {
    if (!rows.empty()) DropRecompiledRows(parts, request);
  }
  if (std::ssize(rows) < kMinCostRows)
    return FailedPreconditionError(
        "a cost model requires at least %d configurations that did not fail; measure more",
        kMinCostRows);
  if (std::ssize(rows) > kMaxCostRows)
    return ResourceExhaustedError("the table exceeds a cost model's limit of %d configurations",
                                  kMaxCostRows);
  const std::vector<int> changes = CountChanges(dataset);
  const auto base = std::ranges::find(rows, 0, [&](int row) { return changes[row]; });
  if (base != rows.end() && dataset.parts.empty()) std::rotate(rows.begin(), base, base + 1);
  request.is_one_at_a_time = IsOneAtATime(dataset, request.terms, changes);
  return absl::OkStatus();
}

}  // namespace

bool ShouldFitCosts(const Dataset& dataset, const TrainOptions& options) {
  // With more changes per row, or more rows per option, the general learners are as accurate.
  constexpr double kMaxChangedFraction = 0.1;
  constexpr int kMaxRowsPerOption = 3;
  if (!dataset.parts.empty()) return true;
  if (!UsesDefaultMethod(options) || options.max_leaves || options.max_bytes ||
      options.prior != nullptr || dataset.row_count() > kMaxCostRows ||
      std::ranges::count(dataset.outcomes.failed, 0) <= kMinCostRows ||
      ClassifyCoverage(dataset) != Coverage::kSample || HasEqualityClause(dataset))
    return false;
  const auto varied_count = static_cast<int>(std::ranges::count_if(dataset.values, IsVaried));
  const std::vector<int> changes = CountChanges(dataset);
  const auto base = std::ranges::find(changes, 0);
  const double mean = std::accumulate(changes.begin(), changes.end(), 0.0) / dataset.row_count();
  return base != changes.end() && dataset.outcomes.failed[base - changes.begin()] == 0 &&
         mean <= std::max(1.0, kMaxChangedFraction * varied_count) &&
         (mean <= 1 || dataset.row_count() <= kMaxRowsPerOption * varied_count);
}

absl::StatusOr<EstimatorFit> FitCostEstimators(const EstimatorRequest& request) {
  const TrainOptions& options = request.options;
  if (!UsesDefaultMethod(options))
    return InvalidArgumentError(
        "an additive cost model does not support a strategy, tree shape, folds or certificate; "
        "remove those flags");
  if (HasEqualityClause(request.dataset))
    return InvalidArgumentError("an additive cost model requires an inequality limit, not '=='");
  const TermColumns terms(request.data);
  CostRequest costs = {
      .dataset = request.dataset,
      .terms = terms,
      .rows = MakeIndexRange(request.dataset.row_count()),
      .max_tests = std::min<size_t>(
          {kMaxCostTests, static_cast<size_t>(options.max_leaves.value_or(INT32_MAX)),
           static_cast<size_t>(options.max_bytes.value_or(INT32_MAX)) / 32}),
      .seed = options.seed,
      .prior = request.prior};
  RETURN_IF_ERROR(SelectCostRows(costs));
  EstimatorFit fit = {.rows = costs.rows, .extra_change_count = CountExtraChanges(costs)};
  for (const std::string& metric : request.metrics) {
    options.progress(EscapeControlCharacters(metric) + ": adding up the costs");
    ASSIGN_OR_RETURN(CostEstimator fitted, FitCostEstimator(costs, metric));
    fitted.estimator.set_is_informative(true);
    *fit.stored.add_per_metric() = std::move(fitted.estimator);
    fit.held_out[metric] = std::move(fitted.held_out);
  }
  StoreReferences(request.dataset, {fit.rows[0]}, fit.stored);
  fit.stored.set_has_base(true);
  return fit;
}

}  // namespace espalier
