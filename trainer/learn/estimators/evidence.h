// Stores samples of the measurements in a model, so that a report can show the accuracy of its
// estimates.

#ifndef ESPALIER_TRAINER_LEARN_ESTIMATORS_EVIDENCE_H_
#define ESPALIER_TRAINER_LEARN_ESTIMATORS_EVIDENCE_H_

#include <utility>
#include <vector>

#include "schema/estimator.pb.h"
#include "trainer/input/dataset.h"

namespace espalier {

// Stores a random sample of up to 300 `pairs` in `estimator`. Each is a held-out row's measurement
// and its estimate.
void StoreHeldOutPairs(const std::vector<std::pair<double, double>>& pairs,
                       proto::Estimator& estimator);

// Stores the configurations of `rows` in `estimators`.
void StoreReferences(const Dataset& dataset, const std::vector<int>& rows,
                     proto::Estimators& estimators);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_ESTIMATORS_EVIDENCE_H_
