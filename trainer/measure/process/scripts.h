// Identifies the strings in a MeasurementSpec that a shell or interpreter will parse.

#ifndef ESPALIER_TRAINER_MEASURE_PROCESS_SCRIPTS_H_
#define ESPALIER_TRAINER_MEASURE_PROCESS_SCRIPTS_H_

#include <string>
#include <vector>

#include "schema/journal.pb.h"

namespace espalier {

// Returns the setup, cleanup and resolve scripts, and the command's arguments that are a shell
// script or code after another program's -c or -e.
std::vector<std::string> CollectScripts(const proto::MeasurementSpec& spec);

// Returns whether a shell would parse `value` as a single literal token.
bool IsShellSafe(const std::string& value);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_PROCESS_SCRIPTS_H_
