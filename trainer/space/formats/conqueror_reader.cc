// Reads the XML variability models of SPL Conqueror.

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/messages.h"
#include "base/status.h"
#include "base/xml.h"
#include "trainer/space/formats/expression.h"
#include "trainer/space/formats/readers.h"

namespace espalier {
namespace {

std::string ReplaceDecimalCommas(absl::string_view text) {
  return absl::StrReplaceAll(text, {{",", "."}});
}

absl::StatusOr<double> ParseDecimalNumber(absl::string_view text) {
  if (double number = 0;
      absl::SimpleAtod(ReplaceDecimalCommas(text), &number) && std::isfinite(number))
    return number;
  return InvalidArgumentError("%s is not a number", QuoteString(text));
}

absl::StatusOr<std::vector<double>> ReadNumericValues(pugi::xml_node node) {
  std::vector<double> numbers;
  for (const absl::string_view text :
       absl::StrSplit(node.child_value("values"), ';', absl::SkipWhitespace())) {
    ASSIGN_OR_RETURN(numbers.emplace_back(), ParseDecimalNumber(text));
  }
  if (!numbers.empty()) return numbers;
  ASSIGN_OR_RETURN(const double min, ParseDecimalNumber(node.child_value("minValue")));
  ASSIGN_OR_RETURN(const double max, ParseDecimalNumber(node.child_value("maxValue")));
  const std::string step = ReplaceDecimalCommas(node.child_value("stepFunction"));
  // SPL Conqueror rounds each step to three decimal places.
  return GenerateRange(min, max, [&](double number) -> absl::StatusOr<double> {
    if (number == max) return max + 1;
    ASSIGN_OR_RETURN(const double next, EvaluateArithmetic(step.empty() ? "n + 1" : step,
                                                           node.child_value("name"), number));
    return std::nearbyint(next * 1000) / 1000;
  });
}

bool IsOptional(pugi::xml_node node) {
  return absl::EqualsIgnoreCase(node.child_value("optional"), "true");
}

absl::StatusOr<SpaceOption> ReadConquerorOption(pugi::xml_node node, bool is_number) {
  const auto split_arguments = [](const std::string& text) -> std::vector<std::string> {
    return absl::StrSplit(text, ' ', absl::SkipEmpty());
  };
  SpaceOption option = {node.child_value("name")};
  const std::string output = node.child_value("outputString");
  for (const char* list : {"impliedOptions", "excludedOptions"}) {
    if (!GetElementText(node.child(list)).empty())
      return InvalidArgumentError("put each entry of <%s> in <options>", list);
  }
  if (!is_number) {
    option.arguments = {{}, split_arguments(output == "noOutput" ? "" : output)};
    return option;
  }
  ASSIGN_OR_RETURN(std::vector<double> numbers, ReadNumericValues(node));
  // An optional numeric option has an additional value that means "not selected".
  if (const absl::string_view flag = node.child_value("deselectedFlag"); !flag.empty()) {
    ASSIGN_OR_RETURN(numbers.emplace_back(), ParseDecimalNumber(flag));
  }
  option = MakeNumericOption(option.name, std::move(numbers));
  for (const std::string& value : option.values) {
    option.arguments.push_back(
        split_arguments(absl::StrCat(node.child_value("prefix"), value, node.child_value("postfix"),
                                     node.child_value("postFix"))));
  }
  return option;
}

class ConquerorReader {
 public:
  ConquerorReader(const XmlFile& file, Space& space) : file_(file), space_(space) {}

