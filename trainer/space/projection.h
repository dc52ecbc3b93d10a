// Projects a space's constraints onto a subset of its options.

#ifndef ESPALIER_TRAINER_SPACE_PROJECTION_H_
#define ESPALIER_TRAINER_SPACE_PROJECTION_H_

#include <vector>

#include "trainer/space/counting/decision_diagram.h"
#include "trainer/space/space.h"

namespace espalier {

struct Projection {
  struct Constraint {
    int diagram = DiagramManager::kTrue;
    std::vector<int> origins;  // The source constraints that it was derived from.
  };

  DiagramManager diagrams;  // Each diagram variable is an option index.
  std::vector<Constraint> constraints;
  std::vector<int> dropped_origins;  // Constraints that exceeded the diagram limits.
};

// Existentially quantifies the hidden variables and each option for which `is_projected` is false.
// Unless `dropped_origins` is non-empty, an assignment to the remaining options satisfies the
// result if and only if it extends to a valid configuration.
Projection ProjectConstraints(const Space& space, const std::vector<bool>& is_projected);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_PROJECTION_H_
