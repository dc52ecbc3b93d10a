// Summarizes a model's estimators for the output of `train`.

#ifndef ESPALIER_TRAINER_INFERENCE_ESTIMATES_SUMMARY_H_
#define ESPALIER_TRAINER_INFERENCE_ESTIMATES_SUMMARY_H_

#include <string>
#include "model/model.h"
#include "schema/estimator.pb.h"
#include "schema/results.pb.h"

namespace espalier {

// Adds each estimator's errors and each failure cause of `model` to `result`.
void SummarizeEstimators(const Model& model, proto::ModelResult& result);

// Returns text like "off by 230 B on average, and within 562 B nine times in ten".
std::string FormatEstimatorErrors(const proto::EstimatorSummary& summary,
                                  const proto::MetricUnit& unit);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_ESTIMATES_SUMMARY_H_
