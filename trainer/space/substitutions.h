// Applies a space's default and inactive values to a table, and translates them for a model.

#ifndef ESPALIER_TRAINER_SPACE_SUBSTITUTIONS_H_
#define ESPALIER_TRAINER_SPACE_SUBSTITUTIONS_H_

#include <vector>

#include "trainer/input/configurations/configuration.h"
#include "trainer/input/dataset.h"
#include "trainer/space/space.h"

namespace espalier {

// Replaces each blank cell with its option's default, and each cell of an inactive option with the
// option's `inactive_value`.
void ApplySubstitutions(const Space& space, Table& table);

// Returns the substitutions of `space` that involve only options and keys measured in `dataset`.
std::vector<Substitution> TranslateSubstitutions(const Space& space, const Dataset& dataset);

// Returns the integers in `table` or `configuration` by name, to pass to ReadSpace so that wide
// options include them as values.
RequiredValues CollectRequiredValues(const Table& table);
RequiredValues CollectRequiredValues(const Configuration& configuration);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_SUBSTITUTIONS_H_
