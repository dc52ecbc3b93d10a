// The size of a model on a device, which `max_bytes` limits.

#ifndef ESPALIER_TRAINER_LEARN_STRIPPED_SIZE_H_
#define ESPALIER_TRAINER_LEARN_STRIPPED_SIZE_H_

#include <string>

#include "base/status.h"
#include "model/model_file.h"
#include "model/strip.h"

namespace espalier {

// Returns the size in bytes of `model` after StripModel. Fails if it exceeds the limits of the
// format.
inline absl::StatusOr<int> ComputeStrippedSize(const Model& model, bool rules_only) {
  ASSIGN_OR_RETURN(const std::string bytes, WriteModel(StripModel(model, rules_only)));
  return static_cast<int>(bytes.size());
}

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_STRIPPED_SIZE_H_
