// The valid ranges of numeric parameters, which the library and the flags both enforce.

#ifndef ESPALIER_PARAMETER_RANGES_H_
#define ESPALIER_PARAMETER_RANGES_H_

#include <cstdint>

namespace espalier::api {

// Returns true if `value` is in (0, 1).
constexpr bool IsProperFraction(double value) { return value > 0 && value < 1; }

struct IntRange {
  constexpr bool Contains(int64_t value) const { return min <= value && value <= max; }

  int min;
  int max = INT32_MAX;
};

inline constexpr IntRange kDepthRange = {1, 200};
inline constexpr IntRange kSplitSizeRange = {2};
inline constexpr IntRange kLeafCountRange = {2, 32'767};
inline constexpr IntRange kFoldCountRange = {2, 100};  // 0 is valid too.
inline constexpr IntRange kAlternativeCountRange = {1, 100};
inline constexpr IntRange kWarmupCountRange = {0, 1'000'000};
inline constexpr IntRange kRunCountRange = {1, 1'000'000};
inline constexpr IntRange kJobCountRange = {1, 500};
inline constexpr IntRange kBudgetRange = {6, 1'000'000};
inline constexpr IntRange kSplitCountRange = {1, 10'000};
inline constexpr IntRange kSeedCountRange = {2, 10'000};
inline constexpr IntRange kPositiveRange = {1};

}  // namespace espalier::api

#endif  // ESPALIER_PARAMETER_RANGES_H_
