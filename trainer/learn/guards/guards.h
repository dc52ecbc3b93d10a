// Guards that keep a model from accepting where no measurement supports it.

#ifndef ESPALIER_TRAINER_LEARN_GUARDS_GUARDS_H_
#define ESPALIER_TRAINER_LEARN_GUARDS_GUARDS_H_

#include "trainer/input/dataset.h"
#include "trainer/learn/tree/encoding.h"

namespace espalier {

// Adds to `model` what all profiles share: the space's constraints, the distance guards, the guards
// against pairs of values that never co-occurred, and the gaps between measured numbers. Also sets
// `model.exclusions`. A configuration may have `slack` more changes than any measured one.
void AddGuards(const Dataset& dataset, const EncodedData& data, Model& model, int slack);

// Adds a guard against each value that none of `rows` has, for estimators that were fitted only to
// those.
void AddUnfittedValueGuards(const EncodedData& data, const std::vector<int>& rows, Model& model);

// Returns guards for the last profile of `model`: one for each level that occurs in no acceptable
// row of `rows` although the rules accept most of its rows. A tree can miss a rare value.
absl::StatusOr<std::vector<Guard>> MakeUnacceptableValueGuards(const Dataset& dataset,
                                                               const EncodedData& data,
                                                               const std::vector<int>& rows,
                                                               const std::vector<double>& labels,
                                                               const Model& model);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_GUARDS_GUARDS_H_
