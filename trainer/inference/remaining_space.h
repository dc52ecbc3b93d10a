// Measures how much of a space remains valid after specialization adds constraints to it.

#ifndef ESPALIER_TRAINER_INFERENCE_REMAINING_SPACE_H_
#define ESPALIER_TRAINER_INFERENCE_REMAINING_SPACE_H_

#include "schema/results.pb.h"
#include "trainer/inference/specialized_space.h"

namespace espalier {

// Returns the free options of `specialized`, the values that it newly forces, and the fraction of
// `original` that it retains. The fraction is exact if both spaces compile to circuits, estimated
// from a uniform sample if only `original` does, and otherwise unset.
proto::Remainder FindRemainder(const Space& original, const Space& specialized);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_REMAINING_SPACE_H_
