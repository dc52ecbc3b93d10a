// Reads a space from a file, and detects the format from its content.

#ifndef ESPALIER_TRAINER_SPACE_FORMATS_SPACE_FILE_H_
#define ESPALIER_TRAINER_SPACE_FORMATS_SPACE_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "trainer/space/space.h"

namespace espalier {

// Reads the space at `path`. If no configuration is valid, the error lists the conflicting
// constraints.
absl::StatusOr<Space> ReadSpace(const std::string& path,
                                const RequiredValues& required_values = {});

// Parses `text`, the content of `path`. Does not check that the space is satisfiable.
absl::StatusOr<Space> ParseSpace(absl::string_view text, const std::string& path,
                                 const RequiredValues& required_values = {});

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_FORMATS_SPACE_FILE_H_
