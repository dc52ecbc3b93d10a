// Creates and loads tables, configurations and models.

#include <bit>
#include <cmath>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/parallel.h"
#include "base/parameter.h"
#include "base/status.h"
#include "espalier/sources.h"
#include "model/model_file.h"
#include "trainer/api/preconditions.h"
#include "trainer/input/tables/table_file.h"
#include "trainer/learn/limit.h"

namespace espalier::api {
namespace {

constexpr size_t kMaxModelBytes = size_t{512} << 20;

// Dictionary-encodes a column. The dictionary holds only the texts that occur in a cell.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(const std::string& name) : column_{name} {}

  absl::StatusOr<Column> operator()(const std::vector<double>& cells) && {
    absl::flat_hash_map<uint64_t, uint32_t> code_by_number;
    for (const double cell : cells) {
      const auto [entry, is_new] = code_by_number.try_emplace(std::bit_cast<uint64_t>(cell));
      if (is_new) entry->second = InternText(std::isnan(cell) ? "" : FormatNumber(cell));
      column_.codes.AppendCode(entry->second);
    }
    return std::move(column_);
  }

  absl::StatusOr<Column> operator()(const std::vector<std::string>& cells) && {
    for (const std::string& cell : cells) column_.codes.AppendCode(InternText(cell));
    return std::move(column_);
  }

  absl::StatusOr<Column> operator()(const CodedCells& cells) && {
    std::vector<int64_t> code_map(cells.texts.size() + 1, -1);  // Entry 0 is for a blank cell.
    for (const int32_t input_code : cells.codes) {
      if (input_code >= std::ssize(cells.texts))
        return InvalidArgumentError(
            "column %s has the code %d, which is not an index into its texts",
            QuoteString(column_.name), input_code);
      int64_t& code = code_map[std::max(0, input_code + 1)];
      if (code < 0) code = InternText(input_code < 0 ? "" : cells.texts[input_code]);
      column_.codes.AppendCode(static_cast<uint32_t>(code));
    }
    return std::move(column_);
  }

 private:
  uint32_t InternText(absl::string_view text) {
    const auto [entry, is_new] =
        codes_.try_emplace(absl::StripAsciiWhitespace(text), codes_.size());
    if (is_new) column_.texts.AppendText(entry->first);
    return entry->second;
  }

