// Detects builds that differ in compiler or linker flags, rather than only in features.

#ifndef ESPALIER_TRAINER_INPUT_RECOMPILATION_H_
#define ESPALIER_TRAINER_INPUT_RECOMPILATION_H_

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"

namespace espalier {

using PartSizes = absl::flat_hash_map<absl::string_view, double>;

// Returns true if most functions common to `base` and `other` differ in size, as with another
// optimization level or a sanitizer, or if only one build is statically linked.
bool IsRecompiled(const PartSizes& base, const PartSizes& other);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_RECOMPILATION_H_
