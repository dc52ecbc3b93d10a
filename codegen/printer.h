// Prints IR expressions and function bodies in the syntax that the languages of the C family share.
// An emitter derives from Printer, and prints the nodes whose syntax is its own.

#ifndef ESPALIER_CODEGEN_PRINTER_H_
#define ESPALIER_CODEGEN_PRINTER_H_

#include <string>

#include "codegen/ir.h"

namespace espalier {

class Printer {
 public:
  // `program` must outlive the printer.
  explicit Printer(const ir::Program& program) : program_(program) {}
  virtual ~Printer() = default;

  // Prints operators, variables, and literals of bools and numbers. An override prints each other
  // node as a unary or primary expression, and delegates the rest to this function.
  virtual std::string PrintExpression(const ir::Expression& expression);

  // Joins the operands of `expression` with its infix operator, or with commas if it has none.
  // `line_break` precedes each separator.
  std::string PrintOperands(const ir::Expression& expression, const std::string& line_break = "");

 protected:
  virtual std::string PrintType(ir::Type type) const = 0;

  // Prints `operand` of `parent`, in parentheses if their precedences require it.
  virtual std::string PrintOperand(const ir::Expression& parent, const ir::Expression& operand);

  // Prints statements that return `result`. A kWithField assigns to the configuration, so a
  // function that contains one needs its own copy.
  std::string PrintStatements(const ir::Expression& result, const std::string& indent = "  ");

  // Prints statements that apply the program's substitutions.
  std::string PrintSubstitutions();

  // Returns the field that `expression` refers to.
  const ir::Field& GetField(const ir::Expression& expression) const {
    return program_.fields.at(expression.index);
  }

  const ir::Program& program_;
};

// Returns whether `function` uses its parameter.
bool ReadsConfiguration(const ir::Function& function);

// Returns the text of a line comment with the option's name and measured range.
std::string DescribeField(const ir::Field& field);

// Prints a line for each enumerator of `field`, with `prefix` before its name.
std::string PrintEnumerators(const ir::Field& field, const std::string& prefix);

}  // namespace espalier

#endif  // ESPALIER_CODEGEN_PRINTER_H_
