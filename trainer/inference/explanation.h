// Explains the verdict on one configuration: the deciding rule, findings on options, and advice.

#ifndef ESPALIER_TRAINER_INFERENCE_EXPLANATION_H_
#define ESPALIER_TRAINER_INFERENCE_EXPLANATION_H_

#include "schema/results.pb.h"
#include "trainer/inference/model_evaluator.h"
#include "trainer/input/configurations/configuration.h"

namespace espalier {

// Evaluates `configuration` and returns the verdict with its rule, findings and advice.
proto::CheckResult ExplainVerdict(const ModelEvaluator& evaluator,
                                  const Configuration& configuration);

// Returns whether the verdict on `configuration` is accept.
inline bool IsAccepted(const ModelEvaluator& evaluator, const Configuration& configuration) {
  return evaluator.EvaluateConfiguration(evaluator.BindConfiguration(configuration))
      .decision.accepted();
}

// Appends a finding on `option` to `result`, with the line number of `source` if that is not null.
void AddFinding(const std::string& option, const Setting* source, const std::string& message,
                proto::CheckResult& result);

// Returns a one-line reason for the unknown verdict of `evaluation`, which reached no rule.
std::string DescribeUnknownVerdict(const Model& model, const Evaluation& evaluation);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_EXPLANATION_H_
