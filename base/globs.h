// Matches option names against the glob lists that flags such as --ignore take.

#ifndef ESPALIER_BASE_GLOBS_H_
#define ESPALIER_BASE_GLOBS_H_

#include <algorithm>
#include <string>
#include <vector>

#include "base/text.h"

namespace espalier {

inline bool MatchesAnyGlob(const std::vector<std::string>& globs, absl::string_view name) {
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    return MatchesOptionGlob(ToText(glob), ToText(name));
  });
}

}  // namespace espalier

#endif  // ESPALIER_BASE_GLOBS_H_
