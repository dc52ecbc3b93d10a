// The emitters, each of which prints a Program in one language.

#ifndef ESPALIER_CODEGEN_EMITTERS_H_
#define ESPALIER_CODEGEN_EMITTERS_H_

#include <string>

#include "codegen/ir.h"

namespace espalier {

// Returns a self-contained C++14 header of constexpr functions in `name_space`, which must have
// passed ValidateNamespace.
std::string EmitCppHeader(const ir::Program& program, const std::string& name_space);

// Returns a self-contained C99 header whose names start with `name_space`, with `_` for each `::`.
std::string EmitCHeader(const ir::Program& program, const std::string& name_space);

}  // namespace espalier

#endif  // ESPALIER_CODEGEN_EMITTERS_H_