  Column column_;
  absl::flat_hash_map<std::string, uint32_t> codes_;
};

absl::StatusOr<std::shared_ptr<Model>> ParseNamedModel(const std::string& bytes,
                                                       const std::string& name) {
  absl::StatusOr<Model> model = ReadModel(bytes);
  if (!model.ok())
    return absl::Status(model.status().code(), absl::StrCat(name, " ", model.status().message()));
  return std::make_shared<Model>(*std::move(model));
}

// Drops all profiles of `model` except `profile`, unless that is empty, and applies `limits`.
absl::Status ApplyProfileAndLimits(const std::string& profile,
                                   const std::vector<std::string>& limits, Model& model) {
  if (!profile.empty()) {
    const auto found = std::ranges::find(model.profiles, profile, &Profile::name);
    if (found == model.profiles.end())
      return NotFoundError("the model has no profile %s; it has %s", QuoteString(profile),
                           FormatProfileNames(model));
    model.profiles = {Profile(*found)};
  }
  std::vector<NewLimit> new_limits;
  for (const std::string& text : limits) {
    const absl::StatusOr<std::vector<NewLimit>> parsed = ParseNewLimits(text);
    RETURN_IF_ERROR(
        PrependLocation(FormatParameter("limit") + " " + QuoteString(text), parsed.status()));
    new_limits.append_range(*parsed);
  }
  if (new_limits.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(RequireOneProfile(model));
  return ChangeLimits(new_limits, model);
}

}  // namespace

absl::StatusOr<std::shared_ptr<Table>> MakeTable(const std::vector<ColumnData>& columns) {
  if (columns.empty() || columns.size() > kMaxColumns)
    return InvalidArgumentError("a table has from 1 to %d columns", kMaxColumns);
  std::vector<absl::StatusOr<Column>> built_columns(columns.size());
  RunParallelLoop(static_cast<int>(built_columns.size()), [&](int i) {
    built_columns[i] = std::visit(
        [&](const auto& cells) { return ColumnBuilder(columns[i].name)(cells); }, columns[i].cells);
  });
  auto table = std::make_shared<Table>(Table{"the table"});
  std::set<std::string> names;
  for (absl::StatusOr<Column>& column : built_columns) {
    RETURN_IF_ERROR(column.status());
    if (column->name.empty() || !IsUtf8Text(column->name) || !names.insert(column->name).second)
      return InvalidArgumentError("the column name %s is empty, duplicated or not UTF-8",
                                  QuoteString(column->name));
    table->columns.push_back(*std::move(column));
    if (table->columns.back().codes.size() != table->columns[0].codes.size())
      return InvalidArgumentError("columns %s and %s differ in length",
                                  QuoteString(table->columns[0].name),
                                  QuoteString(table->columns.back().name));
  }
  const int row_count = table->columns[0].codes.size();
  if (row_count > kMaxRows)
    return ResourceExhaustedError("the table has more than the limit of %d rows", kMaxRows);
  for (int row = 0; row < row_count; ++row) table->lines.push_back(row + 1);
  return table;
}

absl::StatusOr<std::shared_ptr<Table>> LoadTable(const std::string& path,
                                                 const std::string& config_column) {
  ASSIGN_OR_RETURN(Table table, ReadTable(path, config_column));
  return std::make_shared<Table>(std::move(table));
}

std::shared_ptr<Configuration> MakeConfiguration(const Settings& settings, bool absent_is_off) {
  auto configuration = std::make_shared<Configuration>();
  for (const auto& [name, value] : settings) {
    if (const auto* on = std::get_if<bool>(&value))
      AddSetting(name, *on ? "true" : "false", Form::kBare, *configuration);
    if (const auto* integer = std::get_if<int64_t>(&value))
      AddSetting(name, absl::StrCat(*integer), Form::kNumber, *configuration);
    if (const auto* real = std::get_if<double>(&value))
      AddSetting(name, std::isnan(*real) ? "" : FormatNumber(*real), Form::kNumber, *configuration);
    if (const auto* text = std::get_if<std::string>(&value))
      AddSetting(name, *text, Form::kBare, *configuration);
  }
  if (absent_is_off) configuration->extent = Extent::kAbsentIsOff;
  return configuration;
}

absl::StatusOr<std::shared_ptr<Configuration>> LoadConfiguration(const std::string& path,
                                                                 const std::string& section,
                                                                 bool absent_is_off) {
  ASSIGN_OR_RETURN(Configuration configuration, ReadConfiguration(path, section));
  if (absent_is_off) configuration.extent = Extent::kAbsentIsOff;
  return std::make_shared<Configuration>(std::move(configuration));
}

absl::StatusOr<std::shared_ptr<Model>> LoadModel(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, kMaxModelBytes));
  return ParseNamedModel(bytes, path);
}

absl::StatusOr<std::shared_ptr<Model>> ParseModel(const std::string& bytes) {
  return ParseNamedModel(bytes, "the model");
}

absl::StatusOr<std::string> SerializeModel(const Model& model) { return WriteModel(model); }

absl::StatusOr<std::shared_ptr<Model>> Select(const Model& model, const std::string& profile,
                                              const std::vector<std::string>& limits) {
  auto selected = std::make_shared<Model>(model);
  RETURN_IF_ERROR(ApplyProfileAndLimits(profile, limits, *selected));
  return selected;
}

absl::StatusOr<std::shared_ptr<Model>> LoadSelectedModel(const ModelSource& source, ModelUse use) {
  ASSIGN_OR_RETURN(std::shared_ptr<Model> model, LoadModel(source.path));
  if (use == ModelUse::kVerdicts && source.limits.empty())
    RETURN_IF_ERROR(PrependLocation(source.path, RequireBudget(*model)));
  RETURN_IF_ERROR(ApplyProfileAndLimits(source.profile, source.limits, *model));
  return model;
}

}  // namespace espalier::api
