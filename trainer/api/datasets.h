// Builds datasets from tables, and trains on them, for `train`, `specialize` and the studies.

#ifndef ESPALIER_TRAINER_API_DATASETS_H_
#define ESPALIER_TRAINER_API_DATASETS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "espalier/library.h"
#include "trainer/input/dataset.h"

namespace espalier::api {

// Returns one objective without a limit for each of `metrics`.
std::vector<Objective> MakeEstimateOnlyObjectives(const std::vector<std::string>& metrics,
                                                  Comparison direction);

// Builds the dataset of `table`, in the space at `space_path` unless that is empty. With a space
// and a `seed`, it also samples unmeasured configurations.
absl::StatusOr<Dataset> PrepareDataset(Table table, std::vector<Objective> objectives,
                                       const ColumnRoles& roles, const std::string& space_path,
                                       std::optional<uint64_t> seed);

absl::Status ValidateTrainOptions(const TrainOptions& options);

// Unless `path` is empty, loads that model and points `options.prior` to it.
absl::StatusOr<std::shared_ptr<Model>> LoadPrior(const std::string& path, TrainOptions& options);

absl::StatusOr<Trained> TrainModelWithSummary(const Dataset& dataset, const TrainOptions& options);

// Writes the model of `trained` to `path`, and returns `trained` with `path` in its summary.
absl::StatusOr<Trained> WriteTrainedModel(Trained trained, const std::string& path);

}  // namespace espalier::api

#endif  // ESPALIER_TRAINER_API_DATASETS_H_
