#include "trainer/measure/around/build_table.h"

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "trainer/input/tables/config_column.h"
#include "trainer/input/tables/csv_writer.h"
#include "trainer/measure/metrics.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

std::string FormatPartsCsv(const PartList& parts) {
  std::string csv = "part,size\n";
  for (const auto& [name, size] : parts) csv += FormatCsvLine({name, FormatNumber(size)});
  return csv;
}

std::vector<Draw> GetBuildDraws(const std::vector<proto::MeasurementTarget>& targets) {
  return targets | std::views::transform([](const proto::MeasurementTarget& target) {
           return target.selection().is_edit() ? Draw::kUniform : Draw::kActive;
         }) |
         std::ranges::to<std::vector>();
}

// Returns the common prefix of the paths of the files of the build `key`.
std::string GetBuildPathPrefix(const Campaign& campaign, const std::string& key) {
  return fs::path(campaign.journal.directory()) /
         (campaign.spec.has_config_at()
              ? key
              : absl::StrCat("build-", absl::Hex(HashText(ToText(key), 0)),
                             absl::Hex(HashText(ToText(key), 1))));
}

// Returns one entry for each of GetMetricsWithParts. Those of a failed workload have no `parts`. A
// file is numbered by the index of its column in the CSV table.
std::vector<PartsFile> GetPartsFiles(const Campaign& campaign, const std::string& key) {
  std::vector<PartsFile> files;
  for (int workload = 0; workload < campaign.spec.workloads_size(); ++workload) {
    for (const proto::Parts& parts : campaign.journal.FindMeasurement(key, workload)->parts())
      files.push_back(
          {.path = absl::StrCat(GetBuildPathPrefix(campaign, key), "-",
                                files.size() + (campaign.spec.has_config_at() ? 1 : 0), ".csv"),
           .parts = std::views::zip(parts.names(), parts.sizes()) | std::ranges::to<PartList>()});
    files.resize((workload + 1) * std::ranges::count_if(campaign.spec.metrics(), HasParts));
  }
  return files;
}

// Writes the files of the build `key`, and returns their cells: first the .config, if there is one,
// then the parts files.
absl::StatusOr<std::vector<std::string>> WriteSingleBuildFiles(const Campaign& campaign,
                                                               const std::string& key) {
  std::vector<std::string> cells;
  const auto write_file = [&](const fs::path& path, const std::string& text) {
    cells.push_back(path.parent_path().filename() / path.filename());
    return WriteFile(path, text);
  };
  if (campaign.spec.has_config_at())
    RETURN_IF_ERROR(write_file(GetBuildPathPrefix(campaign, key) + ".config",
                               campaign.journal.FindMeasurement(key, 0)->configuration()));
  for (const PartsFile& file : GetPartsFiles(campaign, key)) {
    if (file.parts) {
      RETURN_IF_ERROR(write_file(file.path, FormatPartsCsv(*file.parts)));
    } else {
      cells.emplace_back();
    }
  }
  return cells;
}

}  // namespace

std::vector<std::string> GetMetricsWithParts(const proto::MeasurementSpec& spec) {
  proto::MeasurementSpec filtered = spec;
  filtered.clear_metrics();
  std::ranges::copy_if(spec.metrics(),
                       google::protobuf::RepeatedPtrFieldBackInserter(filtered.mutable_metrics()),
                       HasParts);
  return GetMetricColumns(filtered);
}

absl::StatusOr<Table> CollectBuilds(const Campaign& campaign,
                                    const std::vector<proto::MeasurementTarget>& targets,
                                    const std::string& path) {
  Table table = CollectResults(campaign, targets, GetBuildDraws(targets), path);
  const std::vector<std::string> metrics = GetMetricsWithParts(campaign.spec);
  for (int row = 0; row < table.row_count(); ++row) {
    for (auto&& [metric, file] :
         std::views::zip(metrics, GetPartsFiles(campaign, MakeJournalKey(targets[row].values())))) {
      file.row_location = table.FormatRowLocation(row);
      table.results->parts[metric].push_back(std::move(file));
    }
  }
  if (!campaign.spec.has_config_at()) return table;
  const auto parse_configuration = [&](int row) {
    return ParseConfiguration(
        campaign.journal.FindMeasurement(MakeJournalKey(targets[row].values()), 0)->configuration(),
        campaign.spec.config_at());
  };
  table.columns.clear();  // The spec's only option is the digest of the .config.
  RETURN_IF_ERROR(AddConfigColumns(parse_configuration, table));
  return table;
}

absl::StatusOr<Results> WriteBuildFiles(const Campaign& campaign,
                                        const std::vector<proto::MeasurementTarget>& targets) {
  Results results = TabulateResults(campaign, targets, GetBuildDraws(targets));
  std::vector<std::string> header;
  if (campaign.spec.has_config_at()) header.emplace_back(kConfigColumn);
  for (const std::string& metric : GetMetricsWithParts(campaign.spec))
    header.push_back(metric + kPartsColumnSuffix);
  TableWriter file_writer(results.table.path, header);
  for (const proto::MeasurementTarget& target : targets) {
    ASSIGN_OR_RETURN(const std::vector<std::string> cells,
                     WriteSingleBuildFiles(campaign, MakeJournalKey(target.values())));
    file_writer.AppendRow(cells);
  }
  Table table = file_writer.table();
  std::move(results.table.columns.begin() + (campaign.spec.has_config_at() ? 1 : 0),
            results.table.columns.end(), std::back_inserter(table.columns));
  results.table = std::move(table);
  return results;
}

}  // namespace espalier
