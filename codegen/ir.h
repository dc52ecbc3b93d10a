// The intermediate representation (IR) of a generated predicate: typed expression trees that belong
// to no target language. lowering.h builds a Program from a Model, and each emitter prints it.
//
// A function has one parameter, the configuration, and its body is one expression. Names are
// identifiers. Messages and descriptions are raw text, which an emitter must quote.

#ifndef ESPALIER_CODEGEN_IR_H_
#define ESPALIER_CODEGEN_IR_H_

#include <cstdint>
#include <expected>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/option.h"

namespace espalier::ir {

// kInt is the target's native integer, for rule numbers and diagnostic codes.
enum class Type { kBool, kInt, kInt32, kInt64, kReal, kEnumeration, kVerdict };

enum class Op {
  // `value`: a key for kReal, and an index into the enumerators of field `index` for kEnumeration.
  // For kInt64 and kReal it may be kAbsent, which is less than every measured number.
  kLiteral,
  kMissing,   // The value of field `index` if the field is optional and has no value.
  kField,     // Field `index` of the configuration.
  kCall,      // Function `index`, named `name`, applied to the configuration.
  kVariable,  // The value that is bound to `name`, such as by the enclosing kLet.
  kCast,      // The operand, converted to `type`.
  kNot,
  kOutOfRange,  // {value, min, max}: whether value is outside [min, max]. True for a NaN.

  // Comparisons of two operands of one type. Each is adjacent to its negation.
  kEqual,
  kNotEqual,
  kGreater,
  kLessEqual,
  kLess,
  kGreaterEqual,

  // Associative operators with two or more operands. kAnd and kOr short-circuit.
  kAnd,
  kOr,
  kSum,
  kProduct,

  // {condition, value, ..., default}: the value of the first condition that is true.
  kConditional,

  // These two occur only in tail position: as a function's body, or as a result of a kConditional,
  // kLet or kWithField that is in tail position.
  kLet,        // {value, result}: result, with value bound to `name`.
  kWithField,  // {field, value, result}: result, for a configuration whose field equals value.

  // These occur only in an Autoconf, and read the macro `name`.
  kIsDefined,
  kMacro,          // Its expansion. As a kBool, whether that is nonzero.
  kMacroInteger,   // Its value, or a value outside every domain if it is not a 64-bit integer.
  kMacroCategory,  // The enumerator of field `index` that it names, or an invalid enumerator.
  kZeroToAbsent,   // kAbsent if the operand is 0 and `zero_is_absent` is true; else the operand.
};

struct Expression {
  Op op = Op::kLiteral;
  Type type = Type::kBool;
  std::vector<Expression> operands = {};
  int64_t value = 0;
  int index = 0;
  std::string name = {};
};

// A member of the configuration, which holds the value of one option.
struct Field {
  int index = 0;  // The option's index in the model.
  Option option;
  Type type = Type::kBool;
  std::string name;
  bool is_optional = false;  // It may hold kMissing. No rule tests an optional field.
  // For kEnumeration: the type's name, and an enumerator for each category. If the option may be
  // absent, one more enumerator follows.
  std::string enumeration = {};
  std::vector<std::string> enumerators = {};
};

struct Function {
  std::string name;
  Expression body;
};

// Assigns `value` to `field`, a kField, if `condition` is true.
struct Substitution {
  Expression condition;
  Expression field;
  Expression value;
};

// The entry points for one budget. `verdict` and `rule` are calls.
struct Profile {
  std::string name;
  std::string objective;
  Expression verdict;
  Expression rule;  // The number of the deciding rule, or a negative diagnostic code.
  std::map<int, std::string> diagnostics;  // The message for each `rule` that is not an accept.
};

// The entry point for one metric, whose estimate is `value` / 10^`decimals`. `error_code` and
// `value` are calls.
struct Estimator {
  std::string name;
  std::string metric;
  Expression error_code;  // Nonzero if no measurement supports an estimate.
  Expression value;
  int decimals = 0;
};

// The initial value of a field, or the message of a build error.
using Initializer = std::expected<Expression, std::string>;

struct BindingCase {
  Expression condition;
  Initializer initializer;
};

// Initializes a field by the first of `cases` whose condition is true, or else by `fallback`.
struct Binding {
  std::vector<BindingCase> cases;
  Initializer fallback;
};

// Reads the configuration that is being built from preprocessor macros, so that the first profile
// can reject it at compile time.
struct Autoconf {
  Expression has_no_macros;                  // If true, the build fails and nothing below applies.
  std::vector<std::string> switch_macros;    // Each must be undefined or expand to a number.
  std::optional<Expression> zero_is_absent;  // Set if a binding has a kZeroToAbsent.
  std::map<int, Binding> bindings;           // By field index.
};

struct Program {
  // Appends a function, and returns a call to it.
  Expression AddFunction(const std::string& name, Expression body);

