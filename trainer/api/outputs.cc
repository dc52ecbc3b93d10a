// Writes outputs, and prevents them from replacing files that cannot be regenerated.

#include <algorithm>
#include <filesystem>

#include "absl/strings/match.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "base/text.h"
#include "espalier/library.h"
#include "google/protobuf/util/json_util.h"
#include "model/quantity.h"
#include "trainer/input/configurations/configuration.h"
#include "trainer/input/tables/packed_table.h"
#include "trainer/input/tables/table_file.h"
#include "trainer/measure/journal/journal.h"

namespace espalier::api {
namespace {

namespace fs = std::filesystem;

bool FileStartsWith(const std::string& path, absl::string_view prefix) {
  absl::StatusOr<InputFile> file = InputFile::Open(path);
  std::string found(prefix.size(), ' ');
  return file.ok() && file->ReadBytes(found.data(), found.size()).ok() && found == prefix;
}

// Returns true if `column` is not a switch, and at least half of its distinct values are numbers.
bool IsPossibleMetric(const Column& column) {
  int number_count = 0;
  bool is_switch = true;
  for (int code = 0; code < column.texts.size(); ++code) {
    const Text text = ToText(column.texts[code]);
    number_count += ParseQuantity(column.texts[code]) ? 1 : 0;
    is_switch &= text.empty() || ParseBoolean(text).key != kUnreadable;
  }
  return !is_switch && 2 * number_count >= column.texts.size();
}

bool ContainsMeasurements(const std::string& path,
                          const std::function<bool(const std::string&)>& is_option) {
  const absl::StatusOr<Table> table = ReadTable(path);
  return table.ok() && table->columns.size() > 1 &&
         std::ranges::any_of(table->columns, [&](const Column& column) {
           return !(is_option && is_option(column.name)) && IsPossibleMetric(column);
         });
}

// Describes the file at `path`, or returns null if an output of `output_kind` may replace it.
const char* DescribeProtectedFile(const fs::path& path, OutputKind output_kind,
                                  const std::function<bool(const std::string&)>& is_option) {
  if (FileStartsWith(path, kPackMagic))
    return output_kind == OutputKind::kPackedTable ? nullptr : "a packed table";
  if (output_kind == OutputKind::kStudy && FileStartsWith(path, "workload,metric,")) return nullptr;
  const bool is_named_table = absl::EndsWithIgnoreCase(path.string(), ".csv") ||
                              absl::EndsWithIgnoreCase(path.string(), ".tsv");
  if (is_named_table && output_kind != OutputKind::kSample) return "a table";
  if (output_kind != OutputKind::kConfiguration) {
    const absl::StatusOr<Configuration> configuration = ReadConfiguration(path);
    if (configuration.ok() && !configuration->settings.empty()) return "a configuration";
  }
  return ContainsMeasurements(path, is_option) ? "a table, perhaps of measurements" : nullptr;
}

}  // namespace

absl::Status ValidateOutputPath(const std::string& output, const std::vector<std::string>& inputs,
                                OutputKind output_kind,
                                const std::function<bool(const std::string&)>& is_option) {
  std::error_code error;
  const std::string name = FormatParameter("output");
  if (std::ranges::any_of(
          inputs, [&](const std::string& input) { return fs::equivalent(output, input, error); }))
    return AlreadyExistsError("writing %s would destroy the input; give %s another name", output,
                              name);
  if (output.empty() || fs::is_directory(output, error))
    return InvalidArgumentError("%s %s is not the name of a file", name, QuoteString(output));
  const fs::path directory = fs::path(output).parent_path();
  if (!directory.empty() && !fs::is_directory(directory, error))
    return NotFoundError("cannot write %s: there is no directory %s", output, directory.string());
  const fs::path target = fs::weakly_canonical(output, error);
  if (target.parent_path().string().ends_with(GetJournalDirectory("")))
    return AlreadyExistsError("%s is in a journal; give %s another name", output, name);
  if (output_kind == OutputKind::kMeasurements) return absl::OkStatus();
  if (fs::exists(GetJournalDirectory(output), error) ||
      fs::exists(GetJournalDirectory(target), error))
    return AlreadyExistsError("%s is for measurements, as it has a journal; give %s another name",
                              output, name);
  const char* kind = fs::is_regular_file(target, error) && !fs::is_empty(target, error)
                         ? DescribeProtectedFile(target, output_kind, is_option)
                         : nullptr;
  return kind == nullptr
             ? absl::OkStatus()
             : AlreadyExistsError(
                   "%s is %s, which this would replace; delete it, or give %s another name", output,
                   kind, name);
}

absl::Status Save(const std::string& path, const std::string& contents) {
  RETURN_IF_ERROR(ValidateOutputPath(path, {}));
  return WriteFile(path, contents);
}

absl::StatusOr<std::string> ToJson(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.preserve_proto_field_names = true;
  std::string json;
  if (google::protobuf::util::MessageToJsonString(message, &json, options).ok()) return json;
  return InvalidArgumentError("the result cannot be written as JSON");
}

}  // namespace espalier::api
