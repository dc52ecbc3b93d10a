#include "trainer/inference/table_check.h"

#include <algorithm>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/parallel.h"
#include "base/status.h"
#include "model/metadata.h"
#include "trainer/input/tables/column_roles.h"
#include "trainer/input/tables/run_status.h"

namespace espalier {
namespace {

// A table column, with each distinct cell text parsed once. The vectors are indexed by cell code.
struct ParsedColumn {
  const Column* column = nullptr;
  size_t option = kNotFound;
  std::vector<Setting> settings = {};    // Only if the table has configuration files.
  std::vector<Value> values = {};        // Only for an option column.
  std::vector<uint8_t> is_unknown = {};  // For other columns: 1 if the verdict becomes unknown.
};

// Returns the setting of `option` for the cell text `code`. A missing-number marker that is not a
// measured value becomes empty. An unknown category is read from its original text, as "0,1" may be
// a list and not a decimal number.
Setting ReadCellSetting(const Checker& checker, size_t option, const Column& column, int code) {
  Setting setting = *column.setting(code);
  const Value value = ReadValue(checker, option, setting);
  if (value.key == kOtherCategory && HasCategories(checker.option_kind(option)) &&
      column.original_texts.size() > 0)
    setting.value = ToText(column.original_texts[code]);
  if (IsMissingNumber(column.texts[code]) && checker.IsUnmeasured(option, value))
    setting.value = {};
  return setting;
}

bool IsSwitch(const Column& column) {
  for (int code = 0; code < column.texts.size(); ++code) {
    if (!IsMissingNumber(column.texts[code]) && GetTristateName(ToText(column.texts[code])).empty())
      return false;
  }
  return true;
}

class TableChecker {
 public:
  TableChecker(const ModelEvaluator& evaluator, const Table& table,
               const RowEvaluator& evaluate_row)
      : evaluator_(evaluator),
        table_(table),
        evaluate_row_(evaluate_row),
        default_values_(evaluator.BindRawConfiguration({}).values) {
    for (const Profile& profile : evaluator.model().profiles) {
      for (const Clause& clause : GetClauses(profile)) metrics_.push_back(clause.metric);
    }
    for (const Column& column : table.columns) {
      if (column.from_files()) {
        file_columns_.push_back(&column);
      } else if (const size_t option = evaluator.checker().FindOption(ToText(column.name));
                 option != kNotFound) {
        option_columns_.push_back({&column, option});
      } else if (!IsKnownNonOption(column)) {
        ParseOtherColumn(column);
      }
    }
    // Restores the order of a file, in which names without a prefix come first. EvaluateFileRow
    // moves the settings with `lacks_prefix` to the end.
    std::stable_partition(file_columns_.begin(), file_columns_.end(), [](const Column* column) {
      return !HasKconfigPrefix(ToText(column->name));
    });
    RunParallelLoop(static_cast<int>(option_columns_.size()),
                    [&](int i) { ParseOptionColumn(option_columns_[i]); });
  }

  absl::StatusOr<TableEvaluations> CheckRows(bool absent_is_off) && {
    constexpr size_t kCellsPerChunk = 1 << 16;
    RETURN_IF_ERROR(MatchOptions());
    extents_ = ComputeExtents(absent_is_off);
    result_.evaluations.resize(table_.row_count());
    result_.configuration_hashes.resize(table_.row_count());
    RunParallelChunks(table_.row_count(),
                      static_cast<int>(1 + kCellsPerChunk / table_.columns.size()),
                      [&](int first, int end) {
                        BoundConfiguration bound = {default_values_, {}};
                        Configuration configuration;
                        for (int row = first; row < end; ++row) {
                          if (extents_.empty()) {
                            EvaluateCellRow(row, bound);
                          } else {
                            EvaluateFileRow(row, configuration);
                          }
                          ApplyOtherColumns(row);
                        }
                      });
    if (!ignored_columns_.empty())
      result_.notes.push_back("passed over the columns that are not options: " +
                              FormatList(ignored_columns_));
    return std::move(result_);
  }

 private:
  bool IsKnownNonOption(const Column& column) const {
    return std::ranges::contains(metrics_, column.name) || IsMetadataColumn(column) ||
           IsOutcomeColumn(column) || evaluator_.checker().Waives(ToText(column.name));
  }

  void ParseOptionColumn(ParsedColumn& parsed) const {
    for (int code = 0; code < parsed.column->texts.size(); ++code) {
      const Setting setting =
          ReadCellSetting(evaluator_.checker(), parsed.option, *parsed.column, code);
      const Value value = ReadValue(evaluator_.checker(), parsed.option, setting);
      parsed.values.push_back(value.key == kNotGiven ? default_values_[parsed.option] : value);
      if (!table_.extents.empty()) parsed.settings.push_back(setting);
    }
  }

  void ParseOtherColumn(const Column& column) {
    const size_t near_miss = FindNearMiss(evaluator_.checker(), {ToText(column.name), {}}, false);
    if (evaluator_.IsWaived(column.name) ||
        (near_miss == kNotFound && (!IsSwitch(column) || IsRowNumberName(column.name)))) {
      ignored_columns_.push_back(column.name);
      return;
    }
    ParsedColumn& parsed = other_columns_.emplace_back(ParsedColumn{&column});
    for (int code = 0; code < column.texts.size(); ++code)
      parsed.is_unknown.push_back(near_miss != kNotFound || (!IsMissingNumber(column.texts[code]) &&
                                                             EnablesOption(*column.setting(code)))
                                      ? 1
                                      : 0);
    if (near_miss != kNotFound)
      result_.notes.push_back(
          absl::StrCat("column ", QuoteString(column.name), " is not an option (did you mean ",
                       QuoteString(evaluator_.model().options[near_miss].name), "?)"));
  }

