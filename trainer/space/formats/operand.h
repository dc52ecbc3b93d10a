// Symbolic values of constraint expressions, and arithmetic and comparisons on them. A number is
// represented by its possible values, each with the formula under which it occurs.

#ifndef ESPALIER_TRAINER_SPACE_FORMATS_OPERAND_H_
#define ESPALIER_TRAINER_SPACE_FORMATS_OPERAND_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "trainer/space/solving/totalizer.h"
#include "trainer/space/space.h"

namespace espalier {

// A formula, a number, a category option or an unresolved identifier. A formula converts to the
// number 0 or 1.
struct Operand {
  static Operand FromNumber(double number) {
    return {.numbers = {{number, Formula::FromConstant(true)}}};
  }
  static Operand FromOption(const SpaceOption& option);

  std::optional<Formula> formula = {};
  // Maps each possible value to its condition. Exactly one condition is true.
  std::map<double, Formula> numbers = {};
  // An alternative to `numbers`: an integer sum that is not expanded, because comparing it with a
  // limit needs only a few of its values.
  std::vector<Addend> addends = {};
  const SpaceOption* category = nullptr;
  std::optional<std::string> identifier = {};
  const SpaceOption* wide_option = nullptr;  // Set if the operand is just a wide option.
};

// Returns the formula of `operand`, or an error if it is not a condition.
absl::StatusOr<Formula> ToFormula(const Operand& operand, const Space& space);

// Returns `a` `symbol` `b`, where `symbol` is one of + - * /.
absl::StatusOr<Operand> ApplyArithmetic(Operand a, char symbol, const Operand& b, Space& space);

// Returns the formula for `a` `symbol` `b`, where `symbol` is one of == != < <= > >=.
absl::StatusOr<Formula> CompareOperands(const Operand& a, absl::string_view symbol,
                                        const Operand& b, Space& space);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_FORMATS_OPERAND_H_
