// Separates the clauses of a space's constraints from those that only encode its options.

#ifndef ESPALIER_TRAINER_SPACE_CONSTRAINT_CLAUSES_H_
#define ESPALIER_TRAINER_SPACE_CONSTRAINT_CLAUSES_H_

#include <vector>

#include "trainer/space/space.h"

namespace espalier {

// Returns the clauses of `space.cnf`, except the options' one-hot clauses and the definitions of
// auxiliary variables.
inline std::vector<const Cnf::Clause*> GetConstraintClauses(const Space& space) {
  std::vector<bool> is_one_hot(space.origins.size());
  for (const SpaceOption& option : space.options()) {
    if (option.origin != Cnf::kDefinition) is_one_hot[option.origin] = true;
  }
  std::vector<const Cnf::Clause*> clauses;
  for (const Cnf::Clause& clause : space.cnf.clauses()) {
    if (clause.origin != Cnf::kDefinition && !is_one_hot[clause.origin]) clauses.push_back(&clause);
  }
  return clauses;
}

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_CONSTRAINT_CLAUSES_H_
