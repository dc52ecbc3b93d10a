// Prints the preprocessor directives that the C and C++ headers share.

#ifndef ESPALIER_CODEGEN_PREPROCESSOR_H_
#define ESPALIER_CODEGEN_PREPROCESSOR_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "codegen/ir.h"
#include "codegen/printer.h"

namespace espalier {

// Returns `comment`, then `body` within an include guard. The guard is named by a hash of `body`,
// so that a second model's header with the same names fails to compile instead of being skipped.
std::string AddIncludeGuard(absl::string_view comment, absl::string_view body);

// Prints the condition of an #if, on several lines if it is long.
std::string PrintDirectiveCondition(const ir::Expression& condition, Printer& printer);

// Prints the #if chain of `binding`. `print_value` returns the lines that initialize the field, and
// `placeholder` follows each #error.
std::string PrintBinding(const ir::Binding& binding, Printer& printer,
                         absl::FunctionRef<std::string(const ir::Expression&)> print_value,
                         absl::string_view placeholder = "");

// Prints `prologue`, a check that each switch macro is a number, and `body`, all under a check that
// some macro of `autoconf` is defined. They can use ESPALIER_TEXT(MACRO), a string literal with the
// expansion of MACRO. `switch_assertion` is a static assertion of `!($0)` with the message $1.
std::string PrintAutoconfSection(const ir::Autoconf& autoconf, Printer& printer,
                                 absl::string_view prologue, const std::string& switch_assertion,
                                 absl::string_view body);

}  // namespace espalier

#endif  // ESPALIER_CODEGEN_PREPROCESSOR_H_
