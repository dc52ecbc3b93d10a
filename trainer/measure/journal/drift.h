// Detects drift: a change in the measured program since a measurement was recorded.

#ifndef ESPALIER_TRAINER_MEASURE_JOURNAL_DRIFT_H_
#define ESPALIER_TRAINER_MEASURE_JOURNAL_DRIFT_H_

#include <string>
#include <vector>

#include "schema/journal.pb.h"

namespace espalier {

// Returns a description of how all `remeasurements` of one configuration differ from `recorded`, or
// an empty string if the difference could be noise. For a size that is equal in all
// `remeasurements`, any difference is drift.
std::string FindDrift(const proto::MeasurementSpec& spec, const proto::Measurement& recorded,
                      const std::vector<proto::Measurement>& remeasurements);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_JOURNAL_DRIFT_H_
