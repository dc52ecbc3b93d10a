// Parses the run statuses written by Espalier, MLflow, Optuna, Weights & Biases and Kernel Tuner.

#ifndef ESPALIER_TRAINER_INPUT_TABLES_RUN_STATUS_H_
#define ESPALIER_TRAINER_INPUT_TABLES_RUN_STATUS_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "trainer/input/tables/table.h"

namespace espalier {

// Returns the status that `text` names, or nullopt if it is not recognized.
std::optional<RunStatus> ParseRunStatus(absl::string_view text);

// Returns true if the name or the values of `column` show that it holds run statuses.
bool IsOutcomeColumn(const Column& column);

// Returns the status of each row of the outcome column `column`. Fails on an unrecognized value.
absl::StatusOr<std::vector<RunStatus>> ReadRunStatuses(const Table& table, const Column& column);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_TABLES_RUN_STATUS_H_
