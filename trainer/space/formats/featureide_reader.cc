// Reads the XML feature models of FeatureIDE.

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/status.h"
#include "base/xml.h"
#include "trainer/space/formats/feature_tree.h"
#include "trainer/space/formats/readers.h"

namespace espalier {
namespace {

// Returns the child elements of `parent`, except those for documentation, metadata or layout.
std::vector<pugi::xml_node> GetSemanticChildren(pugi::xml_node parent) {
  constexpr absl::string_view kIgnoredElements =
      "|description|graphics|attribute|tags|property|properties|calculations|comments|"
      "featureOrder|";
  std::vector<pugi::xml_node> children = GetChildElements(parent);
  std::erase_if(children, [&](pugi::xml_node child) {
    return absl::StrContains(kIgnoredElements, absl::StrCat("|", child.name(), "|"));
  });
  return children;
}

class FeatureIdeReader {
 public:
  FeatureIdeReader(const XmlFile& file, Space& space) : file_(file), space_(space) {}

  absl::Status ReadModel() && {
    std::vector<pugi::xml_node> rules;
    for (const pugi::xml_node section : GetSemanticChildren(file_.root())) {
      const absl::string_view name = section.name();
      if (name != "struct" && name != "constraints") return file_.MakeUnsupportedError(section);
      for (const pugi::xml_node child : GetSemanticChildren(section)) {
        if (name == "constraints") {
          rules.push_back(child);
          continue;
        }
        ASSIGN_OR_RETURN(const int root, ReadFeature(child, 0));
        AddFeatureGroup({.location = file_.FormatLocation(child), .members = {root}}, space_);
      }
    }
    for (const pugi::xml_node rule : rules) {
      if (absl::string_view(rule.name()) != "rule") return file_.MakeUnsupportedError(rule);
      std::vector<std::string> names;
      ASSIGN_OR_RETURN(const Formula formula, ReadFormula(rule, 0, names));
      space_.cnf.RequireFormula(formula, space_.AddOrigin(file_.FormatLocation(rule),
                                                          "the rule on " + FormatList(names)));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status MakeNestingError(pugi::xml_node node) const {
    return ResourceExhaustedError("%s: this nests deeper than the limit of %d levels",
                                  file_.FormatLocation(node), kMaxNesting);
  }

  absl::StatusOr<int> ReadFeature(pugi::xml_node node, int depth) {
    const absl::string_view kind = node.name();
    if (kind != "feature" && kind != "and" && kind != "or" && kind != "alt")
      return file_.MakeUnsupportedError(node);
    if (depth > kMaxNesting) return MakeNestingError(node);
    ASSIGN_OR_RETURN(const int feature,
                     space_.AddOption({.name = node.attribute("name").value(),
                                       .is_abstract = node.attribute("abstract").as_bool()},
                                      file_.FormatLocation(node)));
    // FeatureIDE treats a group with one member as an <and>.
    const std::vector<pugi::xml_node> children = GetSemanticChildren(node);
    const bool is_choice = (kind == "or" || kind == "alt") && children.size() > 1;
    FeatureGroup group = {file_.FormatLocation(node), feature, is_choice ? 1 : 0,
                          kind == "alt" ? 1 : FeatureGroup::kAll};
    FeatureGroup mandatory = {group.location, feature, FeatureGroup::kAll};
    for (const pugi::xml_node child : children) {
      ASSIGN_OR_RETURN(const int member, ReadFeature(child, depth + 1));
      (!is_choice && child.attribute("mandatory").as_bool() ? mandatory : group)
          .members.push_back(member);
    }
    AddFeatureGroup(group, space_);
    AddFeatureGroup(mandatory, space_);
    return feature;
  }

  absl::StatusOr<Formula> ReadFormula(pugi::xml_node node, int depth,
                                      std::vector<std::string>& names) {
    const absl::string_view kind = node.name();
    if (depth > kMaxNesting) return MakeNestingError(node);
    if (kind == "var") {
      const std::string& name = names.emplace_back(node.child_value());
      if (const int option = space_.FindOption(name); option >= 0)
        return Formula::FromLiteral(space_.options()[option].variable);
      return InvalidArgumentError("%s: there is no feature %s%s", file_.FormatLocation(node),
                                  QuoteString(name),
                                  FormatSuggestion(name, space_.GetOptionNames()));
    }
    std::vector<Formula> operands;
    for (const pugi::xml_node child : GetSemanticChildren(node)) {
      ASSIGN_OR_RETURN(operands.emplace_back(), ReadFormula(child, depth + 1, names));
    }
    Cnf& cnf = space_.cnf;
    if (kind == "rule" && operands.size() == 1) return operands[0];
    if (kind == "not" && operands.size() == 1) return NegateFormula(operands[0]);
    if (kind == "imp" && operands.size() == 2)
      return cnf.MakeOr({NegateFormula(operands[0]), operands[1]});
    if (kind == "eq" && operands.size() == 2) return cnf.MakeEquivalence(operands[0], operands[1]);
    if (kind == "conj" && !operands.empty()) return cnf.MakeAnd(operands);
    if (kind == "disj" && !operands.empty()) return cnf.MakeOr(operands);
    if (kind != "atmost1") {
      return UnimplementedError("%s: <%s> with %s is not supported", file_.FormatLocation(node),
                                EscapeControlCharacters(kind),
                                FormatCount(std::ssize(operands), "part"));
    }
    Literals literals;
    for (const Formula& child : operands) literals.push_back(cnf.DefineLiteral(child));
    return NegateFormula(cnf.BuildUnaryCounter(literals, 2).back());
  }

  const XmlFile& file_;
  Space& space_;
};

}  // namespace

absl::Status ReadFeatureIdeSpace(const XmlFile& file, Space& space) {
  return FeatureIdeReader(file, space).ReadModel();
}

}  // namespace espalier
