#include "trainer/inference/rules/dot.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/messages.h"
#include "espalier/enum_names.h"
#include "trainer/inference/rules/rule.h"

namespace espalier {
namespace {

// Graphviz reads backslash escapes and HTML entities in a label.
std::string EscapeDotLabel(const std::string& text) {
  return absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
}

}  // namespace

std::string FormatDot(const Model& model) {
  constexpr std::array kColors = {"#b7e4c7", "#f8c4c4", "#ffe8a3"};
  const RuleBuilder builder(model);
  std::string out = "digraph espalier {\n  node [shape=box];\n";
  for (size_t p = 0; p < model.profiles.size(); ++p) {
    const Profile& profile = model.profiles[p];
    absl::StrAppendFormat(&out, "  subgraph cluster_%d {\n    label=\"%s\";\n", p,
                          EscapeDotLabel(EscapeControlCharacters(profile.name)));
    for (size_t i = 0; i < profile.graph.size(); ++i) {
      const Node& node = profile.graph[i];
      if (node.is_leaf()) {
        absl::StrAppendFormat(
            &out, "    n%d_%d [label=\"%s%s\", style=filled, fillcolor=\"%s\"];\n", p, i,
            GetEnumName(node.verdict),
            profile.is_stripped() ? ""
                                  : absl::StrCat("\\n", FormatPercent(node.probability), ", ",
                                                 FormatCount(node.row_count, "row")),
            kColors[static_cast<int>(node.verdict)]);
        continue;
      }
      absl::StrAppendFormat(&out,
                            "    n%1$d_%2$d [label=\"%3$s\"];\n"
                            "    n%1$d_%2$d -> n%1$d_%4$d [label=no];\n"
                            "    n%1$d_%2$d -> n%1$d_%5$d [label=yes];\n",
                            p, i,
                            EscapeDotLabel(builder.SimplifyPath({{&node.test, true}})[0].text),
                            node.no, node.yes);
    }
    out += "  }\n";
  }
  return out + "}\n";
}

}  // namespace espalier
