// Removes from a model what a device does not need.

#ifndef ESPALIER_MODEL_STRIP_H_
#define ESPALIER_MODEL_STRIP_H_

#include "model/model.h"

namespace espalier {

// Returns `model` without its guards and gaps.
Model StripGuards(Model model);

// Returns `model` without leaf evidence, guard texts and metadata, with the same verdicts.
// `rules_only` also removes the guards and the options that no rule tests, which can change
// verdicts.
Model StripModel(const Model& model, bool rules_only = false);

}  // namespace espalier

#endif  // ESPALIER_MODEL_STRIP_H_
