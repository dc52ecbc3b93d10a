// Implements `espalier measure`: measures each configuration in a table.

#ifndef ESPALIER_TRAINER_MEASURE_MEASURE_TABLE_H_
#define ESPALIER_TRAINER_MEASURE_MEASURE_TABLE_H_

#include "espalier/campaign_options.h"
#include "trainer/measure/runner.h"

namespace espalier {

// Measures the rows of the requested shard, writes the results to `request.output_path`, and
// returns them.
absl::StatusOr<Table> MeasureTable(const MeasureRequest& request, Launchers launchers,
                                   const Observer& observer);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_MEASURE_TABLE_H_
