#include "trainer/space/formats/expression.h"

#include <cmath>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "base/messages.h"
#include "base/status.h"
#include "trainer/space/formats/operand.h"

namespace espalier {
namespace {

enum Precedence {
  kNone,
  kEquivalence,
  kImplication,
  kOr,
  kAnd,
  kNot,
  kComparison,
  kSum,
  kProduct,
  kSign
};

Precedence GetPrecedence(const Token& token) {
  if (token.kind != Token::kSymbol) return kNone;
  if (token.HasSource("<=>")) return kEquivalence;
  if (token.HasSource("=>")) return kImplication;
  switch (token.source[0]) {
    case '|':
      return kOr;
    case '&':
      return kAnd;
    case '=':
    case '<':
    case '>':
      return kComparison;
    case '+':
    case '-':
      return kSum;
    case '*':
    case '/':
      return kProduct;
    default:
      return token.HasSource("!=") ? kComparison : kNone;
  }
}

absl::Status MakeUvlArithmeticError(const Token& token) {
  return UnimplementedError(
      "%s belongs to UVL's arithmetic level, which is not supported; the native format has numbers",
      QuoteString(token.source));
}

class ExpressionParser {
 public:
  ExpressionParser(TokenStream& tokens, const ExpressionScope& scope, Space& space)
      : tokens_(tokens), scope_(scope), space_(space) {}

  // Makes the identifiers `name` and `n` evaluate to `number`.
  void BindVariable(std::string name, double number) { binding_ = {std::move(name), number}; }

  // Parses an expression whose binary operators have at least `min_precedence`.
  absl::StatusOr<Operand> ParseExpression(int min_precedence) {
    if (++depth_ > kMaxNesting)
      return ResourceExhaustedError("this nests deeper than the limit of %d levels", kMaxNesting);
    ASSIGN_OR_RETURN(Operand left, ParsePrimary());
    for (Precedence precedence = kNone;
         (precedence = GetPrecedence(tokens_.PeekToken())) >= min_precedence;) {
      ASSIGN_OR_RETURN(left, precedence <= kAnd
                                 ? ParseLogicalOperation(left, precedence)
                                 : ParseNumericOperation(std::move(left), precedence));
    }
    --depth_;
    return left;
  }

  absl::StatusOr<Formula> ParseCondition(int min_precedence) {
    ASSIGN_OR_RETURN(const Operand operand, ParseExpression(min_precedence));
    return ToFormula(operand, space_);
  }

 private:
  absl::StatusOr<Operand> ParseLogicalOperation(const Operand& left, Precedence precedence) {
    std::vector<Formula> operands(1);
    ASSIGN_OR_RETURN(operands[0], ToFormula(left, space_));
    do {
      tokens_.ReadToken();
      ASSIGN_OR_RETURN(
          operands.emplace_back(),
          ParseCondition(precedence == kImplication && !scope_.is_uvl ? precedence
                                                                      : precedence + 1));
    } while (precedence >= kOr && GetPrecedence(tokens_.PeekToken()) == precedence);
    Cnf& cnf = space_.cnf;
    if (precedence == kEquivalence) return Operand{cnf.MakeEquivalence(operands[0], operands[1])};
    if (precedence == kImplication) operands[0] = NegateFormula(operands[0]);
    return Operand{precedence == kAnd ? cnf.MakeAnd(operands) : cnf.MakeOr(std::move(operands))};
  }

  absl::StatusOr<Operand> ParseNumericOperation(Operand left, Precedence precedence) {
    const Token& symbol = tokens_.ReadToken();
    if (scope_.is_uvl) return MakeUvlArithmeticError(symbol);
    // After `compiler ==`, a name is parsed as a category value, even if an option has the same
    // name.
    if (left.category != nullptr && precedence == kComparison &&
        (tokens_.PeekToken().kind == Token::kNumber ||
         (tokens_.PeekToken().kind == Token::kName &&
          left.category->FindValue(tokens_.PeekToken().text) >= 0))) {
      return MakeComparison(left, symbol, {.identifier = tokens_.ReadToken().text});
    }
    ASSIGN_OR_RETURN(const Operand right, ParseExpression(precedence + 1));
    if (precedence != kComparison)
      return ApplyArithmetic(std::move(left), symbol.source[0], right, space_);
    if (GetPrecedence(tokens_.PeekToken()) == kComparison)
      return InvalidArgumentError("write a < b < c as a < b & b < c");
    return MakeComparison(left, symbol, right);
  }

