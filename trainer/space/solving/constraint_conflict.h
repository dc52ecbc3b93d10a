// Explains an unsatisfiable space or partial configuration by a minimal unsatisfiable core.

#ifndef ESPALIER_TRAINER_SPACE_SOLVING_CONSTRAINT_CONFLICT_H_
#define ESPALIER_TRAINER_SPACE_SOLVING_CONSTRAINT_CONFLICT_H_

#include <string>

#include "trainer/space/space.h"

namespace espalier {

// Returns an empty string if some valid configuration satisfies all `assumptions`. Otherwise lists
// the constraints of an unsatisfiable core, each preceded by a newline. The core is minimal unless
// it is very large.
std::string ExplainConstraintConflict(const Space& space, const Literals& assumptions);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_SOLVING_CONSTRAINT_CONFLICT_H_