  absl::Status MatchOptions() {
    const std::vector<Option>& options = evaluator_.model().options;
    column_by_option_.resize(options.size());
    for (const ParsedColumn& parsed : option_columns_) {
      if (const Column* other = std::exchange(column_by_option_[parsed.option], parsed.column))
        return InvalidArgumentError("%s: columns %s and %s name the same option; remove one",
                                    table_.path, QuoteString(other->name),
                                    QuoteString(parsed.column->name));
    }
    if (options.empty() || !option_columns_.empty() || !file_columns_.empty())
      return absl::OkStatus();
    return NotFoundError("no column of %s is an option of the model, such as %s; it has %s",
                         table_.path, QuoteString(options[0].name),
                         FormatList(table_.GetColumnNames()));
  }

  std::vector<Extent> ComputeExtents(bool absent_is_off) const {
    std::vector<Extent> extents = table_.extents;
    if (absent_is_off) std::ranges::fill(extents, Extent::kAbsentIsOff);
    for (const Clause& clause : GetClauses(evaluator_.profile())) {
      const Column* metric = table_.FindColumn(clause.metric);
      for (int row = 0; metric != nullptr && row < std::ssize(extents); ++row) {
        if (!IsMissingNumber(metric->cell(row))) extents[row] = Extent::kAbsentIsOff;
      }
    }
    return extents;
  }

  // Distinct unmeasured values can have the same key, so the hash includes `unmeasured_text`.
  void RecordEvaluation(int row, const Evaluation& evaluation, const std::vector<Value>& values,
                        absl::string_view unmeasured_text) {
    result_.evaluations[row] = evaluation;
    result_.configuration_hashes[row] =
        absl::HashOf(absl::string_view(reinterpret_cast<const char*>(values.data()),
                                       values.size() * sizeof(Value)),
                     evaluation.option, unmeasured_text);
  }

  Evaluation EvaluateRow(int row, const BoundConfiguration& bound) const {
    return evaluate_row_ ? evaluate_row_(row, bound) : evaluator_.EvaluateConfiguration(bound);
  }

  void EvaluateCellRow(int row, BoundConfiguration& bound) {
    std::vector<Value>& values = bound.values;
    const bool has_substitutions = !evaluator_.model().substitutions.empty();
    if (has_substitutions) values = default_values_;
    for (const ParsedColumn& parsed : option_columns_)
      values[parsed.option] = parsed.values[parsed.column->codes[row]];
    if (has_substitutions) evaluator_.checker().Substitute(values.data(), values.size());
    const Evaluation evaluation = EvaluateRow(row, bound);
    const Column* unmeasured = evaluation.decision.reason == Reason::kUnmeasuredValue
                                   ? column_by_option_[evaluation.decision.option]
                                   : nullptr;
    RecordEvaluation(row, evaluation, values, unmeasured != nullptr ? unmeasured->cell(row) : "");
  }

  void EvaluateFileRow(int row, Configuration& configuration) {
    std::vector<Setting>& settings = configuration.settings;
    settings.clear();
    for (const Column* column : file_columns_) {
      if (const std::optional<Setting> setting = column->setting(column->codes[row]))
        settings.push_back(*setting);
    }
    std::stable_partition(settings.begin(), settings.end(), std::not_fn(&Setting::lacks_prefix));
    for (const ParsedColumn& parsed : option_columns_)
      settings.push_back(parsed.settings[parsed.column->codes[row]]);
    configuration.extent = extents_[row];
    const BoundConfiguration bound = evaluator_.BindConfiguration(configuration);
    const Evaluation evaluation = EvaluateRow(row, bound);
    const Setting* unmeasured = evaluation.decision.reason == Reason::kUnmeasuredValue
                                    ? bound.sources[evaluation.decision.option]
                                    : nullptr;
    RecordEvaluation(row, evaluation, bound.values,
                     unmeasured != nullptr ? ToView(unmeasured->value) : "");
  }

  void ApplyOtherColumns(int row) {
    for (const ParsedColumn& parsed : other_columns_) {
      if (parsed.is_unknown[parsed.column->codes[row]] == 0) continue;
      result_.evaluations[row] = {.decision = {Verdict::kUnknown, Reason::kUnmeasuredOption},
                                  .option = parsed.column->name};
      result_.configuration_hashes[row] =
          absl::HashOf(result_.configuration_hashes[row], parsed.column->name);
      return;
    }
  }

  const ModelEvaluator& evaluator_;
  const Table& table_;
  const RowEvaluator& evaluate_row_;
  std::vector<Value> default_values_;  // Indexed by option: its value if it is not set.
  std::vector<std::string> metrics_;
  std::vector<const Column*> file_columns_;
  std::vector<ParsedColumn> option_columns_;
  std::vector<ParsedColumn> other_columns_;
  std::vector<const Column*> column_by_option_;
  std::vector<std::string> ignored_columns_;
  std::vector<Extent> extents_;
  TableEvaluations result_;
};

}  // namespace

absl::StatusOr<TableEvaluations> CheckTable(const ModelEvaluator& evaluator, const Table& table,
                                            bool absent_is_off, const RowEvaluator& evaluate_row) {
  return TableChecker(evaluator, table, evaluate_row).CheckRows(absent_is_off);
}

}  // namespace espalier
