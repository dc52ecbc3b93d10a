// Translates a space's constraints into model guards, which a device can check without a solver.

#ifndef ESPALIER_TRAINER_SPACE_CONSTRAINT_GUARDS_H_
#define ESPALIER_TRAINER_SPACE_CONSTRAINT_GUARDS_H_

#include "trainer/input/dataset.h"
#include "trainer/space/space.h"

namespace espalier {

// Appends the guards to `dataset.constraints`, and adds a note if any constraint exceeds the size
// limits. A measured value counts as valid for its option even if `space` does not list it.
void AddConstraintGuards(const Space& space, Dataset& dataset);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_CONSTRAINT_GUARDS_H_
