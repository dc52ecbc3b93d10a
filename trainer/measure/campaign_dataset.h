// Builds the training dataset from a campaign's typed results.

#ifndef ESPALIER_TRAINER_MEASURE_CAMPAIGN_DATASET_H_
#define ESPALIER_TRAINER_MEASURE_CAMPAIGN_DATASET_H_

#include <cstdint>
#include <vector>

#include "schema/journal.pb.h"
#include "trainer/input/dataset.h"
#include "trainer/space/space.h"

namespace espalier {

// Calls MakeDatasetInSpace on `table`, which is from CollectResults, or MakeDataset if `space` is
// null. A metric of `spec` is waived if no objective uses it, and otherwise has the dimension of
// its source, unless its name or its limit states a unit.
absl::StatusOr<Dataset> MakeCampaignDataset(Table table, const proto::MeasurementSpec& spec,
                                            const std::vector<Objective>& objectives,
                                            const ColumnRoles& roles, const Space* space,
                                            uint64_t seed);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_CAMPAIGN_DATASET_H_
