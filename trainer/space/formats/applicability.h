// Conditional options, which are active only where a condition holds.

#ifndef ESPALIER_TRAINER_SPACE_FORMATS_APPLICABILITY_H_
#define ESPALIER_TRAINER_SPACE_FORMATS_APPLICABILITY_H_

#include <string>

#include "absl/status/status.h"
#include "trainer/space/space.h"

namespace espalier {

// Makes `option` conditional on the expression `text`. Where that is false, the option is fixed to
// one value, so it does not multiply the configuration count: off for a Boolean, otherwise its
// default or its first value.
absl::Status AddCondition(int option, const std::string& text, const std::string& location,
                          Space& space);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_FORMATS_APPLICABILITY_H_
