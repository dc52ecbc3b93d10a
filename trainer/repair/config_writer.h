// Applies a fix's changes to a configuration file, preserving the file's style.

#ifndef ESPALIER_TRAINER_REPAIR_CONFIG_WRITER_H_
#define ESPALIER_TRAINER_REPAIR_CONFIG_WRITER_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "schema/results.pb.h"

namespace espalier {

// Returns `text`, the contents of the configuration file at `path`, with the changes of `fix`
// applied to the options under `section`. Only the changed values differ. An option that the file
// lacks is appended.
absl::StatusOr<std::string> ApplyChanges(absl::string_view text, const std::string& path,
                                         const proto::FixResult& fix,
                                         const std::string& section = "");

}  // namespace espalier

#endif  // ESPALIER_TRAINER_REPAIR_CONFIG_WRITER_H_
