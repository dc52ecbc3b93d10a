// Formats a measurement target as the configuration files that the measured command can read.

#ifndef ESPALIER_TRAINER_MEASURE_CONFIGURATION_FILES_H_
#define ESPALIER_TRAINER_MEASURE_CONFIGURATION_FILES_H_

#include <string>

#include "schema/journal.pb.h"

namespace espalier {

// Returns the contents of the {config} file, in .config syntax. Options with an empty value are
// omitted.
std::string FormatTargetAsKconfig(const proto::MeasurementSpec& spec,
                                  const proto::MeasurementTarget& target);
// Returns the contents of the {json} file: an object with one member per option. An empty value is
// null.
std::string FormatTargetAsJson(const proto::MeasurementSpec& spec,
                               const proto::MeasurementTarget& target);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_CONFIGURATION_FILES_H_
