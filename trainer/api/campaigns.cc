// Implements the functions of espalier/campaigns.h.

#include "espalier/campaigns.h"

#include <algorithm>
#include <filesystem>

#include "base/parameter.h"
#include "base/status.h"
#include "trainer/api/datasets.h"
#include "trainer/api/preconditions.h"
#include "trainer/measure/around/around.h"
#include "trainer/measure/around/build_table.h"
#include "trainer/measure/measure_table.h"
#include "trainer/measure/specialize.h"

namespace espalier::api {
namespace {

// Validates `options`, and forks the launchers.
absl::StatusOr<Launchers> StartCampaignLaunchers(const CampaignOptions& options) {
  if (options.command.empty())
    return InvalidArgumentError(
        "give the command to measure after --, as in: -- ./bench --threads={threads}");

  RETURN_IF_ERROR(ValidateRanges({{"warmup", options.warmups, kWarmupCountRange},
                                  {"min_runs", options.min_runs, kRunCountRange},
                                  {"max_runs", options.max_runs, kRunCountRange},
                                  {"jobs", options.jobs, kJobCountRange},
                                  {"tasks", options.slurm.max_tasks, kPositiveRange}}));
  return StartLaunchers(options);
}

absl::Status ValidateSpecializeRequest(const SpecializeRequest& request) {
  constexpr size_t kMinSpaceBudget = 12;
  const AroundRequest& around = request.around;
  if (around.product_path.empty()) {
    if (request.space_path.empty())
      return InvalidArgumentError("give a SPACE, or %s", FormatParameter("around"));
    if (!around.config_at.empty() || !around.resolve_script.empty() ||
        !around.option_filter.vary.empty() || !around.option_filter.keep.empty())
      return InvalidArgumentError("%s, %s, %s and %s require %s", FormatParameter("config_at"),
                                  FormatParameter("resolve"), FormatParameter("vary"),
                                  FormatParameter("keep"), FormatParameter("around"));
    if (request.budget < kMinSpaceBudget)
      return InvalidArgumentError("%s must be at least %d, unless %s is given",
                                  FormatParameter("budget"), kMinSpaceBudget,
                                  FormatParameter("around"));
  }
  if (request.table_path == request.model_path)
    return InvalidArgumentError("the model and the table would both be %s; give %s another name",
                                request.table_path, FormatParameter("output"));
  RETURN_IF_ERROR(
      ValidateRanges({{"budget", request.budget, kBudgetRange},
                      {"objectives.size()", request.objectives.size(), kPositiveRange}}));
  return ValidateTrainOptions(request.training);
}

}  // namespace

absl::StatusOr<int> MeasureConfigurations(const MeasureRequest& request, const Observer& observer) {
  if (request.shard < 1 || request.shard > request.shard_count)
    return InvalidArgumentError("%s must be from 1 to %d", FormatParameter("shard"),
                                request.shard_count);
  ASSIGN_OR_RETURN(Launchers launchers, StartCampaignLaunchers(request.campaign));
  RETURN_IF_ERROR(ValidateOutputPath(request.output_path,
                                     {request.configurations_path, request.space_path},
                                     OutputKind::kMeasurements));
  ASSIGN_OR_RETURN(const Table table, MeasureTable(request, std::move(launchers), observer));
  return table.row_count();
}

absl::StatusOr<Trained> Specialize(SpecializeRequest request, const Observer& observer) {
  const AroundRequest& around = request.around;
  if (request.space_path.empty()) request.training.config_column = kConfigColumn;
  if (request.table_path.empty())
    request.table_path =
        std::filesystem::path(request.model_path).replace_extension(".csv").string();
  request.training.stamp = request.campaign.stamp;
  RETURN_IF_ERROR(ValidateSpecializeRequest(request));
  ASSIGN_OR_RETURN(Launchers launchers, StartCampaignLaunchers(request.campaign));
  ASSIGN_OR_RETURN(const std::shared_ptr<Model> prior,
                   LoadPrior(request.prior_path, request.training));
  RETURN_IF_ERROR(ValidateOutputPath(request.model_path, {request.space_path, around.product_path,
                                                          around.config_at, request.table_path}));
  RETURN_IF_ERROR(ValidateOutputPath(
      request.table_path,
      {request.space_path, request.include_path, around.product_path, around.config_at},
      OutputKind::kMeasurements));
  ASSIGN_OR_RETURN(const Dataset dataset,
                   around.product_path.empty()
                       ? MeasureSpaceInRounds(request, std::move(launchers), observer)
                       : MeasureAroundProduct(request, around, std::move(launchers), observer));
  std::ranges::for_each(dataset.notes, observer.note);
  request.training.progress = observer.stage;
  ASSIGN_OR_RETURN(Trained trained, TrainModelWithSummary(dataset, request.training));
  return WriteTrainedModel(std::move(trained), request.model_path);
}

absl::Status RunMeasureTask(const MeasureTaskRequest& request) {
  return RunSlurmTask(request.job_array_path, request.task_index);
}

}  // namespace espalier::api
