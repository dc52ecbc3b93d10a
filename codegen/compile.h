// Compiles a model to a header, or to a stripped model file for a device.

#ifndef ESPALIER_CODEGEN_COMPILE_H_
#define ESPALIER_CODEGEN_COMPILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "espalier/options.h"
#include "model/model.h"

namespace espalier {

// Returns the contents of the file that `options.emit` selects.
absl::StatusOr<std::string> CompileModel(Model model, const CompileOptions& options);

}  // namespace espalier

#endif  // ESPALIER_CODEGEN_COMPILE_H_
