#include "codegen/preprocessor.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/substitute.h"
#include "base/text.h"
#include "codegen/identifiers.h"
#include "espalier/text.h"

namespace espalier {
namespace {

constexpr size_t kMaxOperandsPerLine = 4;

constexpr absl::string_view kAutoconfSection = R"(
#if $0
#error "espalier: none of the options' macros is defined; include autoconf.h first"
#else
#define ESPALIER_TEXT_(...) #__VA_ARGS__
#define ESPALIER_TEXT(...) ESPALIER_TEXT_(__VA_ARGS__)
$1
// #if evaluates an identifier, such as y or ON, as 0. Define these macros as 1 or 0.
$2$3#endif
)";

}  // namespace

std::string AddIncludeGuard(absl::string_view comment, absl::string_view body) {
  return absl::StrFormat(
      "%1$s\n#ifndef ESPALIER_HEADER_%2$08X\n#define ESPALIER_HEADER_%2$08X\n%3$s\n#endif\n",
      comment, HashText(ToText(body)), body);
}

std::string PrintDirectiveCondition(const ir::Expression& condition, Printer& printer) {
  return condition.operands.size() > kMaxOperandsPerLine
             ? printer.PrintOperands(condition, " \\\n   ")
             : printer.PrintExpression(condition);
}

std::string PrintBinding(const ir::Binding& binding, Printer& printer,
                         absl::FunctionRef<std::string(const ir::Expression&)> print_value,
                         absl::string_view placeholder) {
  const auto print_initializer = [&](const ir::Initializer& initializer) {
    return initializer
               ? print_value(*initializer)
               : absl::StrCat("#error ", ToDisplayLiteral("espalier: " + initializer.error()), "\n",
                              placeholder);
  };
  std::string text;
  for (const auto& [condition, initializer] : binding.cases)
    absl::StrAppend(&text, text.empty() ? "#if " : "#elif ", printer.PrintExpression(condition),
                    "\n", print_initializer(initializer));
  return absl::StrCat(text, "#else\n", print_initializer(binding.fallback), "#endif\n");
}

std::string PrintAutoconfSection(const ir::Autoconf& autoconf, Printer& printer,
                                 absl::string_view prologue, const std::string& switch_assertion,
                                 absl::string_view body) {
  std::string checks;
  for (const std::string& macro : autoconf.switch_macros)
    absl::SubstituteAndAppend(
        &checks, "#if defined($0) && !($0)\n" + switch_assertion + "\n#endif\n", macro,
        ToDisplayLiteral("espalier: unknown: " + macro + " is a word, not 1 or 0"));

  return absl::Substitute(kAutoconfSection,
                          PrintDirectiveCondition(autoconf.has_no_macros, printer), prologue,
                          checks, body);
}

}  // namespace espalier
