// Random models, and a reference evaluator to compare the back ends with.

#ifndef ESPALIER_TESTS_SUPPORT_RANDOM_MODEL_H_
#define ESPALIER_TESTS_SUPPORT_RANDOM_MODEL_H_

#include <vector>

#include "base/random.h"
#include "model/model.h"

namespace espalier {

// Returns a model with every kind of option and test. Each graph is a merged tree of about
// `branches` branches.
Model MakeRandomModel(Random& random, int options, int branches, int profiles = 1);

// Returns values in the measured domain, mostly at or next to a threshold of `model`. With
// `includes_out_of_range`, up to one result in four has a value one step outside its domain.
std::vector<Value> MakeRandomValues(Random& random, const Model& model, bool includes_out_of_range);

// Returns the verdict by a direct implementation of docs/model-format.md, independent of the
// runtime.
Verdict ComputeReferenceVerdict(const Model& model, const Profile& profile,
                                const std::vector<Value>& values);

}  // namespace espalier

#endif  // ESPALIER_TESTS_SUPPORT_RANDOM_MODEL_H_
