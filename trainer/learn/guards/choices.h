// Finds one-hot groups: Boolean options that together encode one choice.

#ifndef ESPALIER_TRAINER_LEARN_GUARDS_CHOICES_H_
#define ESPALIER_TRAINER_LEARN_GUARDS_CHOICES_H_

#include <vector>

#include "model/model.h"
#include "trainer/learn/tree/encoding.h"

namespace espalier {

// Returns disjoint sets of Boolean options of which every row has exactly one on, where that is
// statistically significant. Each set is ascending.
std::vector<std::vector<int>> FindChoices(const EncodedData& data,
                                          const std::vector<Option>& options);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_GUARDS_CHOICES_H_