  absl::Status ReadModel() && {
    std::vector<pugi::xml_node> constraints;
    for (const pugi::xml_node section : GetChildElements(file_.root())) {
      const absl::string_view kind = section.name();
      if (!GetElementText(section).empty())
        return UnimplementedError("%s: text outside an element is not supported",
                                  file_.FormatLocation(section));
      const bool has_options = kind == "binaryOptions" || kind == "numericOptions";
      for (const pugi::xml_node node : GetChildElements(section)) {
        if (!has_options && kind != "booleanConstraints" && kind != "nonBooleanConstraints" &&
            kind != "mixedConstraints")
          return file_.MakeUnsupportedError(section);
        if (!has_options) {
          constraints.push_back(node);
          continue;
        }
        // If two options have the same name, SPL Conqueror keeps the first.
        if (space_.FindOption(node.child_value("name")) >= 0) continue;
        nodes_.push_back(node);
        absl::StatusOr<SpaceOption> option = ReadConquerorOption(node, kind == "numericOptions");
        RETURN_IF_ERROR(PrependLocation(file_.FormatLocation(node), option.status()));
        RETURN_IF_ERROR(space_.AddOption(*std::move(option), file_.FormatLocation(node)).status());
      }
    }
    for (size_t option = 0; option < nodes_.size(); ++option) {
      if (space_.options()[option].is_boolean())
        RETURN_IF_ERROR(PrependLocation(file_.FormatLocation(nodes_[option]),
                                        AddOptionConstraints(nodes_[option])));
    }
    for (const pugi::xml_node node : constraints) {
      const absl::StatusOr<Formula> formula = ReadConstraint(node);
      RETURN_IF_ERROR(PrependLocation(file_.FormatLocation(node), formula.status()));
      RequireFormula(*formula, node, GetElementText(node));
    }
    return absl::OkStatus();
  }

 private:
  void RequireFormula(const Formula& formula, pugi::xml_node node, std::string text) {
    space_.cnf.RequireFormula(formula,
                              space_.AddOrigin(file_.FormatLocation(node), std::move(text)));
  }

  // Returns the formula "`name` is selected". The root is always selected, even if it is not
  // declared.
  absl::StatusOr<Formula> GetSelectionFormula(absl::string_view name) const {
    name = absl::StripAsciiWhitespace(name);
    if (const int variable = FindBinaryVariable(name); variable != 0)
      return Formula::FromLiteral(variable);
    if (name.empty() || (name == "root" && space_.FindOption(name) < 0))
      return Formula::FromConstant(true);
    return InvalidArgumentError("there is no binary option %s%s", QuoteString(name),
                                FormatSuggestion(name, space_.GetOptionNames()));
  }

  // Parses `a | !b` or `a & -b`. Names may contain characters that the expression parser rejects.
  absl::StatusOr<Formula> ReadSelection(absl::string_view text) {
    const bool is_conjunction = absl::StrContains(text, '&');
    if (absl::StrContains(text, '(') || absl::StrContains(text, "=>") ||
        (is_conjunction && absl::StrContains(text, '|')))
      return ParseFormula(text, {}, space_);
    std::vector<Formula> operands;
    for (absl::string_view name :
         absl::StrSplit(text, absl::ByAnyChar("|&"), absl::SkipWhitespace())) {
      name = absl::StripAsciiWhitespace(name);
      const bool negated = space_.FindOption(name) < 0 &&
                           (absl::ConsumePrefix(&name, "!") || absl::ConsumePrefix(&name, "-"));
      ASSIGN_OR_RETURN(const Formula selected, GetSelectionFormula(name));
      operands.push_back(negated ? NegateFormula(selected) : selected);
    }
    return is_conjunction || operands.empty() ? space_.cnf.MakeAnd(operands)
                                              : space_.cnf.MakeOr(operands);
  }

  // As in SPL Conqueror, a parent that is empty or is not a binary option means the root.
  absl::string_view GetParentName(pugi::xml_node node) const {
    if (absl::string_view(node.child_value("name")) == "root") return "";
    return IsBinary(node.child_value("parent")) ? node.child_value("parent") : "root";
  }

  // Returns the CNF variable of the binary option `name`, or 0 if there is no such option.
  int FindBinaryVariable(absl::string_view name) const {
    const int option = space_.FindOption(name);
    return option >= 0 && space_.options()[option].is_boolean() ? space_.options()[option].variable
                                                                : 0;
  }

  bool IsBinary(absl::string_view name) const {
    return FindBinaryVariable(absl::StripAsciiWhitespace(name)) != 0;
  }

