#include "trainer/space/formats/applicability.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/status.h"
#include "trainer/space/formats/expression.h"

namespace espalier {
namespace {

// Converts the negation of a formula to disjunctive normal form, by depth-first enumeration of its
// options' values with three-valued evaluation. Adjacent values of a numeric option merge into one
// span.
class CaseFinder {
 public:
  CaseFinder(const Space& space, const Formula& formula)
      : space_(space), formula_(formula), values_(space.options().size(), -1) {
    for (int i = 0; i < std::ssize(values_); ++i)
      option_by_variable_[space.options()[i].variable] = i;
    for (const int literal : formula.literals) CollectOptions(std::abs(literal));
  }

  const std::set<int>& options() const { return options_; }

  std::optional<std::vector<std::vector<ValueSpan>>> FindCases() && {
    if (!EnumerateAssignments(options_.begin())) return std::nullopt;
    return std::move(cases_);
  }

 private:
  int GetOptionIndex(int variable) const {
    return std::prev(option_by_variable_.upper_bound(variable))->second;
  }

  void CollectOptions(int variable) {
    if (!seen_.insert(variable).second) return;
    const auto definition = space_.cnf.definitions().find(variable);
    if (definition == space_.cnf.definitions().end()) {
      options_.insert(GetOptionIndex(variable));
      return;
    }
    for (const int literal : definition->second) CollectOptions(std::abs(literal));
  }

  // Returns nullopt if the result depends on an unassigned option.
  std::optional<bool> EvaluateCondition(const Literals& literals, bool is_disjunction) {
    std::optional<bool> result = !is_disjunction;
    for (size_t i = 0; i < literals.size() && ++work_ < kMaxWork; ++i) {
      const std::optional<bool> value = EvaluateCondition(literals[i]);
      if (value == is_disjunction) return is_disjunction;
      if (!value) result.reset();
    }
    return result;
  }

  std::optional<bool> EvaluateCondition(int literal) {
    const int variable = std::abs(literal);
    std::optional<bool> value;
    if (const auto definition = space_.cnf.definitions().find(variable);
        definition != space_.cnf.definitions().end()) {
      value = EvaluateCondition(definition->second, false);
    } else if (const int option = GetOptionIndex(variable); values_[option] >= 0) {
      value = space_.options()[option].literal(values_[option]) == variable;
    }
    return value ? std::optional(*value == (literal > 0)) : value;
  }

  // Enumerates the values of the options from `next` on. Returns false if a limit is exceeded.
  bool EnumerateAssignments(std::set<int>::const_iterator next) {
    constexpr size_t kMaxCases = 1000;
    if (next == options_.end()) return true;
    const SpaceOption& option = space_.options()[*next];
    bool previous_was_false = false;
    for (int value = 0; value < option.size(); ++value) {
      values_[*next] = value;
      path_.push_back({*next, value, value});
      const std::optional<bool> result =
          EvaluateCondition(formula_.literals, formula_.is_disjunction);
      if (result == false && previous_was_false && option.is_number()) {
        cases_.back().back().last = value;
      } else if (result == false) {
        cases_.push_back(path_);
      }
      previous_was_false = result == false;
      if (work_ >= kMaxWork || cases_.size() > kMaxCases ||
          (!result && !EnumerateAssignments(std::next(next))))
        return false;
      path_.pop_back();
    }
    values_[*next] = -1;
    return true;
  }

  static constexpr int64_t kMaxWork = 20'000'000;

  const Space& space_;
  const Formula& formula_;
  std::map<int, int> option_by_variable_;  // Keyed by each option's first variable.
  std::set<int> seen_;
  std::set<int> options_;
  std::vector<int> values_;
  std::vector<ValueSpan> path_;
  std::vector<std::vector<ValueSpan>> cases_;
  int64_t work_ = 0;
};

}  // namespace

absl::Status AddCondition(int option, const std::string& text, const std::string& location,
                          Space& space) {
  const absl::StatusOr<Formula> formula = ParseFormula(text, {}, space);
  RETURN_IF_ERROR(
      PrependLocation(absl::StrCat(location, ": in ", QuoteString(text)), formula.status()));
  CaseFinder finder(space, *formula);
  if (formula->IsConstant(false))
    return InvalidArgumentError("%s: %s never holds; remove the option", location,
                                QuoteString(text));
  if (!finder.options().empty() && *finder.options().rbegin() >= option)
    return InvalidArgumentError("%s: %s may name only options that come before this one", location,
                                QuoteString(text));
  std::optional<std::vector<std::vector<ValueSpan>>> cases = std::move(finder).FindCases();
  if (!cases)
    return ResourceExhaustedError(
        "%s: %s is false in more than the limit of 1,000 cases; simplify it", location,
        QuoteString(text));
  SpaceOption& space_option = space.mutable_option(option);
  space_option.inactive_conditions = *std::move(cases);
  space_option.inactive_value =
      space_option.is_boolean() ? 0 : std::max(0, space_option.default_value);
  space_option.inactive_origin = space.AddOrigin(
      location, absl::StrCat(QuoteString(space_option.name), " applies only when ", text));
  space.cnf.RequireFormula(
      space.cnf.MakeOr(
          {*formula, Formula::FromLiteral(space_option.literal(space_option.inactive_value))}),
      space_option.inactive_origin);
  return absl::OkStatus();
}

}  // namespace espalier
