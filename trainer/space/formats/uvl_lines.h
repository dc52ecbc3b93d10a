// Splits UVL text into logical lines: removes comments, joins lines inside brackets, and computes
// indentation depths.

#ifndef ESPALIER_TRAINER_SPACE_FORMATS_UVL_LINES_H_
#define ESPALIER_TRAINER_SPACE_FORMATS_UVL_LINES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace espalier {

struct UvlLine {
  int number = 0;
  int depth = 0;  // At most the previous line's depth plus 1.
  std::string indent = {};
  std::string text = {};  // Never empty.
};

// Returns the non-empty logical lines of `text`. `path` is used in error messages.
absl::StatusOr<std::vector<UvlLine>> SplitUvlLines(absl::string_view text, const std::string& path);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_FORMATS_UVL_LINES_H_