  // Mandatory siblings that exclude each other are alternatives, of which only one is required.
  bool AreAlternatives(pugi::xml_node node, absl::string_view other_name) const {
    const int other = space_.FindOption(other_name);
    return other >= 0 && !IsOptional(nodes_[other]) &&
           GetParentName(nodes_[other]) == GetParentName(node);
  }

  absl::Status AddOptionConstraints(pugi::xml_node node) {
    Cnf& cnf = space_.cnf;
    const std::string name = QuoteString(node.child_value("name"));
    ASSIGN_OR_RETURN(const Formula self, GetSelectionFormula(node.child_value("name")));
    ASSIGN_OR_RETURN(const Formula parent, GetSelectionFormula(GetParentName(node)));
    RequireFormula(cnf.MakeOr({NegateFormula(self), parent}), node,
                   absl::StrCat(name, " needs its parent ", QuoteString(GetParentName(node))));
    std::vector<Formula> mandatory_clause = {NegateFormula(parent), self};
    bool has_exclusions = false;
    for (const bool excludes : {false, true}) {
      for (const pugi::xml_node entry :
           GetChildElements(node.child(excludes ? "excludedOptions" : "impliedOptions"))) {
        const std::string text = GetElementText(entry);
        if (text.empty()) continue;
        has_exclusions |= excludes;
        // SPL Conqueror ignores an entry that is not the name of a binary option.
        if (text.find_first_of("|&!(") == std::string::npos && text[0] != '-' && !IsBinary(text))
          continue;
        ASSIGN_OR_RETURN(const Formula referenced, ReadSelection(text));
        RequireFormula(
            cnf.MakeOr({NegateFormula(self), excludes ? NegateFormula(referenced) : referenced}),
            entry, absl::StrCat(name, excludes ? " excludes " : " implies ", QuoteString(text)));
        if (excludes && AreAlternatives(node, text)) mandatory_clause.push_back(referenced);
      }
    }
    // An exclusion makes a mandatory option optional, unless it forms an alternative group.
    if (!IsOptional(node) && (!has_exclusions || mandatory_clause.size() > 2))
      RequireFormula(
          cnf.MakeOr(mandatory_clause), node,
          name + (mandatory_clause.size() > 2 ? " or an alternative" : "") + " is mandatory");
    return absl::OkStatus();
  }

  // Unless req="none", an arithmetic constraint applies only if all its binary options are
  // selected.
  absl::StatusOr<Formula> ReadConstraint(pugi::xml_node node) {
    if (absl::string_view(node.parent().name()) == "booleanConstraints")
      return ReadSelection(GetElementText(node));
    const std::string text = ReplaceDecimalCommas(GetElementText(node));
    const std::string requirement = absl::AsciiStrToLower(node.attribute("req").as_string("all"));
    const std::string polarity = absl::AsciiStrToLower(node.attribute("exprKind").as_string("pos"));
    if ((requirement != "all" && requirement != "none") ||
        (polarity != "pos" && polarity != "neg")) {
      return UnimplementedError("req=%s with exprKind=%s is not supported",
                                QuoteString(requirement), QuoteString(polarity));
    }
    ASSIGN_OR_RETURN(const Formula formula, ParseFormula(text, {}, space_));
    std::vector<Formula> disjuncts = {polarity == "pos" ? formula : NegateFormula(formula)};
    ASSIGN_OR_RETURN(TokenStream tokens, TokenStream::Create(text));
    while (requirement == "all" && !tokens.at_end()) {
      if (const int variable = FindBinaryVariable(tokens.ReadToken().text); variable != 0)
        disjuncts.push_back(Formula::FromLiteral(-variable));
    }
    return space_.cnf.MakeOr(disjuncts);
  }

  const XmlFile& file_;
  Space& space_;
  std::vector<pugi::xml_node> nodes_;  // Indexed by option.
};

}  // namespace

absl::Status ReadConquerorSpace(const XmlFile& file, Space& space) {
  return ConquerorReader(file, space).ReadModel();
}

}  // namespace espalier
