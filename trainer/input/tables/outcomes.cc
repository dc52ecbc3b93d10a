#include "trainer/input/tables/outcomes.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "absl/container/flat_hash_map.h"
#include "base/random.h"
#include "base/status.h"
#include "espalier/number.h"
#include "model/model.h"
#include "trainer/input/tables/metric_column.h"
#include "trainer/input/tables/run_status.h"

namespace espalier {
namespace {

bool IsMetric(const std::vector<Objective>& objectives, const std::string& name) {
  return std::ranges::any_of(objectives, [&](const Objective& objective) {
    return std::ranges::contains(objective.clauses, name, &Clause::metric);
  });
}

void ApplyRunStatuses(const std::vector<RunStatus>& statuses, Outcomes& outcomes) {
  for (const auto [row, status] : std::views::enumerate(statuses)) {
    if (status == RunStatus::kFailed) outcomes.failed[row] = 1;
    if (status == RunStatus::kUnfinished) outcomes.measured[row] = 0;
  }
}

// Merged rows take the minimum Draw: a row that influenced training cannot count as held out, and a
// row that was also drawn uniformly counts as uniform.
static_assert(Draw::kUniform < Draw::kActive && Draw::kActive < Draw::kHeldOut);

}  // namespace

std::vector<uint8_t> Outcomes::ComputeAcceptableMask(const std::vector<Clause>& clauses) const {
  std::vector<uint8_t> acceptable(failed.size(), 1);
  for (const Clause& clause : clauses) {
    const std::vector<double>& values = metrics.at(clause.metric);
    for (size_t row = 0; row < values.size(); ++row) {
      if (!clause.IsMetBy(values[row])) acceptable[row] = 0;
    }
  }
  return acceptable;
}

std::vector<double> Outcomes::GetUniformSample(const std::string& metric) const {
  const std::vector<double>& values = metrics.at(metric);
  std::vector<double> uniform;
  for (const auto [value, draw] : std::views::zip(values, draws)) {
    if (draw != Draw::kActive && !std::isnan(value)) uniform.push_back(value);
  }
  return uniform.empty() ? values : uniform;
}

std::vector<double> Outcomes::ComputePercentiles(const std::string& metric) const {
  std::vector<double> sorted = GetUniformSample(metric);
  std::erase_if(sorted, [](double value) { return std::isnan(value); });
  std::ranges::sort(sorted);
  return std::views::iota(0, 101) |
         std::views::transform([&](int percent) { return ComputePercentile(sorted, percent); }) |
         std::ranges::to<std::vector>();
}

void Outcomes::RetainRows(const std::vector<int>& rows) {
  for (auto& [name, values] : metrics) RetainElements(rows, values);
  RetainElements(rows, failed);
  RetainElements(rows, measured);
  RetainElements(rows, draws);
  RetainElements(rows, source_rows);
}

std::vector<int> Outcomes::MergeDuplicateRows(const std::vector<uint64_t>& row_hashes) {
  absl::flat_hash_map<uint64_t, int> first_row_by_hash;
  first_row_by_hash.reserve(row_hashes.size());
  std::vector<int> unique_rows;
  std::vector<int> run_counts(row_hashes.size(), 1);
  for (int row = 0; row < std::ssize(row_hashes); ++row) {
    if (measured[row] == 0) continue;
    const int first = first_row_by_hash.try_emplace(row_hashes[row], row).first->second;
    if (first == row) {
      unique_rows.push_back(row);
      continue;
    }
    ++run_counts[first];
    failed[first] |= failed[row];
    draws[first] = std::min(draws[first], draws[row]);
    for (auto& [name, values] : metrics)
      values[first] =
          failed[first] != 0 ? NAN : std::lerp(values[first], values[row], 1.0 / run_counts[first]);
  }
  RetainRows(unique_rows);
  return unique_rows;
}

std::vector<std::string> FindOutcomeColumns(const Table& table,
                                            const std::vector<Objective>& objectives,
                                            const OutcomeRoles& roles) {
  std::vector<std::string> names;
  if (table.results) return names;
  for (const Column& column : table.columns) {
    if (IsMetric(objectives, column.name) ||
        (IsOutcomeColumn(column) && !std::ranges::contains(roles.non_outcome_columns, column.name)))
      names.push_back(column.name);
  }
  return names;
}

absl::StatusOr<Outcomes> ReadOutcomes(const Table& table, const std::vector<Objective>& objectives,
                                      const OutcomeRoles& roles) {
  Outcomes outcomes = {.metrics = {},
                       .failed = std::vector<uint8_t>(table.row_count(), 0),
                       .measured = std::vector<uint8_t>(table.row_count(), 1),
                       .draws = ReadDraws(table),
                       .source_rows = MakeIndexRange(table.row_count())};
  if (table.results) ApplyRunStatuses(table.results->statuses, outcomes);
  for (const std::string& name : FindOutcomeColumns(table, objectives, roles)) {
    if (IsMetric(objectives, name)) continue;
    ASSIGN_OR_RETURN(const std::vector<RunStatus> statuses,
                     ReadRunStatuses(table, *table.FindColumn(name)));
    ApplyRunStatuses(statuses, outcomes);
  }
  for (const Objective& objective : objectives) {
    for (const Clause& clause : objective.clauses) {
      ASSIGN_OR_RETURN(MetricColumn column,
                       ReadMetricColumn(table, clause, outcomes.failed, roles.failed_values));
      ApplyRunStatuses(column.statuses, outcomes);
      outcomes.metrics[clause.metric] = std::move(column.values);
      if (MetricUnit& unit = outcomes.units[clause.metric]; unit.dimension == Dimension::kNone)
        unit = column.unit;
    }
  }
  for (int row = 0; row < table.row_count(); ++row) {
    outcomes.measured[row] |= outcomes.failed[row];
    if (outcomes.failed[row] == 0 && outcomes.measured[row] != 0) continue;
    for (auto& [name, values] : outcomes.metrics) values[row] = NAN;
  }
  return outcomes;
}

}  // namespace espalier
