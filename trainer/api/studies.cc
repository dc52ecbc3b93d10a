// Implements the functions of espalier/studies.h.

#include "espalier/studies.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "trainer/api/datasets.h"
#include "trainer/api/preconditions.h"
#include "trainer/input/tables/table_file.h"
#include "trainer/report/study_output.h"
#include "trainer/study/influence.h"
#include "trainer/study/sampling.h"
#include "trainer/study/strategies.h"

namespace espalier::api {
namespace {

// Reads the table at `path`. Each of `metrics` gets an objective that has only a `direction`.
absl::StatusOr<Dataset> LoadMetricDataset(const std::string& path, const TableOptions& options,
                                          const std::vector<std::string>& metrics,
                                          Comparison direction, const Observer& observer) {
  observer.stage("reading " + EscapeControlCharacters(path));
  ASSIGN_OR_RETURN(Table table, ReadTable(path, options.config_column));
  ASSIGN_OR_RETURN(Dataset dataset,
                   PrepareDataset(std::move(table), MakeEstimateOnlyObjectives(metrics, direction),
                                  options.columns, options.space_path, /*seed=*/std::nullopt));
  std::ranges::for_each(dataset.notes, observer.note);
  return dataset;
}

// Each workload is named by its file's stem, or by its path if the stems are not distinct.
absl::StatusOr<std::vector<Workload>> LoadWorkloads(const StudyRequest& request,
                                                    const Observer& observer) {
  std::set<std::string> stems;
  for (const std::string& path : request.data_paths)
    stems.insert(std::filesystem::path(path).stem());
  std::vector<Workload> workloads;
  for (const std::string& path : request.data_paths) {
    ASSIGN_OR_RETURN(
        Dataset dataset,
        LoadMetricDataset(path, request.table, request.metrics,
                          request.higher_is_better ? Comparison::kAtLeast : Comparison::kAtMost,
                          observer));
    workloads.push_back({stems.size() == request.data_paths.size()
                             ? std::filesystem::path(path).stem().string()
                             : path,
                         std::move(dataset)});
  }
  return workloads;
}

absl::Status ValidateStudyRequest(const StudyRequest& request) {
  if (request.data_paths.empty())
    return InvalidArgumentError("a study requires at least one table");
  if (const auto* sampling = std::get_if<SamplingStudy>(&request.design))
    return ValidateRanges({{"seeds", sampling->seed_count, kSeedCountRange}});
  const auto& study = std::get<StrategyStudy>(request.design);
  if (study.training_fractions.empty() ||
      !std::ranges::all_of(study.training_fractions, IsProperFraction))
    return InvalidArgumentError("%s must be a list of numbers between 0 and 1",
                                FormatParameter("shares"));
  return ValidateRanges({{"splits", study.split_count, kSplitCountRange}});
}

}  // namespace

absl::StatusOr<proto::InfluenceResult> FitInfluence(const InfluenceRequest& request,
                                                    const Observer& observer) {
  ASSIGN_OR_RETURN(const Dataset dataset,
                   LoadMetricDataset(request.data_path, request.table, {request.metric},
                                     Comparison::kAtMost, observer));
  observer.stage("fitting the formula");
  return FitInfluenceModel(dataset, request.metric, request.seed);
}

absl::StatusOr<proto::StudyResult> RunStudy(const StudyRequest& request, const Observer& observer) {
  RETURN_IF_ERROR(ValidateStudyRequest(request));
  ASSIGN_OR_RETURN(const std::vector<Workload> workloads, LoadWorkloads(request, observer));
  observer.stage("studying");
  if (const auto* sampling = std::get_if<SamplingStudy>(&request.design))
    return RunSamplingStudy(workloads, *sampling, observer.stage);
  return RunStrategyStudy(workloads, std::get<StrategyStudy>(request.design), observer.stage);
}

absl::StatusOr<std::string> FormatStudy(const proto::StudyResult& result, Format format) {
  if (format == Format::kJson) return ToJson(result);
  if (format == Format::kHtml) return RenderStudyPage(result);
  return format == Format::kCsv ? FormatStudyCsv(result) : FormatStudyText(result);
}

}  // namespace espalier::api
