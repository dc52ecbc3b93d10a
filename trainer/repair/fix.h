// Implements `espalier fix`: finds a small set of changes that makes a model accept a
// configuration.

#ifndef ESPALIER_TRAINER_REPAIR_FIX_H_
#define ESPALIER_TRAINER_REPAIR_FIX_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "schema/results.pb.h"
#include "trainer/inference/estimates/predictor.h"
#include "trainer/inference/model_evaluator.h"
#include "trainer/input/configurations/configuration.h"
#include "trainer/space/space.h"

namespace espalier {

struct FixRequest {
  Configuration configuration;
  std::vector<std::string> pinned_globs;  // Globs of options that must not change.
  int max_alternatives = 1;
};

// Returns changes after which `check` accepts `request.configuration` and it is valid in
// `user_space`. If `user_space` has no options, validity is inferred from the measurements.
absl::StatusOr<proto::FixResult> FindFix(const ModelEvaluator& evaluator, const Space& user_space,
                                         const FixRequest& request);

// Sets the estimates of `alternative` to those of `fixed`, the configuration after its changes, and
// adds its savings relative to `before`.
void SetEstimates(const Predictor& predictor, const proto::PredictResult& before,
                  const Configuration& fixed, proto::Alternative& alternative);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_REPAIR_FIX_H_
