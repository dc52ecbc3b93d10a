// Finds the conditions on options that explain failed runs.

#ifndef ESPALIER_TRAINER_LEARN_FAILURES_H_
#define ESPALIER_TRAINER_LEARN_FAILURES_H_

#include <vector>

#include "schema/estimator.pb.h"
#include "trainer/input/dataset.h"
#include "trainer/learn/tree/encoding.h"

namespace espalier {

// Returns short conjunctions of tests under which most runs failed, significantly more often than
// the base failure rate. Causes from `dataset.findings` come first, then the learned ones in the
// order of their greedy selection.
std::vector<proto::FailureCause> FindFailureCauses(const Dataset& dataset, const EncodedData& data);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_FAILURES_H_
