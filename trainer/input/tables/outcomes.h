// Reads the metrics and the run status of each table row.

#ifndef ESPALIER_TRAINER_INPUT_TABLES_OUTCOMES_H_
#define ESPALIER_TRAINER_INPUT_TABLES_OUTCOMES_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/objective.h"
#include "trainer/input/tables/table.h"

namespace espalier {

struct Outcomes {
  // Returns 1 for each row that meets all of `clauses`.
  std::vector<uint8_t> ComputeAcceptableMask(const std::vector<Clause>& clauses) const;

  // Returns the values of `metric` from which to compute quantiles. Actively selected rows would
  // bias them, so they are included only if no other row has a value.
  std::vector<double> GetUniformSample(const std::string& metric) const;

  // Returns percentiles 0 to 100 of GetUniformSample(`metric`).
  std::vector<double> ComputePercentiles(const std::string& metric) const;

  // Drops all rows except `rows`, which must be ascending.
  void RetainRows(const std::vector<int>& rows);

  // Merges measured rows with equal `row_hashes` into one row with their mean metrics, which is
  // failed if any of them failed. Drops unmeasured rows. Returns the first row of each group.
  std::vector<int> MergeDuplicateRows(const std::vector<uint64_t>& row_hashes);

  // NaN in a row that failed or was not measured.
  std::map<std::string, std::vector<double>> metrics;
  std::vector<uint8_t> failed;
  // 1 if the row failed or has a value for every metric.
  std::vector<uint8_t> measured;
  std::vector<Draw> draws;
  std::map<std::string, MetricUnit> units = {};
  std::vector<int> source_rows = {};  // For each row, the first table row merged into it.
};

// User-specified overrides for reading outcomes.
struct OutcomeRoles {
  // Names of columns that are never treated as run statuses.
  std::vector<std::string> non_outcome_columns = {};
  // Metric values that mark a failed run. If nullopt, an outlying 0 or -1 that would count as a
  // good result is an error.
  std::optional<std::vector<double>> failed_values = std::vector<double>();
};

// Returns the names of the metric columns of `objectives` and of the run status columns. A table
// that has `results` has none.
std::vector<std::string> FindOutcomeColumns(const Table& table,
                                            const std::vector<Objective>& objectives,
                                            const OutcomeRoles& roles);

// Reads the metrics of `objectives` and the run statuses. A metric is in the unit that its column's
// name states, or else in bytes or seconds.
absl::StatusOr<Outcomes> ReadOutcomes(const Table& table, const std::vector<Objective>& objectives,
                                      const OutcomeRoles& roles = {});

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_TABLES_OUTCOMES_H_
