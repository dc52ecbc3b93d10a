// Pool-based active learning: selects the configurations whose measurements should improve a model
// most.
//
// The method is uncertainty sampling. A candidate that is acceptable with probability p has
// uncertainty 4p(1 - p). A batch is selected greedily, and each selected point reduces the
// uncertainty of the candidates near it in Hamming distance, which keeps the batch diverse.

#ifndef ESPALIER_TRAINER_MEASURE_SELECTION_ACTIVE_LEARNING_H_
#define ESPALIER_TRAINER_MEASURE_SELECTION_ACTIVE_LEARNING_H_

#include <vector>

#include "absl/status/statusor.h"
#include "model/model.h"
#include "model/objective.h"
#include "trainer/input/tables/table.h"
#include "trainer/space/counting/circuit.h"

namespace espalier {

// Returns the candidate pool: a uniform sample of valid configurations, or all of a small space.
std::vector<Point> SampleCandidates(const Space& space, const Circuit& circuit, uint64_t seed);

// Returns up to `count` of the `candidates` that are not in `measured`: first some with an
// unmeasured option value, then those on which teacher models trained on `measured` are most
// uncertain.
absl::StatusOr<std::vector<Point>> SelectPointsByMeasurements(
    const Space& space, std::vector<Point> candidates, const Table& measured,
    const std::vector<Objective>& objectives, size_t count, uint64_t seed);

// Returns up to `count` of the `candidates`, using only the rules of `model` and their
// probabilities to estimate uncertainty.
absl::StatusOr<std::vector<Point>> SelectPointsByModel(const Space& space,
                                                       const std::vector<Point>& candidates,
                                                       const Model& model, size_t count,
                                                       uint64_t seed);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_SELECTION_ACTIVE_LEARNING_H_
