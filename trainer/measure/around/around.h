// Implements the measurement phase of `espalier specialize --around`: builds variants of a
// product's configuration within a budget, and returns the training data.

#ifndef ESPALIER_TRAINER_MEASURE_AROUND_AROUND_H_
#define ESPALIER_TRAINER_MEASURE_AROUND_AROUND_H_

#include "espalier/campaign_options.h"
#include "trainer/measure/around/change_catalog.h"
#include "trainer/measure/specialize.h"

namespace espalier {

// Runs the campaign, writes `request.table_path`, and returns the measurements as a dataset. An
// existing file at `around.config_at` is restored afterwards.
absl::StatusOr<Dataset> MeasureAroundProduct(const SpecializeRequest& request,
                                             const AroundRequest& around, Launchers launchers,
                                             const Observer& observer);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_AROUND_AROUND_H_
