#include "trainer/report/rules_section.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "espalier/enum_names.h"
#include "espalier/result_text.h"
#include "trainer/inference/rules/rule.h"

namespace espalier {
namespace {

// Each rule appears in two views, "list" and "tree". Returns its link from one to the other.
Html RenderRuleLink(int profile, int rule, const char* source_view, const char* target_view) {
  return Html::FormatMarkup(
      R"(<a id="$2-$0-$1" href="#$3-$0-$1" title="Show it in the $3">rule&nbsp;$1</a>)",
      {profile, rule, source_view, target_view});
}

// Returns the option conditions common to all accepting rules. Used when there is no space.
std::vector<std::string> FindCommonConditions(const proto::Profile& profile) {
  std::optional<std::vector<std::string>> common;
  for (const proto::Rule& rule : profile.rules()) {
    if (GetVerdict(rule) != Verdict::kAccept) continue;
    std::vector<std::string> texts;
    for (const proto::Condition& condition : rule.conditions()) {
      if (!condition.has_tally() && (!common || std::ranges::contains(*common, condition.text())))
        texts.push_back(condition.text());
    }
    common = std::move(texts);
  }
  return common.value_or(std::vector<std::string>());
}

Html RenderPresets(const proto::Profile& profile, const proto::ModelResult& result) {
  Html items;
  for (const std::string& text :
       result.has_remainder() ? ListPresets(result.remainder()) : FindCommonConditions(profile))
    items += Html::FormatMarkup("<li>$0</li>", {text});
  return RenderSection(
      "Presets",
      "What every accepted configuration has." +
          (result.has_remainder()
               ? " What remains: " + FormatRemainingFraction(result.remainder()) + "."
               : ""),
      items.markup().empty() ? Html::FormatMarkup("<p>None.</p>")
                             : Html::FormatMarkup("<ul>$0</ul>", {items}));
}

Html RenderRowCount(const proto::Rule& rule) {
  if (!rule.has_rows()) return {};
  return rule.rows() > 0 ? Html(rule.rows()) : RenderBadge("unknown", "inferred");
}

Html RenderRuleList(const proto::Profile& profile, int profile_index) {
  std::vector<std::vector<Html>> rows;
  for (const proto::Rule* rule : SortRulesByRowCount(profile)) {
    rows.push_back({RenderRuleLink(profile_index, rule->number(), "list", "tree"),
                    RenderBadge(rule->verdict(), rule->verdict()), rule->text(),
                    rule->has_probability() ? FormatPercent(rule->probability()) : "",
                    RenderRowCount(*rule)});
  }
  return RenderSection(
      "Rules",
      "Those with the most measured rows come first. An inferred rule rests on none. Search for a "
      "verdict, names, or conditions joined by \"and\".",
      RenderSearchableTable("Search the rules", {"Rule", "Verdict", "If", "Acceptable", "Rows"},
                            rows));
}

Html RenderTallies(const proto::Profile& profile) {
  Html sections;
  for (const proto::Tally& tally : profile.tallies()) {
    const std::vector<const proto::Term*> terms = SortTermsByWeight(tally);
    const auto make_row = [&](const proto::Term* term) {
      return std::vector<Html>{
          term->condition().text(), FormatTermCost(tally, *term),
          RenderBar(1.0 * term->weight() / std::max(1, std::abs(terms[0]->weight())))};
    };
    sections +=
        RenderSection(absl::StrCat("Tally ", tally.number()), "It " + DescribeTally(tally) + ".",
                      RenderTable({"If", "Cost", ""}, terms | std::views::transform(make_row) |
                                                          std::ranges::to<std::vector>()));
  }
  return sections;
}

Html RenderRuleTree(const Model& model, int profile_index) {
  const Profile& profile = model.profiles[profile_index];
  constexpr int kExpandedDepth = 3;
  const RuleBuilder rule_builder(model, {});
  Html html;
  int rule_number = 0;
  const auto render_node = [&](this const auto& self, const Node& node, const std::string& label,
                               int depth) -> void {
    if (node.is_leaf()) {
      html += Html::FormatMarkup(
          "<div>$0: $1 <small>$2</small></div>\n",
          {label, RenderBadge(GetEnumName(node.verdict), GetEnumName(node.verdict)),
           RenderRuleLink(profile_index, ++rule_number, "tree", "list")});
      return;
    }
    html += Html::FormatMarkup("<details$0><summary>$1</summary>",
                               {depth < kExpandedDepth ? " open" : "", label});
    for (const bool yes : {false, true})
      self(profile.graph[yes ? node.yes : node.no],
           rule_builder.SimplifyPath({{&node.test, yes}})[0].text, depth + 1);
    html += Html::FormatMarkup("</details>");
  };
  render_node(profile.graph[0], "Every configuration", 0);
  return RenderSection(
      "Tree", "The same rules, test by test.",
      Html::FormatMarkup(
          R"(<div class="controls"><button data-open="true">Expand all</button><button data-open="false">Collapse all</button></div><div class="tree">$0</div>)",
          {html}));
}

}  // namespace

Html RenderRuleSections(const Model& model, const proto::ModelResult& result, int profile) {
  const proto::Profile& profile_result = result.profiles(profile);
  return Html::FormatMarkup(
      "$0$1$2$3", {RenderPresets(profile_result, result), RenderRuleList(profile_result, profile),
                   RenderRuleTree(model, profile), RenderTallies(profile_result)});
}

}  // namespace espalier
