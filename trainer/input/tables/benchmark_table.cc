#include "trainer/input/tables/benchmark_table.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <ranges>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/text.h"
#include "espalier/number.h"
#include "trainer/input/json.h"

namespace espalier {
namespace {

using Json = google::protobuf::Value;
using ResultFields = std::map<std::string, std::string>;

struct BenchmarkRun {
  ResultFields options = {};
  ResultFields results = {};
  bool has_failed = false;
  uint32_t line = 0;
};

absl::StatusOr<Table> BuildBenchmarkTable(const std::vector<BenchmarkRun>& runs,
                                          const std::string& path) {
  constexpr size_t kMaxBenchmarkColumns = 1000;
  std::set<std::string> options;
  std::set<std::string> results;
  for (const BenchmarkRun& run : runs) {
    options.insert_range(std::views::keys(run.options));
    results.insert_range(std::views::keys(run.results));
  }
  if (options.empty())
    return InvalidArgumentError("%s has no parameter that varies, so there is nothing to learn",
                                path);
  if (options.size() + results.size() > kMaxBenchmarkColumns)
    return ResourceExhaustedError("%s has more than the limit of %d parameters and counters", path,
                                  kMaxBenchmarkColumns);
  // A result with the same name as a parameter, such as `max`, gets the suffix "_result".
  std::vector<std::string> names(options.begin(), options.end());
  for (const std::string& result : results)
    names.push_back(options.contains(result) ? result + "_result" : result);
  const bool has_failures = std::ranges::any_of(runs, &BenchmarkRun::has_failed);
  if (has_failures) names.emplace_back(options.contains("status") ? "failed" : "status");
  const auto [success_text, failure_text] =
      options.contains("status") ? std::pair("0", "1") : std::pair("ok", "failed");
  TableWriter writer(path, names);
  for (const BenchmarkRun& run : runs) {
    std::vector<std::string> cells;
    cells.reserve(names.size());
    for (const std::string& name : options)
      cells.push_back(run.options.contains(name) ? run.options.at(name) : "");
    for (const std::string& name : results)
      cells.push_back(run.results.contains(name) && !run.has_failed ? run.results.at(name) : "");
    if (has_failures) cells.emplace_back(run.has_failed ? failure_text : success_text);
    writer.AppendRow(cells);
  }
  Table table = writer.table();
  for (size_t i = 0; i < results.size(); ++i) table.columns[options.size() + i].is_result = true;
  table.lines.assign_range(runs | std::views::transform(&BenchmarkRun::line));
  return table;
}

std::string AppendUnit(const std::string& value, const std::string& unit) {
  return ParseReal(ToText(value)).key == kUnreadable ? value : absl::StrCat(value, " ", unit);
}

// hyperfine runs each command once per parameter combination. If there are several commands, this
// adds the option `command`, whose value is the command of the first combination with parameter
// values replaced by `{name}`.
void AddCommandOption(std::vector<BenchmarkRun>& runs) {
  std::map<ResultFields, size_t> run_counts;
  std::vector<std::string> commands;
  for (BenchmarkRun& run : runs) {
    const size_t index = run_counts[run.options]++;
    std::vector<std::pair<std::string, std::string>> placeholders;
    for (const auto& [name, value] : run.options)
      placeholders.emplace_back(value, "{" + name + "}");
    if (index == commands.size())
      commands.push_back(absl::StrReplaceAll(run.results["command"], placeholders));
    run.results["command"] = commands[index];
  }
  for (BenchmarkRun& run : runs) {
    if (commands.size() > 1) run.options.try_emplace("command", run.results["command"]);
    run.results.erase("command");
  }
}

absl::StatusOr<Table> ConvertHyperfineRecords(const std::vector<ResultFields>& records,
                                              const std::string& path) {
  std::vector<BenchmarkRun> runs;
  for (const ResultFields& record : records) {
    BenchmarkRun& run =
        runs.emplace_back(BenchmarkRun{.line = static_cast<uint32_t>(runs.size() + 2)});
    for (const auto& [key, value] : record) {
      absl::string_view name = key;
      if (absl::ConsumePrefix(&name, "parameter_")) {
        run.options[std::string(name)] = value;
      } else if (name == "exit_codes") {
        run.has_failed = value != "0";
      } else if (name != "times") {
        run.results[key] =
            name == "command" || name == "memory_usage_byte" ? value : AppendUnit(value, "s");
      }
    }
  }
  AddCommandOption(runs);
  return BuildBenchmarkTable(runs, path);
}

// Returns the options encoded in a name such as BM_Sort/quick/1024/stride:8/threads:2/real_time.
ResultFields ParseBenchmarkName(absl::string_view name) {
  ResultFields options;
  int positional_count = 0;
  for (const absl::string_view part : absl::StrSplit(name, '/')) {
    const std::pair<std::string, std::string> key_value =
        absl::StrSplit(part, absl::MaxSplits(':', 1));
    if (absl::StrContains(
            "|real_time|manual_time|process_time|iterations|repeats|min_time|min_warmup_time|",
            "|" + key_value.first + "|"))
      continue;
    const auto is_number = [](absl::string_view text) {
      return ParseInteger(ToText(text)).key != kUnreadable;
    };
    if (!options.empty() && is_number(key_value.second)) {
      options[key_value.first] = key_value.second;
    } else if (!options.empty() && is_number(part)) {
      options[absl::StrCat("arg", positional_count++)] = std::string(part);
    } else {
      std::string& family = options["benchmark"];
      absl::StrAppend(&family, family.empty() ? "" : "/", part);
    }
  }
  return options;
}

// Removes an aggregate suffix, such as "_mean", from `name` and returns it; or returns "".
absl::string_view ConsumeAggregateSuffix(absl::string_view& name) {
  for (const absl::string_view suffix : {"_mean", "_median", "_stddev", "_cv", "_BigO", "_RMS"}) {
    if (absl::ConsumeSuffix(&name, suffix)) return suffix;
  }
  return "";
}

// Uses the individual repetitions, or their mean if the file has only aggregates.
absl::StatusOr<Table> ConvertGoogleBenchmarkRecords(const std::vector<ResultFields>& records,
                                                    const std::string& path) {
  constexpr absl::string_view kMetadataFields =
      "|name|run_name|run_type|family_index|per_family_instance_index|repetitions|repetition_index|"
      "threads|time_unit|label|aggregate_name|aggregate_unit|error_occurred|error_message|skipped|"
      "skip_message|";
  std::vector<BenchmarkRun> runs;
  std::set<std::string> run_names;
  std::set<std::string> families;
  for (size_t i = 0; i < records.size(); ++i) {
    ResultFields record = records[i];
    absl::string_view name = record["name"];
    const absl::string_view aggregate =
        record["run_type"] != "iteration" ? ConsumeAggregateSuffix(name) : "";
    if (aggregate.empty() ? record["run_type"] == "aggregate"
                          : aggregate != "_mean" || run_names.contains(std::string(name)))
      continue;
    if (record["skipped"] == "true") continue;
    run_names.emplace(name);
    BenchmarkRun& run = runs.emplace_back(BenchmarkRun{ParseBenchmarkName(name),
                                                       {},
                                                       record["error_occurred"] == "true",
                                                       static_cast<uint32_t>(i + 2)});
    families.insert(run.options["benchmark"]);
    for (const auto& [key, value] : records[i]) {
      if (!absl::StrContains(kMetadataFields, "|" + key + "|") && !value.empty())
        run.results[key] = key == "real_time" || key == "cpu_time"
                               ? AppendUnit(value, record["time_unit"])
                               : value;
    }
  }
  if (families.size() == 1) {
    for (BenchmarkRun& run : runs) run.options.erase("benchmark");
  }
  return BuildBenchmarkTable(runs, path);
}

// Converts a JSON array of objects to records. An array-valued field is reduced to its element of
// largest magnitude. A non-number, such as the null exit code of a run killed by a signal, counts
// as the largest.
std::vector<ResultFields> ExtractRecords(const Json& list) {
  std::vector<ResultFields> records;
  for (const Json& item : list.list_value().values()) {
    ResultFields& record = records.emplace_back();
    for (const auto& field : item.struct_value().fields()) {
      for (const auto& inner : field.second.struct_value().fields())
        record["parameter_" + inner.first] = FormatJsonScalar(inner.second);
      if (field.second.has_struct_value()) continue;
      const auto& values = field.second.list_value().values();
      const auto get_magnitude = [](const Json& value) {
        return value.kind_case() == Json::kNumberValue ? std::abs(value.number_value()) : INFINITY;
      };
      record[field.first] = FormatJsonScalar(
          values.empty() ? field.second : *std::ranges::max_element(values, {}, get_magnitude));
    }
  }
  return records;
}

bool HasColumns(const Table& table, const std::vector<std::string>& names) {
  return std::ranges::all_of(
      names, [&](const std::string& name) { return table.FindColumn(name) != nullptr; });
}

}  // namespace

absl::StatusOr<Table> ReadBenchmarkJson(std::string text, const std::string& path) {
  // Google Benchmark writes NaN and Infinity, which are not valid JSON.
  absl::StrReplaceAll({{"\": NaN", "\": null"},
                       {"\": -NaN", "\": null"},
                       {"\": Infinity", "\": null"},
                       {"\": -Infinity", "\": null"}},
                      &text);
  ASSIGN_OR_RETURN(const Json root, text.starts_with('[') ? Json() : ParseJsonObject(text, path));
  const auto& fields = root.struct_value().fields();
  if (fields.count("benchmarks") > 0 && fields.count("context") > 0)
    return ConvertGoogleBenchmarkRecords(ExtractRecords(fields.at("benchmarks")), path);
  const std::vector<ResultFields> records = fields.count("results") > 0
                                                ? ExtractRecords(fields.at("results"))
                                                : std::vector<ResultFields>();
  if (!records.empty() && records[0].contains("command") && records[0].contains("mean"))
    return ConvertHyperfineRecords(records, path);
  return UnimplementedError(
      "%s is JSON, but not the results of hyperfine or of Google Benchmark; give a CSV table with "
      "a row for each configuration",
      path);
}

absl::StatusOr<Table> ReadBenchmarkCsv(Table table) {
  const auto is_parameter = [](const Column& column) {
    return column.name.starts_with("parameter_");
  };
  const std::vector<std::string> hyperfine_columns = {"command", "mean",   "stddev", "median",
                                                      "user",    "system", "min",    "max"};
  const bool is_hyperfine = HasColumns(table, hyperfine_columns) &&
                            std::ranges::count_if(table.columns, std::not_fn(is_parameter)) ==
                                std::ssize(hyperfine_columns);
  if (!is_hyperfine &&
      !HasColumns(table, {"name", "iterations", "real_time", "cpu_time", "time_unit",
                          "bytes_per_second", "items_per_second", "label", "error_occurred"}))
    return table;
  std::vector<ResultFields> records(table.row_count());
  for (int row = 0; row < table.row_count(); ++row) {
    for (const Column& column : table.columns)
      records[row][column.name] = std::string(column.cell(row));
  }
  return is_hyperfine ? ConvertHyperfineRecords(records, table.path)
                      : ConvertGoogleBenchmarkRecords(records, table.path);
}

}  // namespace espalier
