#include "trainer/inference/rules/rule.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/messages.h"

namespace espalier {
namespace {

void NarrowRange(const std::vector<PathStep>& steps, Condition& condition) {
  for (const PathStep& step : steps) {
    if (step.outcome) {
      condition.min = std::max(condition.min, step.test->limit + 1);
    } else {
      condition.max = std::min(condition.max, step.test->limit);
    }
  }
}

// Returns the bound at `key`. `outward` is -1 for a lower bound and 1 for an upper bound. The real
// number adjacent to a measured value has many digits, so an exclusive bound at `key + outward` is
// used if its text is shorter.
RangeBound MakeOptionBound(const Option& option, int64_t key, int outward) {
  std::string closed = FormatKey(option, key);
  if (option.kind != OptionKind::kReal) return {closed};
  std::string open = FormatKey(option, key + outward);
  return open.size() < closed.size() ? RangeBound{open, true} : RangeBound{closed};
}

// Converts `sum`, a sum of the weights of `tally`, to the metric's unit.
double ToMetric(const Tally& tally, double sum) {
  const double value = tally.offset + tally.unit * sum;
  return tally.logarithmic ? std::exp(value) : value;
}

// Returns the number with the fewest digits between the estimates of `tally` at `sum` and at
// `sum + 1`. It separates the same configurations as the integer limit `sum`.
RangeBound MakeTallyBound(const Tally& tally, int64_t sum) {
  const double low = ToMetric(tally, static_cast<double>(sum) + 0.1);
  const double high = ToMetric(tally, static_cast<double>(sum) + 0.9);
  double rounded = std::midpoint(low, high);
  for (int digits = 1; digits < 17; ++digits) {
    if (absl::SimpleAtod(absl::StrFormat("%.*g", digits, std::midpoint(low, high)), &rounded) &&
        rounded >= low && rounded <= high)
      break;
  }
  return {FormatNumber(rounded)};
}

std::string FormatInequality(const std::string& name, const Condition& range) {
  const auto format_operator = [](const RangeBound& bound, const char* strict_operator) {
    return absl::StrCat(" ", strict_operator, bound.is_excluded ? " " : "= ");
  };
  if (!range.upper)
    return range.lower ? name + format_operator(*range.lower, ">") + range.lower->value
                       : name + " is set";
  return (range.lower ? range.lower->value + format_operator(*range.lower, "<") : "") + name +
         format_operator(*range.upper, "<") + range.upper->value;
}

void DescribeRange(const Option& option, Condition& range) {
  const std::string name = EscapeControlCharacters(option.name);
  if (range.max == kAbsent) {
    range.keys = {kAbsent};
    range.text = name + " is absent";
    return;
  }
  if (range.min > kAbsent + 1) range.lower = MakeOptionBound(option, range.min, -1);
  if (range.max != INT64_MAX) range.upper = MakeOptionBound(option, range.max, 1);
  range.text = range.min == range.max ? absl::StrCat(name, " = ", FormatKey(option, range.min))
                                      : FormatInequality(name, range);
  if (!option.may_be_absent || range.min > kAbsent) return;
  range.keys = {kAbsent};
  range.text = absl::StrCat("(", range.text, " or absent)");
}

std::string FormatLabels(const Option& option, const std::vector<int64_t>& keys) {
  return absl::StrJoin(keys, ", ", [&](std::string* out, int64_t key) {
    const std::string label = FormatKey(option, key);
    const bool is_plain = !label.empty() && (key == kAbsent || label != "absent") &&
                          label.find_first_of(" ,{}") == std::string::npos;
    absl::StrAppend(out, is_plain ? "" : "\"", EscapeControlCharacters(label),
                    is_plain ? "" : "\"");
  });
}

}  // namespace

std::string Rule::ToString() const {
  if (conditions.empty()) return "always";
  return absl::StrJoin(conditions, " and ", [](std::string* out, const Condition& condition) {
    *out += condition.text;
  });
}

RuleBuilder::RuleBuilder(const Model& model, std::vector<std::vector<int>> choices)
    : model_(model), choices_(std::move(choices)), choice_by_option_(model.options.size(), -1) {
  for (size_t choice = 0; choice < choices_.size(); ++choice) {
    for (const int option : choices_[choice]) choice_by_option_[option] = static_cast<int>(choice);
  }
}

Condition RuleBuilder::BuildOptionCondition(int index, const std::vector<PathStep>& steps) const {
  const Option& option = model_.options[index];
  Condition condition = {.text = EscapeControlCharacters(option.name), .option = index};
  if (option.kind == OptionKind::kBoolean) {
    condition.keys = {steps.back().outcome ? 1 : 0};
    condition.text += steps.back().outcome ? " is on" : " is off";
    return condition;
  }
  if (!HasCategories(option.kind)) {
    NarrowRange(steps, condition);
    DescribeRange(option, condition);
    return condition;
  }
  std::vector<int64_t> excluded;
  for (int64_t i = 0; i <= option.max + (option.may_be_absent ? 1 : 0); ++i) {
    const int64_t key = i > option.max ? kAbsent : i;
    const bool is_allowed = std::ranges::all_of(
        steps, [&](const PathStep& step) { return PassesTest(*step.test, key) == step.outcome; });
    (is_allowed ? condition.keys : excluded).push_back(key);
  }
  const bool lists_allowed = condition.keys.size() <= excluded.size() + 1;
  const std::vector<int64_t>& listed = lists_allowed ? condition.keys : excluded;
  absl::StrAppend(&condition.text, lists_allowed ? " is " : " is not ",
                  listed.size() == 1 ? "" : "one of {", FormatLabels(option, listed),
                  listed.size() == 1 ? "" : "}");
  return condition;
}

Condition RuleBuilder::BuildChoiceCondition(int choice, const std::vector<PathStep>& steps) const {
  std::vector<int> remaining = choices_[choice];
  std::vector<int> excluded;
  for (const PathStep& step : steps) {
    if (step.outcome) return BuildOptionCondition(step.test->operand, {step});
    if (std::erase(remaining, step.test->operand) > 0) excluded.push_back(step.test->operand);
  }
  if (remaining.size() == 1) return BuildOptionCondition(remaining[0], {{nullptr, true}});
  if (excluded.size() == 1) return BuildOptionCondition(excluded[0], steps);
  std::ranges::sort(excluded);
  const bool lists_remaining = remaining.size() <= excluded.size();
  return {.text = absl::StrCat(lists_remaining ? "one of {" : "none of {",
                               absl::StrJoin(lists_remaining ? remaining : excluded, ", ",
                                             [&](std::string* out, int option) {
                                               *out += EscapeControlCharacters(
                                                   model_.options[option].name);
                                             }),
                               "} is on"),
          .one_of = remaining};
}

Condition RuleBuilder::BuildTallyCondition(int index, const std::vector<PathStep>& steps) const {
  const Tally& tally = model_.tallies[index];
  Condition condition = {.text = "", .tally = index};
  NarrowRange(steps, condition);
  const bool is_plain = tally.metric.empty();
  if (condition.min != INT64_MIN)
    condition.lower = is_plain ? RangeBound{absl::StrCat(condition.min)}
                               : MakeTallyBound(tally, condition.min - 1);
  if (condition.max != INT64_MAX)
    condition.upper =
        is_plain ? RangeBound{absl::StrCat(condition.max)} : MakeTallyBound(tally, condition.max);
  condition.text = FormatInequality(absl::StrCat("tally ", index + 1), condition);
  return condition;
}

std::vector<Condition> RuleBuilder::SimplifyPath(const std::vector<PathStep>& path) const {
  enum class OperandKind { kOption, kChoice, kTally };
  using Operand = std::pair<OperandKind, int>;
  using Group = std::pair<Operand, std::vector<PathStep>>;
  std::vector<Group> groups;
  for (const PathStep& step : path) {
    const int index = step.test->operand;
    Operand operand = {OperandKind::kTally, index};
    if (step.test->kind != TestKind::kTallyAbove) {
      operand = choice_by_option_[index] < 0
                    ? Operand{OperandKind::kOption, index}
                    : Operand{OperandKind::kChoice, choice_by_option_[index]};
    }
    const auto group = std::ranges::find(groups, operand, &Group::first);
    (group == groups.end() ? groups.emplace_back(operand, 0) : *group).second.push_back(step);
  }
  std::vector<Condition> conditions;
  for (const auto& [operand, steps] : groups) {
    const auto [kind, index] = operand;
    if (kind == OperandKind::kOption) conditions.push_back(BuildOptionCondition(index, steps));
    if (kind == OperandKind::kChoice) conditions.push_back(BuildChoiceCondition(index, steps));
    if (kind == OperandKind::kTally) conditions.push_back(BuildTallyCondition(index, steps));
  }
  return conditions;
}

std::vector<Rule> RuleBuilder::ListRules(const Graph& graph) const {
  std::vector<Rule> rules;
  std::vector<PathStep> path;
  const auto visit_node = [&](this const auto& self, const Node& node) -> void {
    if (node.is_leaf()) {
      rules.push_back({static_cast<int>(rules.size()) + 1, &node, this->SimplifyPath(path)});
      return;
    }
    for (const bool yes : {false, true}) {
      path.push_back({&node.test, yes});
      self(graph[yes ? node.yes : node.no]);
      path.pop_back();
    }
  };
  visit_node(graph[0]);
  return rules;
}

std::string FormatPath(const Model& model, const std::vector<PathStep>& path) {
  return Rule{.conditions = RuleBuilder(model, {}).SimplifyPath(path)}.ToString();
}

}  // namespace espalier
