#include "trainer/space/formats/operand.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>
#include <utility>

#include "absl/strings/numbers.h"
#include "base/messages.h"
#include "base/status.h"
#include "model/model.h"

namespace espalier {
namespace {

using NumericCases = std::map<double, Formula>;

constexpr size_t kMaxValuePairs = 300'000;

absl::Status MakeUnknownOptionError(const std::string& name, const Space& space) {
  return NotFoundError("there is no option %s%s", QuoteString(name),
                       FormatSuggestion(name, space.GetOptionNames()));
}

absl::StatusOr<NumericCases> ExpandSum(const std::vector<Addend>& addends, Space& space);

absl::StatusOr<NumericCases> GetNumericCases(const Operand& operand, Space& space) {
  if (!operand.addends.empty()) return ExpandSum(operand.addends, space);
  if (operand.identifier) return MakeUnknownOptionError(*operand.identifier, space);
  if (operand.category != nullptr) {
    return InvalidArgumentError("%s is a category, which only == and != can test",
                                QuoteString(operand.category->name));
  }
  return operand.formula ? NumericCases{{0, NegateFormula(*operand.formula)}, {1, *operand.formula}}
                         : operand.numbers;
}

// Applies `operation` to every pair of values of `a` and `b`, and returns each result with its
// condition.
template <typename Operation>
absl::StatusOr<NumericCases> CombineOperands(const Operand& a, const Operand& b, Space& space,
                                             Operation operation) {
  ASSIGN_OR_RETURN(const NumericCases left_cases, GetNumericCases(a, space));
  ASSIGN_OR_RETURN(const NumericCases right_cases, GetNumericCases(b, space));
  if (left_cases.size() * right_cases.size() > kMaxValuePairs || space.cnf.overflowed()) {
    return ResourceExhaustedError(
        "this combines more than the limit of %d pairs of values; give the options fewer values",
        kMaxValuePairs);
  }
  std::map<double, std::vector<Formula>> conditions_by_result;
  for (const auto& [left, left_condition] : left_cases) {
    std::map<double, std::vector<Formula>> right_conditions;
    for (const auto& [right, right_condition] : right_cases) {
      const double result = operation(left, right);
      if (!std::isfinite(result))
        return InvalidArgumentError("the result for the operands %g and %g is not finite", left,
                                    right);
      right_conditions[result].push_back(right_condition);
    }
    for (auto& [result, conditions] : right_conditions) {
      conditions_by_result[result].push_back(
          right_conditions.size() == 1
              ? left_condition
              : space.cnf.MakeAnd({left_condition, space.cnf.MakeOr(conditions)}));
    }
  }
  NumericCases results;
  for (auto& [result, conditions] : conditions_by_result) {
    const Formula condition = conditions_by_result.size() == 1
                                  ? Formula::FromConstant(true)
                                  : space.cnf.MakeOr(std::move(conditions));
    if (!condition.IsConstant(false)) results[result] = condition;
  }
  return results;
}

absl::StatusOr<NumericCases> ExpandSum(const std::vector<Addend>& addends, Space& space) {
  Operand sum = Operand::FromNumber(0);
  for (const Addend& addend : addends) {
    ASSIGN_OR_RETURN(sum.numbers, CombineOperands(sum, {.numbers = {addend.begin(), addend.end()}},
                                                  space, std::plus()));
  }
  return sum.numbers;
}

// Returns `sign` * `operand` as addends, or an empty vector unless its values are integers small
// enough that no sum overflows.
std::vector<Addend> ToAddends(Operand operand, int sign = 1) {
  constexpr double kMaxMagnitude = 1e11;
  if (operand.formula)
    operand.addends = {{{0, NegateFormula(*operand.formula)}, {1, *operand.formula}}};
  const auto is_small_integer = [](double number) {
    return number == std::round(number) && std::abs(number) <= kMaxMagnitude;
  };
  if (!operand.numbers.empty() && operand.wide_option == nullptr &&
      std::ranges::all_of(operand.numbers | std::views::keys, is_small_integer)) {
    operand.addends = {{operand.numbers.begin(), operand.numbers.end()}};
  }
  for (size_t i = 0; sign < 0 && i < operand.addends.size(); ++i) {
    for (auto& [value, condition] : std::exchange(operand.addends[i], {}))
      operand.addends[i][-value] = std::move(condition);
  }
  return std::move(operand.addends);
}

// Returns the formula for sum(`addends`) `symbol` 0.
Formula CompareSum(const std::vector<Addend>& addends, absl::string_view symbol, Cnf& cnf) {
  const auto [at_least, greater_than] = EncodeSumComparison(cnf, addends, 0);
  if (symbol[0] == '<') return NegateFormula(symbol == "<" ? at_least : greater_than);
  if (symbol[0] == '>') return symbol == ">" ? greater_than : at_least;
  const Formula equal = cnf.MakeAnd({at_least, NegateFormula(greater_than)});
  return symbol == "==" ? equal : NegateFormula(equal);
}

absl::StatusOr<Formula> EncodeCategoryEquality(const SpaceOption& option, const Operand& other,
                                               Cnf& cnf) {
  if (other.category != nullptr) {
    std::vector<Formula> disjuncts;
    for (int value = 0; value < option.size(); ++value) {
      const int other_value = other.category->FindValue(option.values[value]);
      if (other_value >= 0)
        disjuncts.push_back({{option.literal(value), other.category->literal(other_value)}});
    }
    return cnf.MakeOr(std::move(disjuncts));
  }
  if (!other.identifier &&
      (other.numbers.size() != 1 || std::fmod(other.numbers.begin()->first, 1) != 0)) {
    return InvalidArgumentError("compare %s with one of its values, in single quotes",
                                QuoteString(option.name));
  }
  const std::string text =
      other.identifier ? *other.identifier : FormatNumber(other.numbers.begin()->first);
  const int value = option.FindValue(text);
  if (value >= 0) return Formula::FromLiteral(option.literal(value));
  return InvalidArgumentError("%s is not a value of %s%s; it has %s", QuoteString(text),
                              QuoteString(option.name), FormatSuggestion(text, option.values),
                              FormatList(option.values));
}

absl::Status MakeWideOperandError(const Operand& a, const Operand& b) {
  return UnimplementedError(
      "%s has a wide range, so it can only be compared with a number; give it a step or a factor",
      QuoteString((a.wide_option != nullptr ? a : b).wide_option->name));
}

// Non-integers are equal within a relative tolerance, so that 1 / 3 * 3 == 1.
bool CompareNumbers(double a, absl::string_view symbol, double b) {
  const bool are_integers = a == std::round(a) && b == std::round(b);
  if (a == b || (!are_integers && std::abs(a - b) <= 1e-11 * std::abs(a)))
    return symbol != "!=" && symbol.size() == 2;
  return symbol == "!=" || symbol[0] == (a < b ? '<' : '>');
}

}  // namespace

Operand Operand::FromOption(const SpaceOption& option) {
  if (option.is_boolean()) return {.formula = Formula::FromLiteral(option.variable)};
  if (!option.is_number()) return {.category = &option};
  Operand operand = {.wide_option = option.is_wide ? &option : nullptr};
  for (int value = 0; value < option.size(); ++value) {
    if (double number = 0; absl::SimpleAtod(option.values[value], &number))
      operand.numbers[number] = Formula::FromLiteral(option.literal(value));
  }
  return operand;
}

absl::StatusOr<Formula> ToFormula(const Operand& operand, const Space& space) {
  if (operand.formula) return *operand.formula;
  if (operand.identifier) return MakeUnknownOptionError(*operand.identifier, space);
  return InvalidArgumentError(
      "expected a condition, and found a number or a category; compare it with a value");
}

absl::StatusOr<Operand> ApplyArithmetic(Operand a, char symbol, const Operand& b, Space& space) {
  if (a.wide_option != nullptr || b.wide_option != nullptr) return MakeWideOperandError(a, b);
  Operand operand;
  const bool is_constant = a.numbers.size() == 1 && b.numbers.size() == 1;
  if ((symbol == '+' || symbol == '-') && !is_constant) {
    std::vector<Addend> right_addends = ToAddends(b, symbol == '+' ? 1 : -1);
    if (!right_addends.empty())
      operand.addends = a.addends.empty() ? ToAddends(a) : std::exchange(a.addends, {});
    if (!operand.addends.empty()) {
      operand.addends.append_range(right_addends);
      return operand;
    }
  }
  const auto apply_operator = [symbol](double x, double y) {
    if (symbol == '+' || symbol == '-')
      return RoundToPrecision(symbol == '+' ? x + y : x - y, std::abs(x) + std::abs(y));
    const double result = symbol == '*' ? x * y : x / y;
    return RoundToPrecision(result, std::abs(result));
  };
  ASSIGN_OR_RETURN(operand.numbers, CombineOperands(a, b, space, apply_operator));
  return operand;
}

absl::StatusOr<Formula> CompareOperands(const Operand& a, absl::string_view symbol,
                                        const Operand& b, Space& space) {
  if ((a.category != nullptr || b.category != nullptr) && (symbol == "==" || symbol == "!=")) {
    ASSIGN_OR_RETURN(const Formula equal, a.category != nullptr
                                              ? EncodeCategoryEquality(*a.category, b, space.cnf)
                                              : EncodeCategoryEquality(*b.category, a, space.cnf));
    return symbol == "==" ? equal : NegateFormula(equal);
  }
  if (a.wide_option != nullptr || b.wide_option != nullptr) {
    ASSIGN_OR_RETURN(const NumericCases other,
                     GetNumericCases(a.wide_option != nullptr ? b : a, space));
    if (other.size() != 1) return MakeWideOperandError(a, b);
    space.required_values[(a.wide_option != nullptr ? a : b).wide_option->name].insert(
        static_cast<int64_t>(std::ceil(std::clamp(other.begin()->first, -0x1p53, 0x1p53))));
  }
  if (!a.addends.empty() || !b.addends.empty()) {
    std::vector<Addend> difference = ToAddends(a);
    if (const std::vector<Addend> negated_addends = ToAddends(b, -1);
        !difference.empty() && !negated_addends.empty()) {
      difference.append_range(negated_addends);
      return CompareSum(difference, symbol, space.cnf);
    }
  }
  ASSIGN_OR_RETURN(const NumericCases outcomes,
                   CombineOperands(a, b, space, [symbol](double x, double y) {
                     return CompareNumbers(x, symbol, y) ? 1 : 0;
                   }));
  return outcomes.contains(1) ? outcomes.at(1) : Formula::FromConstant(false);
}

}  // namespace espalier
