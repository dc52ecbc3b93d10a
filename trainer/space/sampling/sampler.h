// The entry point for sampling configurations from a space, with any strategy.

#ifndef ESPALIER_TRAINER_SPACE_SAMPLING_SAMPLER_H_
#define ESPALIER_TRAINER_SPACE_SAMPLING_SAMPLER_H_

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "espalier/sampling_options.h"
#include "trainer/space/counting/circuit.h"
#include "trainer/space/space.h"

namespace espalier {

// Like CompileCircuit, but on failure returns an error that lists the strategies that need no
// circuit.
absl::StatusOr<Circuit> CompileCircuitOrError(const Space& space);

// Returns `size` distinct valid configurations, or an error if `strategy` cannot produce that many.
absl::StatusOr<std::vector<Point>> SampleSpace(const Space& space, SamplingStrategy strategy,
                                               SampleSize size, uint64_t seed);

// Returns `points` as CSV, with the option names as the header. If `are_actively_selected`, adds a
// column that marks the rows, so that training can account for the selection bias.
std::string FormatPointsAsCsv(const Space& space, const std::vector<Point>& points,
                              bool are_actively_selected);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_SAMPLING_SAMPLER_H_
