// Reads a campaign's results from its journal: as typed values for training, and as a table of text
// for the user.

#ifndef ESPALIER_TRAINER_MEASURE_RESULTS_H_
#define ESPALIER_TRAINER_MEASURE_RESULTS_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "trainer/input/tables/table.h"
#include "trainer/measure/campaign.h"

namespace espalier {

// Returns one column name per metric and workload, grouped by workload.
std::vector<std::string> GetMetricColumns(const proto::MeasurementSpec& spec);

// Returns an error if the result table would have duplicate column names.
absl::Status CheckUniqueColumns(const proto::MeasurementSpec& spec);

struct Results {
  Table table;
  int failed_count = 0;
  int timeout_count = 0;
  // Line numbers of the rows whose deviation reached the limit.
  std::vector<std::string> unstable_lines = {};
};

// Returns a table named `path` whose columns are the options of `targets`, and whose `results` are
// their measurements and `draws`. No target may have a pending workload.
Table CollectResults(const Campaign& campaign, const std::vector<proto::MeasurementTarget>& targets,
                     std::vector<Draw> draws, const std::string& path);

// Returns one row of text for each of `targets` that has no pending workload. `draws` has one entry
// per target, or is empty to omit the draw column.
Results TabulateResults(const Campaign& campaign,
                        const std::vector<proto::MeasurementTarget>& targets,
                        const std::vector<Draw>& draws = {});

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_RESULTS_H_
