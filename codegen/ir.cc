#include "codegen/ir.h"

#include <algorithm>
#include <utility>

namespace espalier::ir {
namespace {

bool IsLiteral(const Expression& expression, int64_t value) {
  return expression.op == Op::kLiteral && expression.value == value;
}

}  // namespace

Expression MakeAssociative(Op op, Type type, int64_t identity, std::vector<Expression> operands) {
  Expression result = {op, type};
  for (Expression& operand : operands) {
    if (operand.op == op) {
      std::ranges::move(operand.operands, std::back_inserter(result.operands));
    } else if (!IsLiteral(operand, identity)) {
      result.operands.push_back(std::move(operand));
    }
  }
  if (result.operands.empty()) return MakeLiteral(type, identity);
  return std::move(result.operands.size() == 1 ? result.operands[0] : result);
}

Expression Program::AddFunction(const std::string& name, Expression body) {
  functions.push_back({name, std::move(body)});
  return {.op = Op::kCall,
          .type = functions.back().body.type,
          .index = static_cast<int>(functions.size()) - 1,
          .name = name};
}

Expression MakeComparison(Op op, Expression left, int64_t value) {
  Expression right = {.type = left.type, .value = value, .index = left.index};
  return {op, Type::kBool, {std::move(left), std::move(right)}};
}

Expression MakeNot(Expression operand) {
  static_assert(std::to_underlying(Op::kEqual) % 2 == 0, "Bit 0 must negate a comparison.");
  if (operand.op == Op::kLiteral) return MakeBool(operand.value == 0);
  if (operand.op == Op::kNot) return std::move(operand.operands[0]);
  if (operand.op >= Op::kEqual && operand.op <= Op::kGreaterEqual)
    return {static_cast<Op>(std::to_underlying(operand.op) ^ 1), Type::kBool,
            std::move(operand.operands)};
  if (operand.op != Op::kAnd && operand.op != Op::kOr)
    return {Op::kNot, Type::kBool, {std::move(operand)}};
  std::ranges::transform(operand.operands, operand.operands.begin(), MakeNot);
  return (operand.op == Op::kAnd ? MakeOr : MakeAnd)(std::move(operand.operands));
}

Expression MakeConditional(std::vector<Case> cases, Expression fallback) {
  Expression result = {Op::kConditional, fallback.type};
  for (auto& [condition, value] : cases) {
    if (IsLiteral(condition, 0)) continue;
    result.operands.push_back(std::move(condition));
    result.operands.push_back(std::move(value));
  }
  result.operands.push_back(std::move(fallback));
  return std::move(result.operands.size() == 1 ? result.operands[0] : result);
}

bool ContainsOp(const Expression& expression, Op op) {
  return expression.op == op ||
         std::ranges::any_of(expression.operands,
                             [&](const Expression& operand) { return ContainsOp(operand, op); });
}

}  // namespace espalier::ir
