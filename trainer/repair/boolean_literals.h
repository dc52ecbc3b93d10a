// The pairs of literals that configuration files use for Boolean values, such as "n" and "y".

#ifndef ESPALIER_TRAINER_REPAIR_BOOLEAN_LITERALS_H_
#define ESPALIER_TRAINER_REPAIR_BOOLEAN_LITERALS_H_

#include <array>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace espalier {

using BooleanLiterals = std::array<std::string, 2>;  // The literals for off and on.

// Returns the pair that contains `example`, in the letter case of `example`, or nullopt.
inline std::optional<BooleanLiterals> FindBooleanLiterals(absl::string_view example) {
  for (BooleanLiterals literals :
       {BooleanLiterals{"n", "y"}, BooleanLiterals{"0", "1"}, BooleanLiterals{"false", "true"},
        BooleanLiterals{"no", "yes"}, BooleanLiterals{"off", "on"}}) {
    if (!absl::EqualsIgnoreCase(example, literals[0]) &&
        !absl::EqualsIgnoreCase(example, literals[1]))
      continue;
    for (std::string& literal : literals) {
      if (absl::ascii_isupper(example[0])) literal[0] = absl::ascii_toupper(literal[0]);
      if (absl::ascii_isupper(example.back())) absl::AsciiStrToUpper(&literal);
    }
    return literals;
  }
  return std::nullopt;
}

}  // namespace espalier

#endif  // ESPALIER_TRAINER_REPAIR_BOOLEAN_LITERALS_H_
