// Implements the measurement phase of `espalier specialize` on a space: samples and measures
// configurations within a budget, and returns the training data.

#ifndef ESPALIER_TRAINER_MEASURE_SPECIALIZE_H_
#define ESPALIER_TRAINER_MEASURE_SPECIALIZE_H_

#include <string>
#include <vector>

#include "espalier/campaign_options.h"
#include "trainer/input/dataset.h"
#include "trainer/measure/runner.h"

namespace espalier {

// Parses `request.objectives` against the metric columns of `spec`.
absl::StatusOr<std::vector<Objective>> ParseRequestObjectives(const SpecializeRequest& request,
                                                              const proto::MeasurementSpec& spec);

// Writes the table, and emits a note on how to extend the campaign.
absl::Status WriteMeasurements(const SpecializeRequest& request, const Results& results,
                               Runner& runner, const Observer& observer);

// Runs the campaign, writes `request.table_path`, and returns the measurements as a dataset.
absl::StatusOr<Dataset> MeasureSpaceInRounds(const SpecializeRequest& request, Launchers launchers,
                                             const Observer& observer);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_SPECIALIZE_H_
