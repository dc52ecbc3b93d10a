// Performance-influence models: a metric as a linear combination of options and their products.

#ifndef ESPALIER_TRAINER_STUDY_INFLUENCE_H_
#define ESPALIER_TRAINER_STUDY_INFLUENCE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "schema/study.pb.h"
#include "trainer/input/dataset.h"
#include "trainer/study/stepwise.h"

namespace espalier {

// The regression columns: one for each Boolean or number, an indicator for each category, and the
// logarithm of each number with a wide range.
struct Regressors {
  std::vector<std::string> names;
  Columns columns;  // Each has one value for each input row.
};

// Returns the non-constant columns for `rows`, where `targets[i]` belongs to `rows[i]`. If there
// are too many, keeps those most correlated with `targets`.
Regressors MakeRegressors(const Dataset& dataset, const std::vector<int>& rows,
                          const std::vector<double>& targets);

// Fits a model of `metric` by stepwise regression. If the metric is positive, also reports the mean
// relative error, on the training rows and by cross-validation.
absl::StatusOr<proto::InfluenceResult> FitInfluenceModel(const Dataset& dataset,
                                                         const std::string& metric, uint64_t seed);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_STUDY_INFLUENCE_H_
