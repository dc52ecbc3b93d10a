// Emits a serialized model as an array in a C or C++ header, for the runtime to open.

#ifndef ESPALIER_CODEGEN_BYTE_HEADER_H_
#define ESPALIER_CODEGEN_BYTE_HEADER_H_

#include <string>

#include "absl/status/statusor.h"
#include "model/model.h"

namespace espalier {

// The header also declares the fingerprint of `model`, and the indices of its options, categories
// and profiles. Every name starts with `name_space`.
absl::StatusOr<std::string> EmitByteHeader(const Model& model, const std::string& name_space);

}  // namespace espalier

#endif  // ESPALIER_CODEGEN_BYTE_HEADER_H_
