#include "trainer/input/tables/metric_column.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/messages.h"
#include "base/parallel.h"
#include "base/parameter.h"
#include "base/status.h"
#include "model/model.h"

namespace espalier {
namespace {

// Older versions of Kernel Tuner write this time for a failed run.
constexpr double kFailedTimeSentinel = 1e20;
// Number of lowest distinct measurements used to estimate their spacing.
constexpr size_t kNeighborCount = 6;
// If values really extend down to zero, the gap above zero exceeds this many spacings in about 1%
// of tables.
constexpr double kMinGapToSpacingRatio = 8;

struct MetricCell {
  std::optional<RunStatus> status;  // nullopt if the cell cannot be parsed.
  Quantity quantity = {};
  double value = NAN;
};

using FailedValues = std::optional<std::vector<double>>;

MetricCell MakeMetricCell(const Quantity& quantity, const Unit& unit,
                          const FailedValues& failed_values) {
  const double value = quantity.ToUnit(unit);
  const bool has_failed = !std::isfinite(quantity.number) ||
                          quantity.number == kFailedTimeSentinel ||
                          (failed_values && std::ranges::contains(*failed_values, value));
  return {has_failed ? RunStatus::kFailed : RunStatus::kOk, quantity, value};
}

MetricCell ParseMetricCell(absl::string_view text, const Unit& unit,
                           const FailedValues& failed_values) {
  if (const std::optional<Quantity> quantity = ParseQuantity(text))
    return MakeMetricCell(*quantity, unit, failed_values);
  if (IsMissingNumber(text) || IsErrorCell(text) || text == "None") return {RunStatus::kUnfinished};
  const absl::string_view unsigned_text = absl::StripPrefix(absl::StripPrefix(text, "-"), "+");
  if (absl::EqualsIgnoreCase(unsigned_text, "inf") ||
      absl::EqualsIgnoreCase(unsigned_text, "infinity"))
    return {RunStatus::kFailed};
  const std::optional<RunStatus> status = ParseRunStatus(text);
  return {status == RunStatus::kOk ? std::nullopt : status};
}

absl::Status MakeNotANumberError(const Table& table, const Column& column, int row) {
  return InvalidArgumentError(
      "%s: column %s holds %s, which is not a plain number; %s", table.FormatRowLocation(row),
      QuoteString(column.name), QuoteString(column.cell(row)),
      absl::StrContains(column.cell(row), ',')
          ? "write it with a decimal point and no thousands separator"
          : "its unit may be one of bytes or of time. Leave it empty if it was not "
            "measured, or write 'failed'");
}

absl::Status CheckLimitDimension(const Clause& clause, Dimension dimension) {
  const Dimension limit_dimension = clause.limit.unit.value_or(Unit()).dimension;
  if (dimension == Dimension::kNone || limit_dimension == Dimension::kNone ||
      limit_dimension == dimension)
    return absl::OkStatus();
  return InvalidArgumentError("column %s is %s, and its limit is not", QuoteString(clause.metric),
                              dimension == Dimension::kBytes ? "a size" : "a time");
}

// Checks that the cells and the limit all have one dimension, bytes or time. A unitless number
// among cells with units is ambiguous, unless it is 0 or -1 or the column's name has a unit.
absl::Status CheckUnits(const Table& table, const Column& column,
                        const std::vector<MetricCell>& cells, const Clause& clause) {
  const Unit column_unit = ParseColumnUnit(column.name);
  const auto has_unit = [](const MetricCell& cell) {
    return cell.quantity.unit.dimension != Dimension::kNone;
  };
  const auto example = std::ranges::find_if(cells, has_unit);
  const Dimension dimension = column_unit.dimension != Dimension::kNone || example == cells.end()
                                  ? column_unit.dimension
                                  : example->quantity.unit.dimension;
  bool is_scaled = false;
  for (int code = 0; code < std::ssize(cells) && example != cells.end(); ++code) {
    const Quantity& quantity = cells[code].quantity;
    is_scaled |= has_unit(cells[code]) && cells[code].value != quantity.number;
    const bool is_unambiguous = has_unit(cells[code])
                                    ? quantity.unit.dimension == dimension
                                    : quantity.number == 0 || quantity.number == -1 ||
                                          column_unit.dimension != Dimension::kNone;
    if (cells[code].status == RunStatus::kOk && !is_unambiguous)
      return InvalidArgumentError(
          "%s: column %s holds %s, but also %s; give each value a unit of the same kind",
          table.FormatRowLocation(column.FindRow(code)), QuoteString(column.name),
          QuoteString(column.texts[code]), QuoteString(column.texts[example - cells.begin()]));
  }
  RETURN_IF_ERROR(CheckLimitDimension(clause, dimension));
  if (is_scaled && clause.limit.unit == Unit() && column_unit.dimension == Dimension::kNone)
    return InvalidArgumentError("column %s holds values such as %s, so its limit needs a unit too",
                                QuoteString(column.name),
                                QuoteString(column.texts[example - cells.begin()]));
  return absl::OkStatus();
}

// Returns the unit in which to print the metric. The unit of `limit` overrides `column_unit`, which
// overrides the units of `cells`.
MetricUnit SelectDisplayUnit(const Unit& column_unit, const std::vector<MetricCell>& cells,
                             const Limit& limit) {
  MetricUnit display_unit = {.size = Quantity{1, column_unit}.ToUnit()};
  const auto apply_unit = [&](const Unit& unit) {
    if (unit.dimension == Dimension::kNone) return;
    display_unit.dimension = unit.dimension;
    display_unit.is_binary = unit.dimension == Dimension::kBytes && unit.factor > 1;
  };
  for (const MetricCell& cell : cells) apply_unit(cell.quantity.unit);
  apply_unit(column_unit);
  apply_unit(limit.unit.value_or(Unit()));
  return display_unit;
}

// Returns true if `sentinel` is much further below the other `values` than they are from each
// other.
bool IsLowOutlier(double sentinel, const std::vector<double>& values) {
  std::set<double> lowest;
  double highest = sentinel;
  for (const double value : values) {
    if (value < sentinel && value != -1) return false;
    if (!(value > std::max(sentinel, 0.0))) continue;
    highest = std::max(highest, value);
    if (lowest.size() == kNeighborCount && value > *lowest.rbegin()) continue;
    lowest.insert(value);
    if (lowest.size() > kNeighborCount) lowest.erase(std::prev(lowest.end()));
  }
  if (lowest.empty()) return false;
  if (sentinel < 0) return *lowest.begin() != 1 || !std::ranges::contains(values, 0);
  const double gap = *lowest.begin();
  const double spacing = (*lowest.rbegin() - gap) / static_cast<double>(lowest.size() - 1);
  return gap != 1 && (gap > highest - gap || gap > kMinGapToSpacingRatio * spacing);
}

// Fails if 0 or -1 is an outlier that `clause` would treat as a good result: it may mark a failed
// run.
absl::Status CheckSentinelValues(const Table& table, const Clause& clause,
                                 const std::vector<double>& values) {
  for (const double sentinel : {-1.0, 0.0}) {
    const auto first = std::ranges::find(values, sentinel);
    if (first == values.end() || clause.comparison == Comparison::kEqual ||
        (!clause.prefers_low() && !clause.IsMetBy(sentinel)) ||
        (clause.limit.percentile && !clause.prefers_low()) || !IsLowOutlier(sentinel, values))
      continue;
    return InvalidArgumentError(
        "%s: %s is %s in %s, far from all of its other values. If those runs failed, add %s; if "
        "that was measured, add %s",
        table.FormatRowLocation(static_cast<int>(first - values.begin())),
        QuoteString(clause.metric), FormatNumber(sentinel),
        FormatCount(std::ranges::count(values, sentinel), "row"),
        FormatParameter("failed_value", FormatNumber(sentinel)),
        FormatParameter("failed_value", "none"));
  }
  return absl::OkStatus();
}

// Converts `numbers`, which are in the unit that the metric's name states.
absl::StatusOr<MetricColumn> ConvertMetricNumbers(const std::vector<double>& numbers,
                                                  const Clause& clause,
                                                  const std::vector<uint8_t>& failed,
                                                  const FailedValues& failed_values) {
  const Unit unit = ParseColumnUnit(clause.metric);
  RETURN_IF_ERROR(CheckLimitDimension(clause, unit.dimension));
  MetricColumn result = {numbers, std::vector(numbers.size(), RunStatus::kOk),
                         SelectDisplayUnit(unit, {}, clause.limit)};
  for (size_t row = 0; row < numbers.size(); ++row) {
    if (failed[row] == 0 &&
        MakeMetricCell({numbers[row]}, unit, failed_values).status == RunStatus::kOk)
      continue;
    result.values[row] = NAN;
    result.statuses[row] = RunStatus::kFailed;
  }
  return result;
}

absl::StatusOr<MetricColumn> ParseMetricColumn(const Table& table, const Clause& clause,
                                               const std::vector<uint8_t>& failed,
                                               const FailedValues& failed_values) {
  constexpr int kTextsPerChunk = 4096;
  const Column* column = table.FindColumn(clause.metric);
  if (column == nullptr)
    return NotFoundError("%s has no column %s%s", table.path, QuoteString(clause.metric),
                         FormatSuggestion(clause.metric, table.GetColumnNames()));
  const Unit unit = ParseColumnUnit(column->name);
  std::vector<MetricCell> cells(column->texts.size());
  RunParallelChunks(column->texts.size(), kTextsPerChunk, [&](int first, int end) {
    for (int code = first; code < end; ++code)
      cells[code] = ParseMetricCell(column->texts[code], unit, failed_values);
  });
  RETURN_IF_ERROR(CheckUnits(table, *column, cells, clause));
  MetricColumn result = {std::vector<double>(table.row_count(), NAN),
                         std::vector(table.row_count(), RunStatus::kFailed),
                         SelectDisplayUnit(unit, cells, clause.limit)};
  for (int row = 0; row < table.row_count(); ++row) {
    const MetricCell& cell = cells[column->codes[row]];
    if (failed[row] != 0) continue;
    if (!cell.status) return MakeNotANumberError(table, *column, row);
    result.statuses[row] = *cell.status;
    if (cell.status == RunStatus::kOk) result.values[row] = cell.value;
  }
  return result;
}

}  // namespace

absl::StatusOr<MetricColumn> ReadMetricColumn(const Table& table, const Clause& clause,
                                              const std::vector<uint8_t>& failed,
                                              const FailedValues& failed_values) {
  ASSIGN_OR_RETURN(MetricColumn result,
                   table.results && table.results->metrics.contains(clause.metric)
                       ? ConvertMetricNumbers(table.results->metrics.at(clause.metric), clause,
                                              failed, failed_values)
                       : ParseMetricColumn(table, clause, failed, failed_values));
  if (!failed_values) RETURN_IF_ERROR(CheckSentinelValues(table, clause, result.values));
  return result;
}

}  // namespace espalier
