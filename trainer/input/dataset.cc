#include "trainer/input/dataset.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/messages.h"
#include "base/parallel.h"
#include "base/parameter.h"
#include "base/random.h"
#include "base/status.h"
#include "trainer/input/tables/blank_cells.h"
#include "trainer/input/tables/column_roles.h"
#include "trainer/input/tables/module_macros.h"
#include "trainer/input/tables/parent_options.h"

namespace espalier {
namespace {

using NameSet = absl::flat_hash_set<std::string>;

std::vector<std::string> FindGlobMatches(const std::string& glob,
                                         const std::vector<std::string>& names) {
  return names | std::views::filter([&](const std::string& name) {
           return MatchesOptionGlob(ToText(glob), ToText(name));
         }) |
         std::ranges::to<std::vector>();
}

// Returns the names of the columns that match `globs`. An exact column name is not treated as a
// glob. A glob without a match is an error that names `parameter`, unless that is null.
absl::StatusOr<NameSet> MatchColumns(const std::vector<std::string>& globs, const char* parameter,
                                     const Table& table) {
  const std::vector<std::string> names = table.GetColumnNames();
  const NameSet all_names(names.begin(), names.end());
  NameSet matched;
  for (const std::string& glob : globs) {
    const std::vector<std::string> matches =
        all_names.contains(glob) ? std::vector{glob} : FindGlobMatches(glob, names);
    matched.insert(matches.begin(), matches.end());
    if (matches.empty() && parameter != nullptr) {
      return NotFoundError("%s names %s, which is not a column of %s%s", FormatParameter(parameter),
                           QuoteString(glob), table.path, FormatSuggestion(glob, names));
    }
  }
  return matched;
}

struct ColumnNameSets {
  NameSet ignored;
  NameSet options;
  NameSet outcomes;
};

struct AmbiguousColumn {
  std::string name;
  std::string reason;  // A clause that follows the name.
};

// Returns an error that lists `columns`, unless there are none.
absl::Status CheckAmbiguousColumns(const Table& table,
                                   const std::vector<AmbiguousColumn>& columns) {
  constexpr size_t kMaxListedColumns = 12;
  if (columns.empty()) return absl::OkStatus();
  const auto names =
      columns | std::views::transform(&AmbiguousColumn::name) | std::ranges::to<std::vector>();
  std::string lines;
  for (const auto& [name, reason] : columns | std::views::take(kMaxListedColumns))
    absl::StrAppend(&lines, "\n  ", QuoteString(name), " ", reason);
  if (names.size() > kMaxListedColumns) {
    absl::StrAppend(&lines, "\n  and ", names.size() - kMaxListedColumns, " more");
  }
  return InvalidArgumentError(
      "%s: %s could be either an option or a measurement. "
      "A model that uses measurements as inputs scores perfectly but is "
      "useless.%s\nPass each column to one of these:\n"
      "  %s   if it is not an option\n  %s   if it is",
      table.path, names.size() == 1 ? "a column" : "some columns", lines,
      FormatListParameter("ignore", names), FormatListParameter("option", names));
}

// Removes every column that is not an option from `table`.
absl::Status SelectOptionColumns(const ColumnNameSets& columns, Table& table, Dataset& dataset) {
  std::vector<InferredRole> inferred_roles(table.columns.size());
  const auto is_candidate = [&](const Column& column) {
    return !columns.ignored.contains(column.name) && !columns.outcomes.contains(column.name) &&
           !IsMetadataColumn(column) && !column.is_alias;
  };
  RunParallelLoop(static_cast<int>(inferred_roles.size()), [&](int i) {
    const Column& column = table.columns[i];
    if (is_candidate(column) && !columns.options.contains(column.name)) {
      inferred_roles[i] = InferColumnRole(column, i == 0);
    }
  });
  std::vector<Column> option_columns;
  std::vector<AmbiguousColumn> ambiguous;
  for (auto [column, inferred] : std::views::zip(table.columns, inferred_roles)) {
    if (inferred.role == Role::kAmbiguous) {
      ambiguous.push_back({column.name, inferred.reason});
    } else if (inferred.role != Role::kOption) {
      if (inferred.role == Role::kRowNumber) dataset.waived.push_back(column.name);
      dataset.notes.push_back(
          absl::StrCat("left out column ", QuoteString(column.name), ", which ",
                       inferred.role == Role::kEmpty ? "is empty" : "numbers the rows"));
    } else if (is_candidate(column)) {
      option_columns.push_back(std::move(column));
    }
  }
  RETURN_IF_ERROR(CheckAmbiguousColumns(table, ambiguous));
  if (option_columns.empty()) {
    return NotFoundError(
        "%s has no option columns; if a column contains paths of .config files, pass it to %s",
        table.path, FormatParameter("config_column"));
  }
  table.columns = std::move(option_columns);
  return absl::OkStatus();
}

// Returns 1 for each row with a missing option value, and appends the affected columns to `names`.
// Fails if a column is missing in over half of the rows, unless the user declared it an option.
absl::StatusOr<std::vector<uint8_t>> FindIncompleteRows(const ColumnNameSets& columns,
                                                        const Table& table,
                                                        std::vector<std::string>& names) {
  std::vector<std::vector<int>> missing(table.columns.size());
  RunParallelLoop(static_cast<int>(missing.size()),
                  [&](int i) { missing[i] = FindMissingRows(table, table.columns[i]); });
  std::vector<uint8_t> is_incomplete(table.row_count());
  std::vector<AmbiguousColumn> ambiguous;
  for (const auto [column, rows] : std::views::zip(table.columns, missing)) {
    if (rows.empty()) continue;
    const absl::string_view first = column.cell(rows[0]);
    names.push_back(column.name);
    if (IsErrorCell(first)) absl::StrAppend(&names.back(), " is ", first);
    for (const int row : rows) is_incomplete[row] = 1;
    if (2 * std::ssize(rows) <= table.row_count() || columns.options.contains(column.name))
      continue;
    ambiguous.push_back(
        {column.name, absl::StrFormat("is blank in %d of %d rows, which would be skipped",
                                      rows.size(), table.row_count())});
  }
  RETURN_IF_ERROR(CheckAmbiguousColumns(table, ambiguous));
  return is_incomplete;
}

absl::Status SelectCompleteRows(const ColumnNameSets& columns, Table& table, Dataset& dataset) {
  std::vector<std::string> blank_columns;
  ASSIGN_OR_RETURN(const std::vector<uint8_t> has_blank,
                   FindIncompleteRows(columns, table, blank_columns));
  std::vector<int> complete_rows;
  std::vector<int> unmeasured_rows;
  std::vector<int> incomplete_rows;
  for (int row = 0; row < table.row_count(); ++row) {
    if (dataset.outcomes.measured[row] == 0) {
      unmeasured_rows.push_back(row);
    } else {
      (has_blank[row] != 0 ? incomplete_rows : complete_rows).push_back(row);
    }
  }
  const auto note_skipped_rows = [&](const std::vector<int>& rows, const std::string& reason) {
    if (rows.empty()) return;
    dataset.notes.push_back(absl::StrCat("skipped ", FormatCount(rows.size(), "row"), " with ",
                                         reason, "; the first is ",
                                         table.FormatRowLocation(rows[0])));
  };
  note_skipped_rows(unmeasured_rows, "no measurement");
  note_skipped_rows(incomplete_rows,
                    absl::StrCat("blank options (", FormatList(blank_columns, 4), ")"));
  if (complete_rows.empty()) {
    return FailedPreconditionError(
        "%s has no row to learn from: %s%s", table.path, dataset.notes.back(),
        incomplete_rows.empty()
            ? ""
            : ". Fill the cells in, or add " + FormatListParameter("ignore", blank_columns));
  }
  dataset.skipped_row_count = table.row_count() - static_cast<int>(complete_rows.size());
  table.RetainRows(complete_rows);
  dataset.outcomes.RetainRows(complete_rows);
  std::erase_if(table.columns,
                [](const Column& column) { return !std::ranges::contains(FindBlanks(column), 0); });
  return absl::OkStatus();
}

// Adds a note if two categories differ only in case or a trailing dot. They are not merged, because
// `-Os` and `-OS` may be different values.
void NoteSimilarCategories(const Option& option, std::vector<std::string>& notes) {
  absl::flat_hash_map<std::string, const std::string*> normalized_categories;
  for (const std::string& category : option.categories) {
    const auto [other, is_new] = normalized_categories.try_emplace(
        absl::AsciiStrToLower(absl::StripSuffix(category, ".")), &category);
    if (is_new) continue;
    notes.push_back(
        absl::StrCat("option ", QuoteString(option.name), " has both ", QuoteString(*other->second),
                     " and ", QuoteString(category),
                     ", which count as different values; if they are one, spell them alike"));
    return;
  }
}

absl::Status InferOptionTypes(Table& table, Dataset& dataset) {
  for (Column& column : table.columns) {
    if (column.is_text || !ContainsVersionNumbers(column)) continue;
    column.is_text = true;
    dataset.notes.push_back(
        absl::StrCat("took option ", QuoteString(column.name),
                     " for versions, as in 3.9 and 3.10; if it holds numbers, write 3.10 as 3.1"));
  }
  std::vector<absl::StatusOr<TypedColumn>> typed(table.columns.size());
  RunParallelLoop(static_cast<int>(typed.size()),
                  [&](int i) { typed[i] = InferColumnType(table, table.columns[i]); });
  for (absl::StatusOr<TypedColumn>& column : typed) {
    RETURN_IF_ERROR(column.status());
    NoteSimilarCategories(column->option, dataset.notes);
    dataset.options.push_back(std::move(column->option));
    dataset.values.push_back(std::move(column->values));
  }
  InferParentOptions(table, dataset);
  return absl::OkStatus();
}

// Returns a hash of each row's option values. The first few options distinguish most rows, so
// further options are hashed, in batches of doubling size, only for rows whose hashes still
// collide.
std::vector<uint64_t> HashRows(const std::vector<OptionValues>& values, int row_count) {
  constexpr size_t kInitialOptionCount = 64;
  constexpr int kRowsPerChunk = 4096;
  std::vector<uint64_t> row_hashes(row_count);
  std::vector<int> colliding_rows = MakeIndexRange(row_count);
  for (size_t first = 0, count = kInitialOptionCount;
       first < values.size() && !colliding_rows.empty(); first += count, count *= 2) {
    RunParallelChunks(
        static_cast<int>(colliding_rows.size()), kRowsPerChunk, [&](int begin, int end) {
          for (size_t option = first; option < std::min(values.size(), first + count); ++option) {
            for (int i = begin; i < end; ++i)
              row_hashes[colliding_rows[i]] =
                  DeriveSeed(row_hashes[colliding_rows[i]], values[option][colliding_rows[i]]);
          }
        });
    if (first + count >= values.size()) break;
    absl::flat_hash_map<uint64_t, int> counts;
    for (const int row : colliding_rows) ++counts[row_hashes[row]];
    std::erase_if(colliding_rows, [&](int row) { return counts[row_hashes[row]] == 1; });
  }
  return row_hashes;
}

void MergeDuplicateRows(Dataset& dataset) {
  dataset.run_count = dataset.row_count();
  const std::vector<int> unique_rows =
      dataset.outcomes.MergeDuplicateRows(HashRows(dataset.values, dataset.row_count()));
  if (dataset.row_count() == dataset.run_count) return;
  RunParallelLoop(static_cast<int>(dataset.values.size()), [&](int option) {
    dataset.values[option] = dataset.values[option].SelectRows(unique_rows);
  });
  dataset.notes.push_back(absl::StrCat("the ", dataset.run_count, " rows are runs of ",
                                       FormatCount(dataset.row_count(), "configuration"),
                                       "; each counts as one row, with its mean"));
}

std::string FormatMeasuredRanges(const Objective& objective, const Outcomes& outcomes) {
  std::string ranges;
  for (const Clause& clause : objective.clauses) {
    double min = INFINITY;
    double max = -INFINITY;
    for (const double value : outcomes.metrics.at(clause.metric)) {
      min = std::fmin(min, value);
      max = std::fmax(max, value);
    }
    absl::StrAppend(&ranges, ranges.empty() ? "" : ", and ", EscapeControlCharacters(clause.metric),
                    " was measured from ", FormatNumber(min), " to ", FormatNumber(max));
  }
  return ranges;
}

absl::Status ResolveObjectives(const std::string& path, Dataset& dataset) {
  if (!std::ranges::contains(dataset.outcomes.failed, 0)) {
    return FailedPreconditionError("every run in %s failed, so there is nothing to learn", path);
  }
  for (Objective& objective : dataset.objectives) {
    if (!objective.is_budget()) continue;
    for (Clause& clause : objective.clauses) {
      clause.limit = {ResolveLimit(clause.limit, dataset.outcomes.GetUniformSample(clause.metric),
                                   clause.metric)};
    }
    const int64_t acceptable_count =
        std::ranges::count(dataset.outcomes.ComputeAcceptableMask(objective.clauses), 1);
    if (acceptable_count == 0 || acceptable_count == dataset.row_count())
      dataset.notes.push_back(absl::StrCat(
          acceptable_count == 0 ? "no" : "every", " row meets '", FormatClauses(objective.clauses),
          "': ", FormatMeasuredRanges(objective, dataset.outcomes)));
  }
  return absl::OkStatus();
}

// Maps each metric that has parts to one file per table row.
using PartsFiles = std::map<std::string, std::vector<PartsFile>>;

absl::StatusOr<PartsFiles> TakePartsFiles(Table& table, const ColumnRoles& roles,
                                          const Outcomes& outcomes) {
  if (table.results) return std::move(table.results->parts);
  PartsFiles files;
  for (const auto& [metric, name] : roles.parts) {
    const Column* column = table.FindColumn(name);
    if (column == nullptr || !outcomes.metrics.contains(metric))
      return NotFoundError("%s needs a metric of the model and a column of %s; it has %s",
                           FormatParameter("parts", absl::StrCat(metric, "=", name)), table.path,
                           FormatList(table.GetColumnNames()));
    for (int row = 0; row < table.row_count(); ++row) {
      const absl::string_view cell = column->cell(row);
      if (cell.empty() && !std::isnan(outcomes.metrics.at(metric)[row]))
        return InvalidArgumentError("%s: column %s has no file path", table.FormatRowLocation(row),
                                    QuoteString(name));
      files[metric].push_back({table.ResolveCellPath(cell), table.FormatRowLocation(row)});
    }
  }
  return files;
}

// Removes the metrics that `outcomes` lacks, and clears the path of each run that has no value.
void DropUnusedPartsFiles(const Outcomes& outcomes, PartsFiles& files_by_metric) {
  std::erase_if(files_by_metric,
                [&](const auto& entry) { return !outcomes.metrics.contains(entry.first); });
  for (auto& [metric, files] : files_by_metric) {
    for (auto [file, total] : std::views::zip(files, outcomes.metrics.at(metric))) {
      if (std::isnan(total)) file.path.clear();
    }
  }
}

absl::Status AddParts(PartsFiles files_by_metric, Dataset& dataset) {
  for (auto& [metric, files] : files_by_metric) {
    RetainElements(dataset.outcomes.source_rows, files);
    ASSIGN_OR_RETURN(dataset.parts[metric],
                     ReadParts(files, dataset.outcomes.metrics.at(metric), dataset.notes));
    if (MetricUnit& unit = dataset.outcomes.units[metric]; unit.dimension == Dimension::kNone)
      unit.dimension = Dimension::kBytes;
  }
  return absl::OkStatus();
}

void NoteOutcomeColumns(const ColumnNameSets& columns, const Table& table, Dataset& dataset) {
  for (const Column& column : table.columns) {
    if (!columns.outcomes.contains(column.name) || dataset.outcomes.metrics.contains(column.name) ||
        column.name == "status")
      continue;
    dataset.notes.push_back(absl::StrCat("took column ", QuoteString(column.name),
                                         " for how each run ended; if it is an option, add ",
                                         FormatListParameter("option", {column.name})));
  }
}

}  // namespace

// An outcome column is overridden only by its exact name, not by a glob.
OutcomeRoles GetOutcomeRoles(const ColumnRoles& roles) {
  OutcomeRoles outcome_roles = {roles.ignored, roles.failed_values};
  outcome_roles.non_outcome_columns.append_range(roles.options);
  return outcome_roles;
}

std::optional<Level> FindLevel(const Dataset& dataset,
                               const proto::Findings::Assignment& assignment) {
  const auto option = std::ranges::find(dataset.options, assignment.option(), &Option::name);
  if (option == dataset.options.end()) return std::nullopt;
  const Level level = {static_cast<int>(option - dataset.options.begin()),
                       ReadValue(Domain{*option}, {{}, ToText(assignment.value())}).key};
  return std::ranges::contains(dataset.values[level.option].keys, level.key) ? std::optional(level)
                                                                             : std::nullopt;
}

absl::StatusOr<Dataset> MakeDataset(Table table, std::vector<Objective> objectives,
                                    const ColumnRoles& roles) {
  if (table.row_count() == 0) {
    return InvalidArgumentError("%s has a header and no rows", table.path);
  }
  ColumnNameSets columns;
  // `roles.ignored` may name a column that the table lacks; later checks still ignore it.
  ASSIGN_OR_RETURN(columns.ignored, MatchColumns(roles.ignored, nullptr, table));
  ASSIGN_OR_RETURN(columns.options, MatchColumns(roles.options, "option", table));
  const OutcomeRoles outcome_roles = GetOutcomeRoles(roles);
  columns.outcomes = std::ranges::to<NameSet>(FindOutcomeColumns(table, objectives, outcome_roles));

  Dataset dataset;
  dataset.waived = roles.ignored;
  dataset.objectives = std::move(objectives);
  ASSIGN_OR_RETURN(dataset.outcomes, ReadOutcomes(table, dataset.objectives, outcome_roles));
  dataset.failed_values = roles.failed_values.value_or(std::vector<double>());
  NoteOutcomeColumns(columns, table, dataset);
  const std::vector<std::string> names = table.GetColumnNames();
  for (const std::string& glob : roles.ignored) {
    if (FindGlobMatches(glob, names).empty()) {
      dataset.notes.push_back(absl::StrCat(FormatParameter("ignore"), " names ", QuoteString(glob),
                                           ", which is not a column",
                                           FormatSuggestion(glob, names)));
    }
  }
  ASSIGN_OR_RETURN(PartsFiles parts, TakePartsFiles(table, roles, dataset.outcomes));
  DropUnusedPartsFiles(dataset.outcomes, parts);
  for (const auto& [metric, column] : roles.parts)
    columns.ignored.insert(dataset.waived.emplace_back(column));
  RETURN_IF_ERROR(SelectOptionColumns(columns, table, dataset));
  MergeModuleColumns(table);
  RETURN_IF_ERROR(SelectCompleteRows(columns, table, dataset));
  RETURN_IF_ERROR(InferOptionTypes(table, dataset));
  if (!table.extents.empty())
    dataset.source = std::ranges::contains(table.extents, Extent::kFile)
                         ? Source::kFilesWithoutBanner
                         : Source::kFilesWithBanner;
  MergeDuplicateRows(dataset);
  RETURN_IF_ERROR(ResolveObjectives(table.path, dataset));
  RETURN_IF_ERROR(AddParts(std::move(parts), dataset));
  return dataset;
}

}  // namespace espalier
