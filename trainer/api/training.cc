// Implements the functions of espalier/training.h.

#include "espalier/training.h"

#include <algorithm>
#include <ranges>

#include "base/files.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "trainer/api/datasets.h"
#include "trainer/input/tables/packed_table.h"
#include "trainer/input/tables/table_file.h"

namespace espalier::api {

absl::StatusOr<Trained> Train(const Table& table, const TrainRequest& request) {
  return Train(Table(table), request);
}

absl::StatusOr<Trained> Train(Table&& table, const TrainRequest& request) {
  std::vector<std::string> metrics = request.metrics;
  metrics.append_range(request.columns.parts | std::views::keys);
  if (request.accept.empty() && metrics.empty())
    return InvalidArgumentError("give a budget with %s, or a column to estimate with %s",
                                FormatParameter("accept"), FormatParameter("metric"));
  if (request.accept.empty() && request.options.safety)
    return InvalidArgumentError("%s certifies verdicts, so it needs a budget from %s",
                                FormatParameter("safety"), FormatParameter("accept"));
  RETURN_IF_ERROR(ValidateTrainOptions(request.options));
  ASSIGN_OR_RETURN(std::vector<Objective> objectives,
                   ParseObjectives(request.accept, table.GetColumnNames()));
  for (const std::string& glob : metrics) {
    ASSIGN_OR_RETURN(const std::vector<std::string> matched,
                     MatchMetrics(glob, table.GetColumnNames()));
    objectives.append_range(MakeEstimateOnlyObjectives(matched, Comparison::kLess));
  }
  ASSIGN_OR_RETURN(const Dataset dataset,
                   PrepareDataset(std::move(table), std::move(objectives), request.columns,
                                  request.space, request.options.seed));
  std::ranges::for_each(dataset.notes, request.note);
  return TrainModelWithSummary(dataset, request.options);
}

absl::StatusOr<Trained> TrainFile(TrainFileRequest request, const Observer& observer) {
  TrainRequest& training = request.training;
  RETURN_IF_ERROR(ValidateOutputPath(request.model_path, {request.data_path, training.space}));
  ASSIGN_OR_RETURN(const std::shared_ptr<Model> prior,
                   LoadPrior(request.prior_path, training.options));
  training.note = observer.note;
  training.options.progress = observer.stage;
  observer.stage("reading " + EscapeControlCharacters(request.data_path));
  ASSIGN_OR_RETURN(Table table, ReadTable(request.data_path, training.options.config_column));
  ASSIGN_OR_RETURN(Trained trained, Train(std::move(table), training));
  return WriteTrainedModel(std::move(trained), request.model_path);
}

absl::StatusOr<PackResult> PackTableFile(const PackRequest& request, const Observer& observer) {
  RETURN_IF_ERROR(
      ValidateOutputPath(request.output_path, {request.data_path}, OutputKind::kPackedTable));
  observer.stage("packing " + EscapeControlCharacters(request.data_path));
  ASSIGN_OR_RETURN(const Table table, ReadTable(request.data_path, request.config_column));
  ASSIGN_OR_RETURN(const std::string bytes, PackTable(table));
  RETURN_IF_ERROR(WriteFile(request.output_path, bytes));
  return PackResult{table.row_count(), static_cast<int>(table.columns.size()), bytes.size()};
}

}  // namespace espalier::api
