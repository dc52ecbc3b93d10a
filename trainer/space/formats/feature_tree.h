// Encodes the groups of a feature tree as constraints.

#ifndef ESPALIER_TRAINER_SPACE_FORMATS_FEATURE_TREE_H_
#define ESPALIER_TRAINER_SPACE_FORMATS_FEATURE_TREE_H_

#include <string>

#include "trainer/space/space.h"

namespace espalier {

// A group of sibling features. `parent` and `members` are indices of Boolean options.
struct FeatureGroup {
  static constexpr int kAll = INT32_MAX;

  std::string location;
  int parent = -1;    // -1 for the group that contains the root.
  int min_count = 0;  // Bounds on the number of members that are on if the parent is.
  int max_count = kAll;
  std::vector<int> members = {};
};

// Adds the cardinality bounds of `group`, and the constraint that each member implies the parent. A
// `min_count` of kAll makes every member mandatory.
void AddFeatureGroup(const FeatureGroup& group, Space& space);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_FORMATS_FEATURE_TREE_H_
