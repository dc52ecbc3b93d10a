// Finds the accepted configuration with the fewest changes from an input configuration.

#ifndef ESPALIER_TRAINER_REPAIR_NEAREST_H_
#define ESPALIER_TRAINER_REPAIR_NEAREST_H_

#include <optional>
#include <vector>

#include "trainer/inference/space_binding.h"
#include "trainer/space/space.h"

namespace espalier {

// Sentinels for an input value that is not a value index of the space's option.
inline constexpr int kOutOfDomainValue = -1;  // The option must change.
inline constexpr int kUnspecifiedValue = -2;  // No value counts as a change.

struct NearestPoint {
  std::optional<Point> point;
  // True if the search completed: `point` is optimal, or no accepted point exists.
  bool is_proven = true;
};

// Returns the valid point that the rules accept and that differs from `input` in the fewest
// options. `input` has a value index or a sentinel for each option of `binding.space()`. All
// literals in `required` hold in the result. Returns no point, unproven, if the rules test a tally
// with compound terms.
NearestPoint FindNearestPoint(const SpaceBinding& binding, const std::vector<int>& input,
                              const Literals& required);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_REPAIR_NEAREST_H_
