// Finds and formats wide option ranges within which a model accepts every valid configuration.

#ifndef ESPALIER_TRAINER_INFERENCE_RANGES_SAFE_RANGES_H_
#define ESPALIER_TRAINER_INFERENCE_RANGES_SAFE_RANGES_H_

#include <string>

#include "trainer/inference/model_evaluator.h"
#include "trainer/inference/ranges/box.h"
#include "trainer/space/space.h"

namespace espalier {

// Returns a large box in which every valid configuration is accepted. If `around` is not null, the
// box contains it. If `space` has options, its constraints also define validity.
absl::StatusOr<Box> FindSafeRanges(const ModelEvaluator& evaluator, const Space& space,
                                   const Configuration* around);

// Returns a Markdown table of each option's safe and measured values.
std::string FormatRangeTable(const ModelEvaluator& evaluator, const Box& box);

// Returns a JSON Schema for `box`, in which dotted option names are nested objects. Fails if a name
// has an empty component or is the parent path of another name.
absl::StatusOr<std::string> FormatJsonSchema(const ModelEvaluator& evaluator, const Box& box);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_RANGES_SAFE_RANGES_H_
