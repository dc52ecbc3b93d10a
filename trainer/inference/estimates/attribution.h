// Attributes a verdict to options by their estimated costs.

#ifndef ESPALIER_TRAINER_INFERENCE_ESTIMATES_ATTRIBUTION_H_
#define ESPALIER_TRAINER_INFERENCE_ESTIMATES_ATTRIBUTION_H_

#include "schema/results.pb.h"
#include "trainer/inference/estimates/predictor.h"
#include "trainer/inference/explanation.h"

namespace espalier {

// Like ExplainVerdict, but adds each metric's estimate. If the deciding rule does not accept, the
// result lists the failing clauses, and its findings are the changes from `old` that contribute
// most to them. If `old` is null, the findings are the options with the highest costs.
proto::CheckResult ExplainWithEstimates(const ModelEvaluator& evaluator,
                                        const Configuration& configuration,
                                        const Configuration* old);

// Formats the condition of `cause` like "lto is on and threads > 4".
std::string FormatFailureCause(const Model& model, const proto::FailureCause& cause);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_ESTIMATES_ATTRIBUTION_H_
