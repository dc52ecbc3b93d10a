#include "trainer/inference/model_evaluator.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "base/globs.h"
#include "base/status.h"
#include "model/graph.h"
#include "model/model_file.h"

namespace espalier {
namespace {

constexpr Evaluation kStaleEvaluation = {.decision = {Verdict::kUnknown, Reason::kStale}};

// A Checker policy that applies the waivers, and records the current node, the rule number and the
// violated guard as the runtime traverses the graph.
struct TracingPolicy {
  bool Extrapolates() const { return evaluator.waivers().extrapolate; }
  bool Ignores(size_t option) const { return evaluator.IsIgnored(option); }
  void OnBranch(bool yes) const {
    if (path != nullptr) path->push_back({&node->test, yes});
    rule += yes ? rule_counts[node->no] : 0;
    node = &evaluator.profile().graph[yes ? node->yes : node->no];
  }
  void OnGuard(size_t index) const { guard = index; }

  const ModelEvaluator& evaluator;
  const std::vector<int64_t>& rule_counts;
  std::vector<PathStep>* path;
  mutable const Node* node;
  mutable int64_t rule = 1;
  mutable size_t guard = kNotFound;
};

}  // namespace

absl::StatusOr<ModelEvaluator> ModelEvaluator::Create(const Model& model, size_t profile,
                                                      Waivers waivers) {
  ASSIGN_OR_RETURN(std::string bytes, WriteRuntimeModel(model));
  ModelEvaluator evaluator;
  evaluator.model_ = &model;
  evaluator.profile_ = &model.profiles[profile];
  evaluator.waivers_ = std::move(waivers);
  evaluator.bytes_ = std::make_unique<const std::string>(std::move(bytes));
  evaluator.rule_counts_ = CountRules(evaluator.profile_->graph);
  evaluator.guards_ = ListAllGuards(model);
  for (const Option& option : model.options)
    evaluator.is_ignored_.push_back(MatchesAnyGlob(evaluator.waivers_.ignored, option.name) ? 1
                                                                                            : 0);
  const OpenResult open_result =
      evaluator.checker_.Open(evaluator.bytes_->data(), evaluator.bytes_->size());
  if (open_result != OpenResult::kOk) return DataLossError("the model %s", Describe(open_result));
  evaluator.checker_.SelectProfile(profile);
  return evaluator;
}

bool ModelEvaluator::IsWaived(absl::string_view name) const {
  return waivers_.extrapolate || MatchesAnyGlob(waivers_.ignored, name) ||
         checker_.Waives(ToText(name));
}

std::vector<const Guard*> ModelEvaluator::GetActiveGuards() const {
  std::vector<const Guard*> guards;
  for (const std::vector<Guard>* guard_list : {&model_->guards, &profile_->guards}) {
    for (const Guard& guard : *guard_list) {
      if (guard.is_constraint || !waivers_.extrapolate) guards.push_back(&guard);
    }
  }
  return guards;
}

BoundConfiguration ModelEvaluator::BindConfiguration(const Configuration& configuration) const {
  BoundConfiguration bound = BindRawConfiguration(configuration);
  checker_.Substitute(bound.values.data(), bound.values.size());
  return bound;
}

BoundConfiguration ModelEvaluator::BindRawConfiguration(const Configuration& configuration) const {
  const size_t option_count = model_->options.size();
  BoundConfiguration bound = {std::vector<Value>(option_count),
                              std::vector<const Setting*>(option_count)};
  Assigner assigner(checker_, configuration.extent, bound.values.data());
  absl::flat_hash_map<absl::string_view, const Setting*> last_by_name;
  for (const Setting& setting : configuration.settings) {
    if (const size_t option = assigner.Add(setting); option != kNotFound) {
      bound.sources[option] = &setting;
    } else if (!setting.is_alias && !IsWaived(ToView(setting.name))) {
      bound.unknown.push_back(last_by_name[ToView(setting.name)] = &setting);
    }
  }
  assigner.Finish();
  std::erase_if(bound.unknown, [&](const Setting* setting) {
    return !(last_by_name[ToView(setting->name)] == setting && EnablesOption(*setting)) &&
           !assigner.IsMisspelled(*setting);
  });
  return bound;
}

Evaluation ModelEvaluator::EvaluateConfiguration(const BoundConfiguration& bound,
                                                 std::vector<PathStep>* path) const {
  if (bound.unknown.empty() || IsStale(*model_, waivers_))
    return EvaluateConfiguration(bound.values, path);
  return {.decision = {Verdict::kUnknown, Reason::kUnmeasuredOption},
          .option = ToView(bound.unknown[0]->name)};
}

Evaluation ModelEvaluator::EvaluateConfiguration(const std::vector<Value>& values,
                                                 std::vector<PathStep>* path) const {
  if (IsStale(*model_, waivers_)) return kStaleEvaluation;
  const TracingPolicy policy = {*this, rule_counts_, path, profile_->graph.data()};
  const Decision decision = checker_.Decide(values.data(), values.size(), policy);
  if (decision.reason == Reason::kRule || decision.reason == Reason::kTooClose)
    return {decision, static_cast<int>(policy.rule), policy.node};
  return MakeUnknownEvaluation(decision, policy.guard);
}

Evaluation ModelEvaluator::CheckSupport(const BoundConfiguration& bound) const {
  return bound.unknown.empty() ? CheckSupport(bound.values) : EvaluateConfiguration(bound);
}

Evaluation ModelEvaluator::CheckSupport(const std::vector<Value>& values) const {
  if (IsStale(*model_, waivers_)) return kStaleEvaluation;
  const TracingPolicy policy = {*this, rule_counts_, nullptr, nullptr};
  const Decision decision = checker_.Support(values.data(), values.size(), policy);
  return decision.accepted() ? Evaluation{decision} : MakeUnknownEvaluation(decision, policy.guard);
}

Evaluation ModelEvaluator::MakeUnknownEvaluation(Decision decision, size_t guard) const {
  if (guard != kNotFound) return {.decision = decision, .guard = guards_[guard]};
  return {.decision = decision, .option = model_->options[decision.option].name};
}

}  // namespace espalier
