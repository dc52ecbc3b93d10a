// Evaluates a model on a configuration on the host. It runs the device runtime's Checker, so host
// and device verdicts are identical.
//
//   ASSIGN_OR_RETURN(const ModelEvaluator evaluator, ModelEvaluator::Create(model, 0));
//   const BoundConfiguration bound = evaluator.BindConfiguration(configuration);
//   const Evaluation evaluation = evaluator.EvaluateConfiguration(bound);

#ifndef ESPALIER_TRAINER_INFERENCE_MODEL_EVALUATOR_H_
#define ESPALIER_TRAINER_INFERENCE_MODEL_EVALUATOR_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "espalier/checker.h"
#include "espalier/options.h"
#include "model/guard.h"
#include "model/model.h"
#include "trainer/input/configurations/configuration.h"

namespace espalier {

// Returns true if `waivers` requires a stamp that differs from `model.stamp`.
inline bool IsStale(const Model& model, const Waivers& waivers) {
  return waivers.stamp && *waivers.stamp != model.stamp;
}

// A configuration's settings, matched to a model's options. Holds pointers into the configuration.
struct BoundConfiguration {
  // Indexed by option: its value, and the setting that supplied the value or null.
  std::vector<Value> values;
  std::vector<const Setting*> sources;
  // Settings that match no option and make the verdict unknown.
  std::vector<const Setting*> unknown = {};
};

// A verdict, and the rule, guard or option that caused it.
struct Evaluation {
  Decision decision;
  // The number and leaf of the deciding rule; 0 and null if no rule was reached.
  int rule = 0;
  const Node* leaf = nullptr;
  // If no rule was reached: the guard or the option that made the verdict unknown.
  const Guard* guard = nullptr;
  absl::string_view option = {};
};

class ModelEvaluator {
 public:
  // Creates an evaluator for `model.profiles[profile]`. `model` must outlive it.
  static absl::StatusOr<ModelEvaluator> Create(const Model& model, size_t profile,
                                               Waivers waivers = {});

  const Model& model() const { return *model_; }
  const Profile& profile() const { return *profile_; }
  const Checker& checker() const { return checker_; }
  const Waivers& waivers() const { return waivers_; }

  // Returns true if `waivers().ignored` matches `option`, which hides it from the guards.
  bool IsIgnored(size_t option) const { return is_ignored_[option] != 0; }
  // Returns true if `value` of `option` is unmeasured and not waived, so the verdict is unknown.
  bool IsUnsupportedValue(size_t option, Value value) const {
    return checker_.IsUnmeasured(option, value) && !waivers_.extrapolate && !IsIgnored(option);
  }
  // Returns true if an option called `name` may be set although it was never measured.
  bool IsWaived(absl::string_view name) const;

  // Returns the guards of the model and the profile; with `extrapolate`, only the constraints.
  std::vector<const Guard*> GetActiveGuards() const;

  // Matches the settings of `configuration` to options and applies the model's substitutions.
  BoundConfiguration BindConfiguration(const Configuration& configuration) const;
  // Like BindConfiguration, but does not apply the substitutions.
  BoundConfiguration BindRawConfiguration(const Configuration& configuration) const;

  // Returns the verdict. If `path` is not null, appends the branches taken in the profile's graph.
  Evaluation EvaluateConfiguration(const BoundConfiguration& bound,
                                   std::vector<PathStep>* path = nullptr) const;
  Evaluation EvaluateConfiguration(const std::vector<Value>& values,
                                   std::vector<PathStep>* path = nullptr) const;

  // Returns an accept if the measurements support the configuration, and otherwise the reason that
  // they do not. Does not evaluate the rules.
  Evaluation CheckSupport(const BoundConfiguration& bound) const;
  Evaluation CheckSupport(const std::vector<Value>& values) const;

 private:
  ModelEvaluator() = default;

  Evaluation MakeUnknownEvaluation(Decision decision, size_t guard) const;

  const Model* model_ = nullptr;
  const Profile* profile_ = nullptr;
  Waivers waivers_;
  // The serialized model. On the heap, so `checker_` stays valid after a move.
  std::unique_ptr<const std::string> bytes_;
  Checker checker_;
  std::vector<int64_t> rule_counts_;
  std::vector<const Guard*> guards_;
  std::vector<uint8_t> is_ignored_;  // Indexed by option.
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_MODEL_EVALUATOR_H_
