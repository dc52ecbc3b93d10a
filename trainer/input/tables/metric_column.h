// Reads a metric's values and run statuses from a table's text column or typed results.

#ifndef ESPALIER_TRAINER_INPUT_TABLES_METRIC_COLUMN_H_
#define ESPALIER_TRAINER_INPUT_TABLES_METRIC_COLUMN_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "model/objective.h"
#include "trainer/input/tables/run_status.h"

namespace espalier {

// `values` and `statuses` are indexed by row.
struct MetricColumn {
  std::vector<double> values;  // NaN unless its status is kOk.
  std::vector<RunStatus> statuses;
  MetricUnit unit = {};
};

// Reads the metric `clause.metric`, skipping rows for which `failed` is nonzero. See OutcomeRoles
// for `failed_values`.
absl::StatusOr<MetricColumn> ReadMetricColumn(
    const Table& table, const Clause& clause, const std::vector<uint8_t>& failed,
    const std::optional<std::vector<double>>& failed_values);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_TABLES_METRIC_COLUMN_H_
