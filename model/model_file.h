// Serializes and parses .espl files. docs/model-format.md describes the format.

#ifndef ESPALIER_MODEL_MODEL_FILE_H_
#define ESPALIER_MODEL_MODEL_FILE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "model/model.h"

namespace espalier {

// Returns the bytes of `model`. Fails if a count or a weight exceeds the limits of the format.
absl::StatusOr<std::string> WriteModel(const Model& model);

// Like WriteModel, but omits the metadata and the limit trees, which only the host reads.
absl::StatusOr<std::string> WriteRuntimeModel(const Model& model);

// Parses and validates untrusted `bytes`. An error message reads as the continuation of a sentence
// that starts with the file name.
absl::StatusOr<Model> ReadModel(absl::string_view bytes);

// Returns a nonzero hash of the order, names, kinds and categories of `options`.
uint32_t ComputeFingerprint(const std::vector<Option>& options);

}  // namespace espalier

#endif  // ESPALIER_MODEL_MODEL_FILE_H_
