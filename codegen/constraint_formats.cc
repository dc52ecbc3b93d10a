#include "codegen/constraint_formats.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/quoting.h"
#include "base/status.h"
#include "trainer/space/formats/uvl_lines.h"

namespace espalier {
namespace {

// A set of distinct names. A duplicate gets trailing underscores.
class SymbolScope {
 public:
  std::string ReserveName(std::string name) {
    while (!names_.insert(name).second) name += '_';
    return name;
  }

 private:
  std::set<std::string> names_;
};

// Returns the name of each variable of `space`, which is empty for a helper variable.
std::vector<std::string> ListVariableNames(const Space& space) {
  std::vector<std::string> names(space.cnf.variable_count() + 1);
  for (const SpaceOption& option : space.options()) {
    for (int value = option.is_boolean() ? 1 : 0; value < option.size(); ++value) {
      names[option.literal(value)] = EscapeControlCharacters(
          option.is_boolean() ? option.name : option.name + "=" + option.values[value]);
    }
  }
  return names;
}

std::string JoinLiterals(const Literals& literals, const std::vector<std::string>& names,
                         const char* separator, const std::string& empty_text) {
  if (literals.empty()) return empty_text;
  return absl::StrJoin(literals, separator, [&](std::string* out, int literal) {
    absl::StrAppend(out, literal < 0 ? "!" : "", names[std::abs(literal)]);
  });
}

absl::Status RequireDefinedVariables(const Space& space, const char* format) {
  if (space.hidden_variables.empty()) return absl::OkStatus();
  return InvalidArgumentError(
      "%s has variables that `c ind` leaves out, which %s cannot hide; use %s", space.path, format,
      FormatParameter("format", "dimacs"));
}

std::string FormatTitle(const SpecializedSpace& specialized) {
  return absl::StrCat("Learned by Espalier for ", EscapeControlCharacters(specialized.objective),
                      ".\n");
}

// Selects the constraints that PrintUvlConstraints prints, and their indentation.
struct UvlConstraintOptions {
  size_t first_clause = 0;
  bool defines_helpers = true;
  std::string indent = "\t";
};

std::string PrintUvlConstraints(const SpecializedSpace& specialized,
                                const std::vector<std::string>& names,
                                const UvlConstraintOptions& options) {
  const auto& [first_clause, defines_helpers, indent] = options;
  const Cnf& cnf = specialized.space.cnf;
  const std::string tautology = absl::StrCat("(", names[1], " | !", names[1], ")");
  std::string text;
  for (const auto& [helper, conjuncts] : cnf.definitions()) {
    if (defines_helpers)
      absl::StrAppend(&text, indent, names[helper], " <=> ",
                      JoinLiterals(conjuncts, names, " & ", tautology), "\n");
  }
  for (size_t i = first_clause; i < cnf.clauses().size(); ++i) {
    if (i == specialized.original_clause_count)
      absl::StrAppend(&text, indent, "// ", FormatTitle(specialized));
    const Cnf::Clause& clause = cnf.clauses()[i];
    if (clause.origin != Cnf::kDefinition)
      absl::StrAppend(&text, indent, JoinLiterals(clause.literals, names, " | ", "!" + tautology),
                      "\n");
  }
  return text;
}

// Returns the original UVL text with the new clauses appended. Helper variables become abstract
// features of the root.
absl::StatusOr<std::string> ExtendUvl(const SpecializedSpace& specialized) {
  const Space& space = specialized.space;
  ASSIGN_OR_RETURN(const std::vector<UvlLine> lines, SplitUvlLines(space.uvl_text, space.path));
  const auto find_section = [&](absl::string_view name) {
    return std::ranges::find_if(
        lines, [&](const UvlLine& line) { return line.depth == 0 && line.text == name; });
  };
  const auto root = find_section("features") + 1;
  const auto constraints = find_section("constraints");
  std::vector<std::string> names = ListVariableNames(space);
  // A new helper variable may depend on an original one, so all helper variables are printed if a
  // new clause contains any.
  const bool has_helpers = std::ranges::any_of(
      space.cnf.clauses() | std::views::drop(specialized.original_clause_count),
      [&](const Cnf::Clause& clause) {
        return std::ranges::any_of(clause.literals,
                                   [&](int literal) { return names[std::abs(literal)].empty(); });
      });
  const std::string group_indent =
      root + 1 != lines.end() && root[1].depth == 2 ? root[1].indent : root->indent + "\t";
  std::string helpers = has_helpers ? group_indent + "optional\n" : "";
  for (int variable = 1; variable < std::ssize(names); ++variable) {
    if (!names[variable].empty()) {
      names[variable] =
          absl::StrCat("\"", absl::StrReplaceAll(names[variable], {{".", "\".\""}}), "\"");
      continue;
    }
    names[variable] = absl::StrCat("espalier_", variable);
    while (space.FindOption(names[variable]) >= 0) names[variable] += '_';
    if (has_helpers)
      absl::StrAppend(&helpers, group_indent, root->indent, names[variable], " {abstract}\n");
  }
  std::string text = absl::StrCat(absl::StripTrailingAsciiWhitespace(space.uvl_text), "\n");
  // The helper features go before the `constraints` line, or at the end if there is none.
  size_t offset = 0;
  for (int line = 1;
       offset < text.size() && (constraints == lines.end() || line < constraints->number); ++line)
    offset = text.find('\n', offset) + 1;
  text.insert(offset, helpers);
  const bool has_constraints = constraints != lines.end() && constraints + 1 != lines.end();
  const std::string new_constraints =
      PrintUvlConstraints(specialized, names,
                          {.first_clause = specialized.original_clause_count,
                           .defines_helpers = has_helpers,
                           .indent = has_constraints ? constraints[1].indent : root->indent});
  return absl::StrCat(
      text, constraints == lines.end() && !new_constraints.empty() ? "\nconstraints\n" : "",
      new_constraints);
}

// Escapes `$` too, because Kconfig expands $(...) within quotes.
std::string QuoteKconfigText(const std::string& text) {
  return absl::StrReplaceAll(QuoteKconfigString(EscapeControlCharacters(text)), {{"$", "\\$"}});
}

std::string ToKconfigSymbol(const std::string& name) {
  std::string symbol(absl::StripPrefix(name, "CONFIG_"));
  std::ranges::replace_if(symbol, std::not_fn(absl::ascii_isalnum), '_');
  constexpr absl::string_view kKeywords =
      "|y|m|n|if|on|bool|int|hex|string|tristate|config|menu|menuconfig|choice|comment|default|"
      "depends|select|imply|range|prompt|help|source|option|optional|visible|modules|mainmenu|";
  const bool is_reserved = absl::StrContains(kKeywords, "|" + symbol + "|") ||
                           std::ranges::all_of(symbol, absl::ascii_isdigit);
  return is_reserved ? symbol + "_" : symbol;
}

}  // namespace

std::string PrintDimacs(const SpecializedSpace& specialized) {
  const Space& space = specialized.space;
  const std::vector<std::string> names = ListVariableNames(space);
  std::string text;
  for (size_t variable = 1; variable < names.size(); ++variable) {
    if (!names[variable].empty())
      absl::StrAppend(&text, "c ", variable, " ", names[variable], "\n");
  }
  if (const Literals selection = space.GetSelectionLiterals(); selection.size() + 1 < names.size())
    absl::StrAppend(&text, "c ind ", absl::StrJoin(selection, " "), " 0\n");
  absl::StrAppend(&text, "c The last ",
                  space.cnf.clauses().size() - specialized.original_clause_count,
                  " clauses are new. ", FormatTitle(specialized));
  absl::StrAppend(&text, "p cnf ", space.cnf.variable_count(), " ", space.cnf.clauses().size(),
                  "\n");
  for (const Cnf::Clause& clause : space.cnf.clauses())
    absl::StrAppend(&text, absl::StrJoin(clause.literals, " "), " 0\n");
  return text;
}

absl::StatusOr<std::string> PrintUvl(const SpecializedSpace& specialized) {
  if (!specialized.space.uvl_text.empty()) return ExtendUvl(specialized);
  RETURN_IF_ERROR(RequireDefinedVariables(specialized.space, "UVL"));
  std::vector<std::string> names = ListVariableNames(specialized.space);
  SymbolScope symbols;
  std::string features;
  for (size_t variable = 1; variable < names.size(); ++variable) {
    std::string& name = names[variable];
    const bool is_helper = name.empty();
    name = absl::StrCat(
        "\"",
        symbols.ReserveName(is_helper ? absl::StrCat("espalier_", variable)
                                      : absl::StrReplaceAll(name, {{".", "_"}, {"\"", "_"}})),
        "\"");
    absl::StrAppend(&features, "\t\t\t", name, is_helper ? " {abstract}\n" : "\n");
  }
  const std::string constraints = PrintUvlConstraints(specialized, names, {});
  return absl::StrCat("features\n\t", symbols.ReserveName("espalier_root"),
                      " {abstract}\n\t\toptional\n", features,
                      constraints.empty() ? "" : "\nconstraints\n", constraints);
}

absl::StatusOr<std::string> PrintKconfig(const SpecializedSpace& specialized) {
  const Space& space = specialized.space;
  RETURN_IF_ERROR(RequireDefinedVariables(space, "Kconfig"));
  SymbolScope symbols;
  const std::string verdict = symbols.ReserveName("ESPALIER_ACCEPTED");
  std::vector<std::string> names(space.cnf.variable_count() + 1);
  std::string text = "# The options. Leave these out where your own Kconfig files declare them.\n";
  for (const SpaceOption& option : space.options()) {
    const std::string symbol = symbols.ReserveName(ToKconfigSymbol(option.name));
    const bool is_integer = option.kind == OptionKind::kInteger;
    const char* type = is_integer ? "int " : "string ";
    absl::StrAppend(&text, "\nconfig ", symbol, "\n\t", option.is_boolean() ? "bool " : type,
                    QuoteKconfigText(option.name), "\n");
    names[option.variable] = symbol;
    for (int value = 0; value < option.size() && !option.is_boolean(); ++value) {
      const std::string value_text =
          is_integer ? option.values[value] : QuoteKconfigText(option.values[value]);
      names[option.literal(value)] = absl::StrCat("(", symbol, " = ", value_text, ")");
      if (value == 0) absl::StrAppend(&text, "\tdefault ", value_text, "\n");
    }
  }
  absl::StrAppend(&text, "\n# The constraints. ", verdict, " is y exactly when they all hold.\n");
  for (const auto& [helper, conjuncts] : space.cnf.definitions()) {
    names[helper] = symbols.ReserveName(absl::StrCat("ESPALIER_", helper));
    absl::StrAppend(&text, "\nconfig ", names[helper], "\n\tdef_bool ",
                    JoinLiterals(conjuncts, names, " && ", "y"), "\n");
  }
  absl::StrAppend(&text, "\nconfig ", verdict, "\n\tbool\n");
  for (size_t i = 0; i < space.cnf.clauses().size(); ++i) {
    if (i == specialized.original_clause_count)
      absl::StrAppend(&text, "\t# ", FormatTitle(specialized));
    const Cnf::Clause& clause = space.cnf.clauses()[i];
    if (clause.origin != Cnf::kDefinition)
      absl::StrAppend(&text, "\tdefault n if ",
                      JoinLiterals(NegateFormula({clause.literals}).literals, names, " && ", "y"),
                      "\n");
  }
  return absl::StrCat(
      text, "\tdefault y\n\ncomment ",
      QuoteKconfigText("This configuration is invalid, or may miss " + specialized.objective),
      "\n\tdepends on !", verdict, "\n");
}

}  // namespace espalier
