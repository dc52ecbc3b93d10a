// Constructs guards, and lists the guards and the gaps of a model.

#ifndef ESPALIER_MODEL_GUARD_H_
#define ESPALIER_MODEL_GUARD_H_

#include <optional>
#include <vector>

#include "model/model.h"

namespace espalier {

// A test on a path through a graph, and the branch taken.
struct PathStep {
  const Test* test = nullptr;
  bool outcome = false;
};

// Returns a guard that makes the verdict unknown if a configuration matches all `steps`, which is
// not empty.
Guard MakePathGuard(const std::vector<PathStep>& steps);

// Returns the path to the unknown leaf of `guard`, or nullopt if there are several.
std::optional<std::vector<PathStep>> FindSinglePath(const Guard& guard);

// Returns the shared guards followed by those of each profile, which is their order in the file.
std::vector<const Guard*> ListAllGuards(const Model& model);

// Returns the gaps of `model` that contain the threshold of a test in `graphs` or in their tallies.
std::vector<Gap> FindSplitGaps(const Model& model, const std::vector<const Graph*>& graphs);

}  // namespace espalier

#endif  // ESPALIER_MODEL_GUARD_H_
