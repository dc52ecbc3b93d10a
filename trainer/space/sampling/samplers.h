// The strategies that SampleSpace dispatches to. Each returns distinct valid configurations, and
// fewer than `count` only if the strategy can produce no more.

#ifndef ESPALIER_TRAINER_SPACE_SAMPLING_SAMPLERS_H_
#define ESPALIER_TRAINER_SPACE_SAMPLING_SAMPLERS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "trainer/space/counting/circuit.h"
#include "trainer/space/space.h"

namespace espalier {

// Samples uniformly without replacement. In a space with conditional options, samples as if all
// were active and then substitutes the inactive values.
std::vector<Point> SampleUniformPoints(const Circuit& circuit, size_t count, uint64_t seed);

// Returns a minimal configuration for each combination of 0, 1, ..., `strength` selections. Fails
// if there are too many combinations to enumerate.
absl::StatusOr<std::vector<Point>> SampleTWisePoints(const Space& space, int strength,
                                                     size_t count);

// Returns successive SAT solutions. The solver's phases are randomized once, or before each
// solution if `randomized`.
std::vector<Point> SampleSolverPoints(const Space& space, size_t count, bool randomized,
                                      uint64_t seed);

// Distance-based sampling (Kaltenecker et al., ICSE 2019). Each configuration's distance, its
// number of selections, is uniformly random. If `diversified`, it also includes the selection that
// is least frequent so far at that distance.
std::vector<Point> SamplePointsByDistance(const Space& space, size_t count, bool diversified,
                                          uint64_t seed);

// Returns a small set of configurations that covers every valid pair of option values.
absl::StatusOr<std::vector<Point>> BuildCoveringArray(const Space& space, uint64_t seed);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_SAMPLING_SAMPLERS_H_
