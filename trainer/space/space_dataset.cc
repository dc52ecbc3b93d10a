#include "trainer/space/space_dataset.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "base/globs.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "espalier/number.h"
#include "trainer/input/tables/blank_cells.h"
#include "trainer/input/tables/run_status.h"
#include "trainer/space/constraint_guards.h"
#include "trainer/space/keys.h"
#include "trainer/space/sampling/completer.h"
#include "trainer/space/sampling/samplers.h"
#include "trainer/space/solving/constraint_conflict.h"
#include "trainer/space/substitutions.h"

namespace espalier {
namespace {

constexpr size_t kUnmeasuredSampleCount = 30'000;
constexpr size_t kMaxSampledCells = 100'000'000;

// A table column that corresponds to an option of the space.
struct OptionColumn {
  const Column* column = nullptr;
  const SpaceOption* option = nullptr;
  std::vector<int> values = {};  // By text code: a value index, kBlank or kNotInSpace.
};
constexpr int kNotInSpace = -1;
constexpr int kBlank = -2;

// Returns 0, 1 or kBlank for the Boolean `option`. A Kconfig space represents a string or number
// option as a Boolean that is true if it is set. A `text` of "" or "0" is ambiguous, so it is
// blank.
int GetSwitchValue(const std::optional<Setting>& setting, absl::string_view text,
                   const SpaceOption& option) {
  if (!setting || IsUnset(*setting) || (text != "0" && option.FindValue(text) == 0)) return 0;
  return text.empty() || text == "0" ? kBlank : 1;
}

OptionColumn MapColumnValues(const Column& column, const SpaceOption& option) {
  OptionColumn option_column = {&column, &option};
  const std::vector<uint8_t> blanks = FindBlanks(column);
  for (int code = 0; code < column.texts.size(); ++code) {
    const absl::string_view text = column.texts[code];
    if (column.from_files() && option.is_boolean()) {
      option_column.values.push_back(GetSwitchValue(column.setting(code), text, option));
    } else {
      option_column.values.push_back(
          blanks[code] != 0 || text.empty() ? kBlank : option.FindRepresentativeValue(text));
    }
  }
  return option_column;
}

absl::Status ValidateColumnValues(const OptionColumn& option_column, const Table& table,
                                  const Space& space, std::vector<std::string>& notes) {
  std::vector<std::string> unknown_values;
  for (const auto [text, value] :
       std::views::zip(option_column.column->texts.view(), option_column.values)) {
    if (value == kNotInSpace) unknown_values.emplace_back(text);
  }
  if (unknown_values.empty()) return absl::OkStatus();
  const std::string message =
      absl::StrFormat("option %s is %s in %s, but %s gives it %s",
                      QuoteString(option_column.option->name), FormatList(unknown_values, 5),
                      table.path, space.path, FormatList(option_column.option->values, 5));
  if (std::ranges::max(option_column.values) < 0) {
    return InvalidArgumentError("%s. The two do not match; correct one, or add %s", message,
                                FormatListParameter("ignore", {option_column.column->name}));
  }
  notes.push_back(message);
  return absl::OkStatus();
}

void NoteInvalidRows(const std::vector<OptionColumn>& columns, const Table& table,
                     const Space& space, std::vector<std::string>& notes) {
  Completer completer(space);
  int invalid_count = 0;
  std::string first_violation;
  Literals literals;
  for (int row = 0; row < table.row_count(); ++row) {
    literals.clear();
    for (const OptionColumn& option_column : columns) {
      const int value = option_column.values[option_column.column->codes[row]];
      if (value >= 0) literals.push_back(option_column.option->literal(value));
    }
    if (!completer.IsSatisfiable(literals) && invalid_count++ == 0)
      first_violation = absl::StrCat(table.FormatRowLocation(row), ", against",
                                     ExplainConstraintConflict(space, literals));
  }
  if (invalid_count > 0) {
    notes.push_back(absl::StrCat(
        "the space forbids ", FormatCount(invalid_count, "measured row"),
        ", which are still learned from, though a check calls them invalid; the first is ",
        first_violation));
  }
}

// Removes from `table` the columns that are neither options of `space` nor have another role, and
// appends their names to `removed_columns`. Returns notes on mismatches between `table` and
// `space`.
absl::StatusOr<std::vector<std::string>> ReconcileColumns(
    Table& table, const std::vector<Objective>& objectives, const ColumnRoles& roles,
    const Space& space, std::vector<std::string>& removed_columns) {
  const auto matches_any_glob = [](const Column& column, const std::vector<std::string>& globs) {
    return std::ranges::contains(globs, column.name) || MatchesAnyGlob(globs, column.name);
  };
  const std::vector<std::string> outcomes =
      FindOutcomeColumns(table, objectives, GetOutcomeRoles(roles));
  std::vector<std::string> notes;
  std::vector<OptionColumn> columns;
  std::vector<std::string> missing = space.GetOptionNames();
  for (Column& column : table.columns) {
    const int option = space.MatchOption(column.name);
    if (option >= 0) missing[option].clear();
    if (matches_any_glob(column, roles.ignored) || IsMetadataColumn(column) ||
        std::ranges::contains(roles.parts | std::views::values, column.name) ||
        std::ranges::contains(outcomes, column.name))
      continue;
    if (option >= 0) {
      if (space.options()[option].kind == OptionKind::kCategory) column.RestoreText();
      columns.push_back(MapColumnValues(column, space.options()[option]));
      RETURN_IF_ERROR(ValidateColumnValues(columns.back(), table, space, notes));
    } else if (!column.from_files() && !matches_any_glob(column, roles.options)) {
      removed_columns.push_back(column.name);
    }
  }
  if (columns.empty()) {
    return NotFoundError("no column of %s is an option of %s, which has %s", table.path, space.path,
                         FormatList(space.GetOptionNames()));
  }
  NoteInvalidRows(columns, table, space, notes);
  std::erase(missing, "");
  if (!missing.empty() && !columns[0].column->from_files())
    notes.push_back("the table has no column for the space's " + FormatList(missing));
  if (!removed_columns.empty()) notes.push_back(DescribeUnnamedColumns(removed_columns));
  std::erase_if(table.columns, [&](const Column& column) {
    return std::ranges::contains(removed_columns, column.name);
  });
  return notes;
}

}  // namespace

std::string DescribeUnnamedColumns(const std::vector<std::string>& names) {
  return "left out the columns that the space does not name: " + FormatList(names);
}

std::vector<OptionValues> GetOptionValues(const std::vector<Option>& options, const Space& space,
                                          const std::vector<Point>& points) {
  std::vector<OptionValues> values(options.size());
  std::vector<std::pair<OptionValues*, int>> sources;
  for (size_t i = 0; i < options.size(); ++i) {
    const int space_index = space.MatchOption(options[i].name);
    if (space_index >= 0) values[i].keys = GetValueKeys(options[i], space.options()[space_index]);
    if (!values[i].keys.empty()) sources.emplace_back(&values[i], space_index);
  }
  for (const Point& point : points) {
    for (const auto& [column, space_index] : sources) column->codes.AppendCode(point[space_index]);
  }
  return values;
}

std::vector<Point> ConvertRowsToPoints(const Table& table, const Space& space) {
  std::vector<Point> points(table.row_count(), Point(space.options().size(), UINT16_MAX));
  std::vector<bool> has_column(space.options().size());
  for (const Column& column : table.columns) {
    const int option = space.MatchOption(column.name);
    if (option < 0) continue;
    has_column[option] = true;
    const SpaceOption& space_option = space.options()[option];
    const auto& texts = column.original_texts.size() > 0 && !space_option.is_number()
                            ? column.original_texts
                            : column.texts;
    for (int row = 0; row < table.row_count(); ++row)
      points[row][option] = space_option.FindRepresentativeValue(texts[column.codes[row]]);
  }
  for (Point& point : points) space.ApplySubstitutions(point);
  if (table.row_count() == 0 || !std::ranges::contains(has_column, false)) return points;
  Completer completer(space);
  for (Point& point : points) {
    for (size_t i = 0; i < point.size(); ++i) {
      if (point[i] != UINT16_MAX) completer.AddPreference(space.options()[i].literal(point[i]));
    }
    const Point completed = completer.CompletePoint();
    for (size_t i = 0; i < point.size(); ++i) point[i] = has_column[i] ? point[i] : completed[i];
  }
  return points;
}

absl::StatusOr<Dataset> MakeDatasetInSpace(Table table, std::vector<Objective> objectives,
                                           ColumnRoles roles, const Space& space,
                                           std::optional<uint64_t> seed) {
  if (table.row_count() == 0) return MakeDataset(std::move(table), std::move(objectives), roles);
  for (const Column& column : table.columns) {
    if (space.MatchOption(column.name) >= 0 && IsOutcomeColumn(column))
      roles.options.push_back(column.name);
  }
  ApplySubstitutions(space, table);
  std::vector<std::string> removed_columns;
  ASSIGN_OR_RETURN(const std::vector<std::string> notes,
                   ReconcileColumns(table, objectives, roles, space, removed_columns));
  roles.options.emplace_back("*");
  ASSIGN_OR_RETURN(Dataset dataset, MakeDataset(std::move(table), std::move(objectives), roles));
  dataset.notes.insert_range(dataset.notes.begin(), notes);
  dataset.waived.append_range(removed_columns);
  dataset.substitutions = TranslateSubstitutions(space, dataset);
  if (!seed) return dataset;
  AddConstraintGuards(space, dataset);
  if (const std::optional<Circuit> circuit = CompileCircuit(space, kCompileWorkLimit / 4)) {
    const size_t count =
        std::min(kUnmeasuredSampleCount, kMaxSampledCells / space.options().size());
    dataset.unmeasured =
        GetOptionValues(dataset.options, space, SampleUniformPoints(*circuit, count, *seed));
  } else {
    dataset.notes.push_back(space.path +
                            " is too hard to draw from, so unmeasured configurations are made up "
                            "from the measured ones");
  }
  return dataset;
}

}  // namespace espalier
