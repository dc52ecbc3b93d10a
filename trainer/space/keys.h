// Converts the values of a space's option to the keys of a model's option.

#ifndef ESPALIER_TRAINER_SPACE_KEYS_H_
#define ESPALIER_TRAINER_SPACE_KEYS_H_

#include <vector>

#include "model/model.h"
#include "trainer/space/space.h"

namespace espalier {

// Returns the key of `option` for each value of `space_option`, or an empty vector if those values
// do not determine the key.
std::vector<int64_t> GetValueKeys(const Option& option, const SpaceOption& space_option);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_KEYS_H_
