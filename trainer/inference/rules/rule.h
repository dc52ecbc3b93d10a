// Converts paths through a decision graph to readable rules.

#ifndef ESPALIER_TRAINER_INFERENCE_RULES_RULE_H_
#define ESPALIER_TRAINER_INFERENCE_RULES_RULE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/guard.h"
#include "model/model.h"

namespace espalier {

// One endpoint of a range, formatted for display.
struct RangeBound {
  std::string value;
  bool is_excluded = false;
};

// The conjunction of a path's tests on one option, choice or tally.
struct Condition {
  std::string text;
  int option = -1;
  int tally = -1;
  // The members of a choice that may be on.
  std::vector<int> one_of = {};
  // The allowed keys, as a list or as the range [`min`, `max`].
  std::vector<int64_t> keys = {};
  int64_t min = INT64_MIN;
  int64_t max = INT64_MAX;
  std::optional<RangeBound> lower = {};
  std::optional<RangeBound> upper = {};
};

struct Rule {
  // Returns text like "a is on and b <= 3", or "always" if there are no conditions.
  std::string ToString() const;

  int number = 0;
  const Node* leaf = nullptr;
  std::vector<Condition> conditions = {};
};

// Builds rules from paths. `model` must outlive it.
class RuleBuilder {
 public:
  explicit RuleBuilder(const Model& model) : RuleBuilder(model, model.choices) {}
  // Uses `choices` instead of `model.choices`.
  RuleBuilder(const Model& model, std::vector<std::vector<int>> choices);

  // Merges the steps of `path` into one condition per option, choice or tally, in order of first
  // occurrence. Drops the tests that other tests imply.
  std::vector<Condition> SimplifyPath(const std::vector<PathStep>& path) const;

  // Returns one rule per root-to-leaf path, numbered from 1, depth first, with `no` before `yes`.
  std::vector<Rule> ListRules(const Graph& graph) const;

 private:
  Condition BuildOptionCondition(int index, const std::vector<PathStep>& steps) const;
  Condition BuildChoiceCondition(int choice, const std::vector<PathStep>& steps) const;
  Condition BuildTallyCondition(int index, const std::vector<PathStep>& steps) const;

  const Model& model_;
  std::vector<std::vector<int>> choices_;
  std::vector<int> choice_by_option_;  // Per option: its index in `choices_`, or -1.
};

// Formats `path` like a rule, without grouping options into choices.
std::string FormatPath(const Model& model, const std::vector<PathStep>& path);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_RULES_RULE_H_
