// The strategies and sizes of `espalier sample`. docs/spaces.md describes each strategy.

#ifndef ESPALIER_SAMPLING_OPTIONS_H_
#define ESPALIER_SAMPLING_OPTIONS_H_

#include <cstddef>
#include <optional>

#include "espalier/enum_names.h"

namespace espalier {

enum class SamplingStrategy {
  kRandom,
  kTWise,
  kSolver,
  kRandomizedSolver,
  kDistance,
  kDiversifiedDistance,
  kCovering,
  kAll
};
template <>
inline constexpr auto kEnumNames<SamplingStrategy> = std::array{
    "random",   "t-wise", "solver", "randomized-solver", "distance", "diversified-distance",
    "covering", "all"};

// The sample size: `count` rows, or as many as t-wise sampling gives for t = `strength`. If neither
// is set, the strategy determines the size.
struct SampleSize {
  std::optional<size_t> count = {};
  std::optional<int> strength = {};
};

}  // namespace espalier

#endif  // ESPALIER_SAMPLING_OPTIONS_H_