  std::map<int, Field> fields;  // By index.
  size_t omitted_option_count = 0;
  std::vector<Substitution> substitutions = {};  // Every entry point first applies these, in order.
  std::vector<Function> functions = {};          // Callees precede their callers.
  std::vector<Profile> profiles = {};
  std::vector<Estimator> estimators = {};
  std::optional<Autoconf> autoconf = {};
};

// A branch of a kConditional.
struct Case {
  Expression condition;
  Expression value;
};

inline Expression MakeLiteral(Type type, int64_t value) { return {.type = type, .value = value}; }

inline Expression MakeBool(bool value) { return MakeLiteral(Type::kBool, value ? 1 : 0); }

inline Expression MakeVerdict(Verdict verdict) {
  return MakeLiteral(Type::kVerdict, std::to_underlying(verdict));
}

// Returns the literal for `key`, a key of the option of `field`.
inline Expression MakeKeyLiteral(const Field& field, int64_t key) {
  return {.type = field.type,
          .value = field.type == Type::kEnumeration && key == kAbsent ? field.option.max + 1 : key,
          .index = field.index};
}

inline Expression MakeField(const Field& field) {
  return {.op = Op::kField, .type = field.type, .index = field.index};
}

inline Expression MakeMissing(const Field& field) {
  return {.op = Op::kMissing, .type = field.type, .index = field.index};
}

inline Expression MakeCast(Type type, Expression operand) {
  return {Op::kCast, type, {std::move(operand)}};
}

// Returns the comparison `op` of `left` with the literal `value` of the same type.
Expression MakeComparison(Op op, Expression left, int64_t value);

// Returns the negation of `operand`, moved through comparisons, kAnd and kOr. Comparisons of reals
// are inverted too, so a kOutOfRange must already have excluded NaN.
Expression MakeNot(Expression operand);

// Applies `op` to `operands`, flattening nested uses of `op` and dropping the literal `identity`.
// Returns that literal if no operand remains, and the operand if one does.
Expression MakeAssociative(Op op, Type type, int64_t identity, std::vector<Expression> operands);

inline Expression MakeAnd(std::vector<Expression> operands) {
  return MakeAssociative(Op::kAnd, Type::kBool, 1, std::move(operands));
}

inline Expression MakeOr(std::vector<Expression> operands) {
  return MakeAssociative(Op::kOr, Type::kBool, 0, std::move(operands));
}

inline Expression MakeSum(Type type, std::vector<Expression> operands) {
  return MakeAssociative(Op::kSum, type, 0, std::move(operands));
}

inline Expression MakeProduct(int64_t factor, const Expression& operand) {
  return MakeAssociative(Op::kProduct, operand.type, 1,
                         {MakeLiteral(operand.type, factor), operand});
}

// Drops the `cases` whose condition is the literal false, and returns `fallback` if none remains.
Expression MakeConditional(std::vector<Case> cases, Expression fallback);

// Returns whether `expression` or any of its subexpressions has the operator `op`.
bool ContainsOp(const Expression& expression, Op op);

}  // namespace espalier::ir

#endif  // ESPALIER_CODEGEN_IR_H_
