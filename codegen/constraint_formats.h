// Prints a specialized space as DIMACS, UVL or Kconfig. docs/spaces.md describes each format.

#ifndef ESPALIER_CODEGEN_CONSTRAINT_FORMATS_H_
#define ESPALIER_CODEGEN_CONSTRAINT_FORMATS_H_

#include <string>

#include "absl/status/statusor.h"
#include "trainer/inference/specialized_space.h"

namespace espalier {

std::string PrintDimacs(const SpecializedSpace& specialized);

// These fail if the space has hidden variables, which the formats cannot express.
absl::StatusOr<std::string> PrintUvl(const SpecializedSpace& specialized);
absl::StatusOr<std::string> PrintKconfig(const SpecializedSpace& specialized);

}  // namespace espalier

#endif  // ESPALIER_CODEGEN_CONSTRAINT_FORMATS_H_
