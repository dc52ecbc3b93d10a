// A precedence-climbing parser for the constraint expressions of all text formats. From lowest to
// highest precedence: <=>, =>, |, &, !, comparisons, + and -, * and /.

#ifndef ESPALIER_TRAINER_SPACE_FORMATS_EXPRESSION_H_
#define ESPALIER_TRAINER_SPACE_FORMATS_EXPRESSION_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "trainer/space/formats/tokens.h"
#include "trainer/space/space.h"

namespace espalier {

struct ExpressionScope {
  std::string prefix = {};  // Prepended to each option name.
  bool is_uvl = false;      // UVL has no arithmetic, and its => is left-associative.
};

// Parses a condition, and stops at the first token that does not continue it.
absl::StatusOr<Formula> ParseFormula(TokenStream& tokens, const ExpressionScope& scope,
                                     Space& space);

// Parses all of `text` as a condition.
absl::StatusOr<Formula> ParseFormula(absl::string_view text, const ExpressionScope& scope,
                                     Space& space);

// Parses `text` and adds it to `space` as a constraint. Error messages start with `location`.
absl::Status AddConstraint(absl::string_view text, const std::string& location,
                           const ExpressionScope& scope, Space& space);

// Evaluates the arithmetic expression `text`, with the variables `name` and `n` bound to `number`.
absl::StatusOr<double> EvaluateArithmetic(absl::string_view text, const std::string& name,
                                          double number);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_FORMATS_EXPRESSION_H_
