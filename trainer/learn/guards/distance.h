// Guards against configurations that differ from the measured ones in too many options.

#ifndef ESPALIER_TRAINER_LEARN_GUARDS_DISTANCE_H_
#define ESPALIER_TRAINER_LEARN_GUARDS_DISTANCE_H_

#include "model/model.h"
#include "trainer/input/dataset.h"

namespace espalier {

// Adds guards to `model` that bound three counts: the switches that are on, the switches that are
// off, and the options that differ from their mode. Each bound is at least `slack` above the
// maximum in `dataset`. A count that cannot exceed its bound gets no guard.
void AddDistanceGuards(const Dataset& dataset, Model& model, int slack);

// Returns the most frequent key in an evenly spaced sample of at most 1,024 rows.
int64_t FindModeKey(const OptionValues& values);

// Returns tally terms whose sum is 1 greater when option `index` has `key` than for any other key.
std::vector<Term> MakeIndicatorTerms(const std::vector<Option>& options, int index, int64_t key);

// Adds a guard that makes the verdict unknown for every configuration not in `dataset`. It adds one
// tally per row, so `dataset` must be small.
void AddUnmeasuredGuard(const Dataset& dataset, Model& model);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_GUARDS_DISTANCE_H_
