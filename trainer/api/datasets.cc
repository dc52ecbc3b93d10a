#include "trainer/api/datasets.h"

#include <cmath>
#include <ranges>

#include "base/files.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "trainer/api/preconditions.h"
#include "trainer/inference/estimates/summary.h"
#include "trainer/inference/rules/result_messages.h"
#include "trainer/learn/train.h"
#include "trainer/space/formats/space_file.h"
#include "trainer/space/space_dataset.h"

namespace espalier::api {

std::vector<Objective> MakeEstimateOnlyObjectives(const std::vector<std::string>& metrics,
                                                  Comparison direction) {
  return metrics | std::views::transform([&](const std::string& metric) {
           return Objective{metric, {{metric, direction, {NAN}}}};
         }) |
         std::ranges::to<std::vector>();
}

absl::StatusOr<Dataset> PrepareDataset(Table table, std::vector<Objective> objectives,
                                       const ColumnRoles& roles, const std::string& space_path,
                                       std::optional<uint64_t> seed) {
  if (space_path.empty()) return MakeDataset(std::move(table), std::move(objectives), roles);
  ASSIGN_OR_RETURN(const Space parsed_space, ReadSpace(space_path));
  return MakeDatasetInSpace(std::move(table), std::move(objectives), roles, parsed_space, seed);
}

absl::Status ValidateTrainOptions(const TrainOptions& options) {
  for (const auto& [name, probability] :
       {std::pair("cutoff", options.cutoff), std::pair("safety", options.safety)}) {
    if (probability && !IsProperFraction(*probability))
      return InvalidArgumentError("%s must be between 0 and 1", FormatParameter(name));
  }
  if (options.safety && (options.cutoff || options.balanced))
    return InvalidArgumentError("give either %s or %s", FormatParameter("safety"),
                                FormatParameter("cutoff"));
  static_assert(kDepthRange.max == kMaxDepth && kLeafCountRange.max == kMaxIndexCount / 2);
  return ValidateRanges(
      {{"max_depth", options.fixed.max_depth, kDepthRange},
       {"min_split", options.fixed.min_split, kSplitSizeRange},
       {"max_leaves", options.max_leaves, kLeafCountRange},
       {"max_bytes", options.max_bytes, kPositiveRange},
       {"folds", options.folds == 0 ? std::nullopt : options.folds, kFoldCountRange}});
}

absl::StatusOr<std::shared_ptr<Model>> LoadPrior(const std::string& path, TrainOptions& options) {
  if (path.empty()) return nullptr;
  ASSIGN_OR_RETURN(std::shared_ptr<Model> prior, LoadModel(path));
  options.prior = prior.get();
  return prior;
}

absl::StatusOr<Trained> TrainModelWithSummary(const Dataset& dataset, const TrainOptions& options) {
  options.progress("encoding the options");
  ASSIGN_OR_RETURN(Model model, TrainDataset(dataset, options));
  proto::ModelResult summary = SummarizeModel(model);
  if (!HasBudget(model)) summary.clear_profiles();
  SummarizeEstimators(model, summary);
  for (const std::string& note : dataset.notes) summary.add_notes(note);
  return Trained{std::make_shared<Model>(std::move(model)), std::move(summary)};
}

absl::StatusOr<Trained> WriteTrainedModel(Trained trained, const std::string& path) {
  ASSIGN_OR_RETURN(const std::string bytes, SerializeModel(*trained.model));
  RETURN_IF_ERROR(WriteFile(path, bytes));
  trained.summary.set_model(EscapeControlCharacters(path));
  return trained;
}

}  // namespace espalier::api
