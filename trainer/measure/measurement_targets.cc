#include "trainer/measure/measurement_targets.h"

#include <algorithm>
#include <set>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_split.h"
#include "base/messages.h"
#include "base/status.h"
#include "espalier/number.h"
#include "model/model.h"
#include "trainer/input/tables/csv_writer.h"
#include "trainer/measure/process/placeholders.h"

namespace espalier {
namespace {

uint32_t ComputeSpaceChecksum(const Space& space) {
  uint32_t state = 0;
  // The values of a wide option, and therefore the clauses, depend on which numbers were requested
  // when the space was read, so they are excluded from the checksum.
  const bool has_wide = std::ranges::any_of(space.options(), &SpaceOption::is_wide);
  for (const SpaceOption& option : space.options()) {
    if (option.is_wide) {
      state = HashText(ToText(option.name +
                              (option.arguments.empty() ? "" : FormatCsvLine(option.arguments[0]))),
                       state);
      continue;
    }
    state = HashText(ToText(FormatCsvLine(option.values)), HashText(ToText(option.name), state));
    for (const std::vector<std::string>& arguments : option.arguments)
      state = HashText(ToText(FormatCsvLine(arguments)), state);
  }
  if (has_wide) return state;
  for (const Cnf::Clause& clause : space.cnf.clauses()) {
    for (const int literal : clause.literals) state = internal::MixWord(state, literal);
  }
  return state;
}

proto::Parameter::Kind GetParameterKind(const SpaceOption& option) {
  if (option.is_boolean()) return proto::Parameter::SWITCH;
  return option.is_number() ? proto::Parameter::PLAIN : proto::Parameter::TEXT;
}

// A column is TEXT if two distinct cells parse to the same number, such as 3.1 and 3.10.
proto::Parameter::Kind GetParameterKind(const Column& column) {
  bool is_switch = true;
  bool is_text = false;
  std::set<int64_t> numbers;
  for (const absl::string_view cell : column.texts.view()) {
    const Text text = ToText(cell);
    is_switch &= text.empty() || ParseBoolean(text).key != kUnreadable;
    is_text |= ParseReal(text).key != kUnreadable && !numbers.insert(ParseReal(text).key).second;
  }
  if (is_switch) return proto::Parameter::SWITCH;
  return is_text ? proto::Parameter::TEXT : proto::Parameter::PLAIN;
}

void AddSpecOption(const std::string& name, proto::Parameter::Kind kind, bool uses_config_files,
                   proto::MeasurementSpec& spec) {
  proto::Parameter& parameter = *spec.add_options();
  parameter.set_name(name);
  if (uses_config_files) parameter.set_kind(kind);
}

void AddValueArguments(const SpaceOption& option, int value, proto::MeasurementTarget& target) {
  if (!option.arguments.empty())
    target.mutable_arguments()->Add(option.arguments[value].begin(), option.arguments[value].end());
}

// Appends to `target` the command-line arguments for `row`, in the order of the options of `space`.
// `columns` has one entry per option.
absl::Status AppendTargetArguments(const Table& table, int row, const Space& space,
                                   const std::vector<const Column*>& columns,
                                   proto::MeasurementTarget& target) {
  for (size_t i = 0; i < columns.size(); ++i) {
    const SpaceOption& option = space.options()[i];
    if (option.arguments.empty()) continue;
    if (columns[i] == nullptr)
      return NotFoundError("%s has no column for %s of %s", table.path, QuoteString(option.name),
                           space.path);
    const int value = option.FindValue(columns[i]->cell(row));
    if (value < 0)
      return InvalidArgumentError("%s: %s is not a value of %s in %s", table.FormatRowLocation(row),
                                  QuoteString(columns[i]->cell(row)), QuoteString(option.name),
                                  space.path);
    AddValueArguments(option, value, target);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<TargetList> MakeTargetList(const Table& table, const Space& space,
                                          proto::MeasurementSpec& spec) {
  if (table.row_count() == 0)
    return InvalidArgumentError("%s has a header and no rows", table.path);
  spec.set_space_checksum(ComputeSpaceChecksum(space));
  const bool uses_config_files = Placeholders(spec).UsesConfigFiles();
  std::vector<const Column*> column_by_option(space.options().size());
  std::vector<const Column*> option_columns;
  for (const Column& column : table.columns) {
    if (IsMetadataColumn(column)) continue;
    const int option = space.MatchOption(column.name);
    if (option >= 0) column_by_option[option] = &column;
    option_columns.push_back(&column);
    AddSpecOption(
        column.name,
        option >= 0 ? GetParameterKind(space.options()[option]) : GetParameterKind(column),
        uses_config_files, spec);
  }
  const std::vector<Draw> draws = ReadDraws(table);
  const bool has_draws = std::ranges::count(draws, Draw::kUniform) < table.row_count();
  TargetList target_list;
  absl::flat_hash_set<std::string> seen;
  for (int row = 0; row < table.row_count(); ++row) {
    proto::MeasurementTarget target;
    for (const Column* column : option_columns) target.add_values(std::string(column->cell(row)));
    RETURN_IF_ERROR(AppendTargetArguments(table, row, space, column_by_option, target));
    if (!seen.insert(MakeJournalKey(target.values())).second) continue;
    target_list.targets.push_back(std::move(target));
    if (has_draws) target_list.draws.push_back(draws[row]);
  }
  return target_list;
}

void SetSpecOptions(const Space& space, proto::MeasurementSpec& spec) {
  spec.set_space_checksum(ComputeSpaceChecksum(space));
  const bool uses_config_files = Placeholders(spec).UsesConfigFiles();
  for (const SpaceOption& option : space.options())
    AddSpecOption(option.name, GetParameterKind(option), uses_config_files, spec);
}

std::optional<Point> ParseJournalKey(const Space& space, const std::string& key) {
  Point point;
  for (const absl::string_view value : absl::StrSplit(key, '\0')) {
    const int index =
        point.size() < space.options().size() ? space.options()[point.size()].FindValue(value) : -1;
    if (index >= 0) point.push_back(index);
  }
  return point.size() == space.options().size() ? std::optional(point) : std::nullopt;
}

proto::MeasurementTarget MakeMeasurementTarget(const Space& space, const Point& point) {
  proto::MeasurementTarget target;
  for (size_t i = 0; i < point.size(); ++i) {
    const SpaceOption& option = space.options()[i];
    target.add_values(option.values[point[i]]);
    AddValueArguments(option, point[i], target);
  }
  return target;
}

}  // namespace espalier