  absl::StatusOr<Operand> MakeComparison(const Operand& left, const Token& symbol,
                                         const Operand& right) {
    ASSIGN_OR_RETURN(
        Formula formula,
        CompareOperands(left, symbol.HasSource("=") ? "==" : symbol.source, right, space_));
    return Operand{std::move(formula)};
  }

  absl::StatusOr<Operand> ParsePrimary() {
    if (tokens_.ConsumeToken("(")) {
      ASSIGN_OR_RETURN(Operand inner, ParseExpression(kEquivalence));
      if (!tokens_.ConsumeToken(")")) return tokens_.MakeSyntaxError("')'");
      return inner;
    }
    if (tokens_.ConsumeToken("!")) {
      ASSIGN_OR_RETURN(Formula negated, ParseCondition(kNot));
      return Operand{NegateFormula(std::move(negated))};
    }
    if (!scope_.is_uvl && tokens_.ConsumeToken("-")) {
      ASSIGN_OR_RETURN(const Operand negated, ParseExpression(kSign));
      return ApplyArithmetic(Operand::FromNumber(0), '-', negated, space_);
    }
    if (tokens_.at_end() || tokens_.PeekToken().kind == Token::kSymbol)
      return tokens_.MakeSyntaxError("an option or a value");
    return ResolveAtom(tokens_.ReadToken());
  }

  absl::StatusOr<Operand> ResolveAtom(const Token& token) {
    if (scope_.is_uvl && (token.kind != Token::kName || tokens_.PeekToken().HasSource("(")))
      return MakeUvlArithmeticError(token);
    if (tokens_.PeekToken().HasSource("("))
      return UnimplementedError("the function %s is not supported", QuoteString(token.source));
    if (double number = 0; token.kind == Token::kNumber) {
      if (!absl::SimpleAtod(token.text, &number) || !std::isfinite(number))
        return InvalidArgumentError("%s is too large", QuoteString(token.text));
      return Operand::FromNumber(number);
    }
    if (token.kind == Token::kString) return Operand{.identifier = token.text};
    if (binding_ && (token.text == binding_->first || token.text == "n"))
      return Operand::FromNumber(binding_->second);
    if (const int option = space_.FindOption(scope_.prefix + token.text); option >= 0)
      return Operand::FromOption(space_.options()[option]);
    if (token.HasSource("true") || token.HasSource("false"))
      return Operand{Formula::FromConstant(token.HasSource("true"))};
    return Operand{.identifier = token.text};
  }

  TokenStream& tokens_;
  const ExpressionScope& scope_;
  Space& space_;
  std::optional<std::pair<std::string, double>> binding_;
  int depth_ = 0;
};

}  // namespace

absl::StatusOr<Formula> ParseFormula(TokenStream& tokens, const ExpressionScope& scope,
                                     Space& space) {
  return ExpressionParser(tokens, scope, space).ParseCondition(kEquivalence);
}

absl::StatusOr<Formula> ParseFormula(absl::string_view text, const ExpressionScope& scope,
                                     Space& space) {
  ASSIGN_OR_RETURN(TokenStream tokens, TokenStream::Create(text));
  ASSIGN_OR_RETURN(Formula formula, ParseFormula(tokens, scope, space));
  if (!tokens.at_end()) return tokens.MakeSyntaxError("an operator");
  return formula;
}

absl::Status AddConstraint(absl::string_view text, const std::string& location,
                           const ExpressionScope& scope, Space& space) {
  const absl::StatusOr<Formula> formula = ParseFormula(text, scope, space);
  if (!formula.ok())
    return InvalidArgumentError("%s: in %s: %s", location, QuoteString(text),
                                formula.status().message());
  space.cnf.RequireFormula(
      *formula, space.AddOrigin(location, std::string(absl::StripAsciiWhitespace(text))));
  return absl::OkStatus();
}

absl::StatusOr<double> EvaluateArithmetic(absl::string_view text, const std::string& name,
                                          double number) {
  ASSIGN_OR_RETURN(TokenStream tokens, TokenStream::Create(text));
  Space space;
  const ExpressionScope scope;
  ExpressionParser parser(tokens, scope, space);
  parser.BindVariable(name, number);
  ASSIGN_OR_RETURN(const Operand operand, parser.ParseExpression(kSum));
  if (!tokens.at_end() || operand.numbers.size() != 1)
    return InvalidArgumentError("%s is not arithmetic on %s", QuoteString(text), QuoteString(name));
  return operand.numbers.begin()->first;
}

}  // namespace espalier
