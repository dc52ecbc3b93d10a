#include "codegen/printer.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "codegen/identifiers.h"

namespace espalier {
namespace {

// `&&` and `||` share a level, because -Wparentheses requires parentheses where they are mixed.
enum class Precedence { kConditional, kLogical, kComparison, kSum, kProduct, kUnary };

struct OperatorSyntax {
  Precedence precedence = Precedence::kUnary;
  const char* separator = ", ";
};

OperatorSyntax GetOperatorSyntax(ir::Op op) {
  static constexpr auto kOperators = std::to_array<std::pair<ir::Op, OperatorSyntax>>({
      {ir::Op::kConditional, {Precedence::kConditional}},
      {ir::Op::kLet, {Precedence::kConditional}},
      {ir::Op::kWithField, {Precedence::kConditional}},
      {ir::Op::kOr, {Precedence::kLogical, " || "}},
      {ir::Op::kAnd, {Precedence::kLogical, " && "}},
      {ir::Op::kEqual, {Precedence::kComparison, " == "}},
      {ir::Op::kNotEqual, {Precedence::kComparison, " != "}},
      {ir::Op::kGreater, {Precedence::kComparison, " > "}},
      {ir::Op::kLessEqual, {Precedence::kComparison, " <= "}},
      {ir::Op::kLess, {Precedence::kComparison, " < "}},
      {ir::Op::kGreaterEqual, {Precedence::kComparison, " >= "}},
      {ir::Op::kSum, {Precedence::kSum, " + "}},
      {ir::Op::kProduct, {Precedence::kProduct, " * "}},
  });
  const auto* const entry =
      std::ranges::find(kOperators, op, &std::pair<ir::Op, OperatorSyntax>::first);
  return entry == kOperators.end() ? OperatorSyntax() : entry->second;
}

std::string PrintLiteral(const ir::Expression& literal) {
  if (literal.type == ir::Type::kBool) return literal.value != 0 ? "true" : "false";
  // The negation of 9223372036854775808 is not a signed integer.
  if (literal.type != ir::Type::kReal)
    return literal.value == INT64_MIN ? "(-9223372036854775807 - 1)" : absl::StrCat(literal.value);
  const std::string text = FormatNumber(RealFromKey(literal.value));
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

// A long sum is accumulated, because compilers recurse on the depth of an expression.
bool IsAccumulated(const ir::Expression& expression) {
  return expression.op == ir::Op::kSum && expression.operands.size() > 2;
}

// Returns the {condition, value} pairs of `conditional`.
auto GetCases(const ir::Expression& conditional) {
  return conditional.operands | std::views::pairwise | std::views::stride(2);
}

}  // namespace

std::string Printer::PrintExpression(const ir::Expression& expression) {
  switch (expression.op) {
    case ir::Op::kLiteral:
      return PrintLiteral(expression);
    case ir::Op::kVariable:
      return expression.name;
    case ir::Op::kIsDefined:
      return "defined(" + expression.name + ")";
    case ir::Op::kMacro:
      return "(" + expression.name + ")";
    case ir::Op::kNot:
      return "!" + PrintOperands(expression);
    case ir::Op::kConditional: {
      std::string text;
      for (const auto& [condition, value] : GetCases(expression))
        absl::StrAppend(&text, PrintOperand(expression, condition), " ? ",
                        PrintOperand(expression, value), " : ");
      return text + PrintExpression(expression.operands.back());
    }
    default:
      return PrintOperands(expression);
  }
}

std::string Printer::PrintOperands(const ir::Expression& expression,
                                   const std::string& line_break) {
  return absl::StrJoin(expression.operands, line_break + GetOperatorSyntax(expression.op).separator,
                       [&](std::string* text, const ir::Expression& operand) {
                         *text += PrintOperand(expression, operand);
                       });
}

std::string Printer::PrintOperand(const ir::Expression& parent, const ir::Expression& operand) {
  const Precedence precedence = GetOperatorSyntax(operand.op).precedence;
  return precedence == Precedence::kUnary || precedence > GetOperatorSyntax(parent.op).precedence
             ? PrintExpression(operand)
             : "(" + PrintExpression(operand) + ")";
}

std::string Printer::PrintStatements(const ir::Expression& result, const std::string& indent) {
  const std::vector<ir::Expression>& operands = result.operands;
  std::string text;
  if (IsAccumulated(result)) {
    for (const ir::Expression& term : operands)
      absl::StrAppend(&text, indent, "sum += ", PrintExpression(term), ";\n");
    return absl::Substitute("$0$1 sum = 0;\n$2$0return sum;\n", indent, PrintType(result.type),
                            text);
  }
  if (result.op == ir::Op::kLet) {
    text = absl::Substitute("$0const $1 $2 = $3;\n", indent, PrintType(operands[0].type),
                            result.name, PrintExpression(operands[0]));
  } else if (result.op == ir::Op::kWithField) {
    text = absl::Substitute("$0$1 = $2;\n", indent, PrintExpression(operands[0]),
                            PrintExpression(operands[1]));
  } else if (result.op == ir::Op::kConditional) {
    for (const auto& [condition, value] : GetCases(result)) {
      const bool is_block = IsAccumulated(value) ||
                            GetOperatorSyntax(value.op).precedence == Precedence::kConditional;
      absl::StrAppend(
          &text, indent, "if (", PrintExpression(condition), ") ",
          is_block ? absl::StrCat("{\n", PrintStatements(value, indent + "  "), indent, "}\n")
                   : PrintStatements(value, ""));
    }
  } else {
    return absl::StrCat(indent, "return ", PrintExpression(result), ";\n");
  }
  return text + PrintStatements(operands.back(), indent);
}

std::string Printer::PrintSubstitutions() {
  std::string text;
  for (const auto& [condition, field, value] : program_.substitutions)
    absl::SubstituteAndAppend(&text, "  if ($0) $1 = $2;\n", PrintExpression(condition),
                              PrintExpression(field), PrintExpression(value));
  return text;
}

bool ReadsConfiguration(const ir::Function& function) {
  return ContainsOp(function.body, ir::Op::kField) || ContainsOp(function.body, ir::Op::kCall);
}

std::string DescribeField(const ir::Field& field) {
  const Option& option = field.option;
  if (option.kind < OptionKind::kInteger) return ToDisplayLiteral(option.name);
  return absl::StrCat(ToDisplayLiteral(option.name), ", measured from ",
                      FormatKey(option, option.min), " to ", FormatKey(option, option.max),
                      !option.may_be_absent           ? ""
                      : field.type == ir::Type::kReal ? ", or `absent_real`"
                                                      : ", or `absent`");
}

std::string PrintEnumerators(const ir::Field& field, const std::string& prefix) {
  const std::vector<std::string>& categories = field.option.categories;
  std::string text;
  for (const auto& [index, name] : std::views::enumerate(field.enumerators))
    absl::StrAppend(&text, "  ", prefix, name, ",  // ",
                    index < std::ssize(categories) ? ToDisplayLiteral(categories[index])
                                                   : "The option is absent.",
                    "\n");
  return text;
}

}  // namespace espalier
