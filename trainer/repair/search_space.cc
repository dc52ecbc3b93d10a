#include "trainer/repair/search_space.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/messages.h"
#include "base/status.h"
#include "model/graph.h"
#include "schema/estimator.pb.h"

namespace espalier {
namespace {

constexpr const char* kMeasurementsOrigin = "the measurements";

// Returns, for each option, the limits of its threshold tests.
std::vector<std::set<int64_t>> FindLimits(const Model& model) {
  std::vector<std::set<int64_t>> limits(model.options.size());
  ForEachOptionTest(model, ListAllGraphs(model), [&](const Test& test) {
    if (test.kind == TestKind::kAbove) limits[test.operand].insert(test.limit);
  });
  return limits;
}

// Returns `keys` plus representative keys for the intervals between `limits`. A limit is a measured
// value or the key just below one. For a real option, whichever of `limit` and `limit + 1` has the
// shorter text is the measured value.
std::set<int64_t> SelectRepresentativeKeys(const Option& option, const std::set<int64_t>& limits,
                                           std::set<int64_t> keys) {
  // Prefer the measured keys that exclusions and gaps refer to. A synthetic key in the same
  // interval would bypass them.
  const bool prefers_referenced = !keys.empty();
  keys.insert({option.min, option.max});
  const std::set<int64_t> measured = keys;
  const auto add_key = [&](int64_t key) {
    const auto above = limits.lower_bound(key);
    const auto first = above == limits.begin() ? measured.lower_bound(option.min)
                                               : measured.upper_bound(*std::prev(above));
    if (!prefers_referenced || first == measured.end() ||
        (above != limits.end() && *first > *above))
      keys.insert(key);
  };
  for (const int64_t limit : limits) {
    if (limit < option.min || limit >= option.max) continue;
    const size_t limit_length = FormatKey(option, limit).size();
    const size_t next_length = FormatKey(option, limit + 1).size();
    if (option.kind == OptionKind::kInteger || limit_length <= next_length) add_key(limit);
    if (option.kind == OptionKind::kInteger || next_length <= limit_length) add_key(limit + 1);
  }
  return keys;
}

std::string FormatSpaceValue(const Option& option, int64_t key) {
  return key == kAbsent ? "n" : FormatKey(option, key);
}

// Converts `option` to a space option. A number becomes categorical, which keeps its keys exact and
// allows it to be absent.
SpaceOption MakeSpaceOption(const Option& option, const InputValue& input,
                            const std::set<int64_t>& limits,
                            const std::set<int64_t>& referenced_keys) {
  if (option.kind == OptionKind::kBoolean) return {option.name};
  SpaceOption added = {option.name, OptionKind::kCategory, option.categories};
  std::set<int64_t> keys;
  if (!HasCategories(option.kind)) {
    keys = SelectRepresentativeKeys(option, limits, referenced_keys);
    if (input.value.key > kAbsent) keys.insert(input.value.key);
  } else if (input.value.key == kOtherCategory && added.FindValue(input.text) < 0) {
    added.values.push_back(input.text.empty() && option.kind == OptionKind::kTristate ? "n"
                                                                                      : input.text);
  }
  if (option.may_be_absent) keys.insert(kAbsent);
  for (const int64_t key : keys) added.values.push_back(FormatSpaceValue(option, key));
  return added;
}

// Links `measured` to `is_set`, the Kconfig space's variable for whether a tristate, number or
// string is set. Older Kconfig versions write 0 or "" for an unset option, so those values stay
// unconstrained.
void LinkPresenceVariable(const SpaceOption& measured, int is_set, Space& space) {
  const int origin = space.AddOrigin(
      kMeasurementsOrigin, QuoteString(measured.name) + " is set exactly when the space has it on");
  for (int value = 0; value < measured.size(); ++value) {
    const std::string& text = measured.values[value];
    if (!text.empty() && text != "0" && text != "0x0")
      space.cnf.RequireFormula({{-measured.literal(value), text == "n" ? -is_set : is_set}, true},
                               origin);
  }
}

void AddMeasuredConstraints(const Model& model, const std::vector<InputValue>& input,
                            Space& space) {
  const auto get_space_option = [&](int option) -> const SpaceOption& {
    return space.options()[space.MatchOption(model.options[option].name)];
  };
  for (const std::vector<int>& choice : model.choices) {
    Literals members;
    std::vector<std::string> names;
    for (const int option : choice) {
      members.push_back(get_space_option(option).variable);
      names.push_back(model.options[option].name);
    }
    space.cnf.RequireCardinality(
        members, 1, 1, {},
        space.AddOrigin(kMeasurementsOrigin, "exactly one of " + FormatList(names) + " is on"));
  }
  for (const Exclusion& exclusion : model.exclusions) {
    if (std::ranges::all_of(exclusion, [&](const Level& level) {
          return input[level.option].value.key == level.key;
        }))
      continue;
    Formula clause = Formula::FromConstant(false);
    std::string text;
    for (const auto& [option, key] : exclusion) {
      const int value =
          get_space_option(option).FindValue(FormatSpaceValue(model.options[option], key));
      clause.literals.push_back(-get_space_option(option).literal(value));
      absl::StrAppend(&text, text.empty() ? "in no row " : " and ",
                      get_space_option(option).FormatAssignment(value));
    }
    space.cnf.RequireFormula(clause, space.AddOrigin(kMeasurementsOrigin, std::move(text)));
  }
}

void AddKconfigExclusions(const proto::Findings& findings, Space& space) {
  for (const proto::Findings::Combination& combination : findings.forbidden()) {
    Formula clause = Formula::FromConstant(false);
    std::vector<std::string> texts;
    bool can_hold = true;
    for (const proto::Findings::Assignment& assignment : combination.all_of()) {
      const int index = space.MatchOption(assignment.option());
      const int value = index < 0 ? -1 : space.options()[index].FindValue(assignment.value());
      can_hold &= value >= 0 || (index < 0 && assignment.value() == "n");
      if (value < 0) continue;
      clause.literals.push_back(-space.options()[index].literal(value));
      texts.push_back(space.options()[index].FormatAssignment(value));
    }
    if (can_hold && !texts.empty())
      space.cnf.RequireFormula(
          clause, space.AddOrigin("Kconfig", "it refuses that " + absl::StrJoin(texts, " and ")));
  }
}

}  // namespace

absl::StatusOr<Space> BuildSearchSpace(const Model& model, const std::vector<InputValue>& input,
                                       const Space& user_space) {
  Space space;
  space.path = user_space.path;
  space.cnf = user_space.cnf;
  space.origins = user_space.origins;
  std::vector<bool> is_replaced(user_space.options().size());
  for (const Option& option : model.options) {
    const int source = user_space.MatchOption(option.name);
    if (source >= 0)
      is_replaced[source] =
          user_space.options()[source].is_boolean() && option.kind != OptionKind::kBoolean;
  }
  for (size_t i = 0; i < is_replaced.size(); ++i) {
    if (!is_replaced[i])
      RETURN_IF_ERROR(space.AddOption(user_space.options()[i], user_space.path).status());
  }
  const std::vector<std::set<int64_t>> limits = FindLimits(model);
  std::vector<std::set<int64_t>> referenced_keys(model.options.size());
  for (const Exclusion& exclusion : model.exclusions) {
    for (const auto& [option, key] : exclusion) referenced_keys[option].insert(key);
  }
  for (const Gap& gap : model.gaps) referenced_keys[gap.option].insert({gap.low, gap.high});
  for (size_t i = 0; i < model.options.size(); ++i) {
    const int source = user_space.MatchOption(model.options[i].name);
    if (source >= 0 && !is_replaced[source]) continue;
    ASSIGN_OR_RETURN(
        const int added,
        space.AddOption(MakeSpaceOption(model.options[i], input[i], limits[i], referenced_keys[i]),
                        kMeasurementsOrigin));
    if (source >= 0)
      LinkPresenceVariable(space.options()[added], user_space.options()[source].variable, space);
  }
  if (!user_space.options().empty()) return space;
  AddMeasuredConstraints(model, input, space);
  AddKconfigExclusions(model.findings, space);
  return space;
}

}  // namespace espalier
