#include "model/strip.h"

#include <algorithm>
#include <set>

#include "base/random.h"
#include "model/graph.h"
#include "model/guard.h"

namespace espalier {
namespace {

int FindSortedIndex(const std::vector<int>& sorted, int value) {
  return static_cast<int>(std::ranges::lower_bound(sorted, value) - sorted.begin());
}

// Keeps only `options` and the tallies that are used, and updates all indices in `model`.
void RenumberOptions(const std::vector<int>& options, Model& model) {
  std::set<int> tested;
  for (const Graph* graph : ListAllGraphs(model)) tested.insert_range(ListTestedTallies(*graph));
  for (const IntegerEstimate& estimate : model.estimates) tested.insert(estimate.tally);
  const std::vector<int> tallies(tested.begin(), tested.end());
  for (IntegerEstimate& estimate : model.estimates)
    estimate.tally = FindSortedIndex(tallies, estimate.tally);
  const auto renumber_graph = [&](Graph& graph) {
    for (Node& node : graph) {
      if (!node.is_leaf())
        node.test.operand = FindSortedIndex(
            node.test.kind == TestKind::kTallyAbove ? tallies : options, node.test.operand);
    }
  };
  for (Guard& guard : model.guards) renumber_graph(guard.graph);
  for (Profile& profile : model.profiles) {
    renumber_graph(profile.graph);
    for (Guard& guard : profile.guards) renumber_graph(guard.graph);
  }
  for (size_t i = 0; i < tallies.size(); ++i) {
    model.tallies[i] = Tally{.terms = model.tallies[tallies[i]].terms};
    for (Term& term : model.tallies[i].terms)
      ForEachTest(term, [&](Test& test) { test.operand = FindSortedIndex(options, test.operand); });
  }
  model.tallies.resize(tallies.size());
  std::erase_if(model.substitutions, [&](const Substitution& substitution) {
    return !std::ranges::binary_search(options, substitution.level.option);
  });
  for (auto& [all_of, level] : model.substitutions) {
    level.option = FindSortedIndex(options, level.option);
    for (KeyInterval& interval : all_of)
      interval.option = FindSortedIndex(options, interval.option);
  }
  for (size_t i = 0; i < options.size(); ++i) {
    model.options[i] = model.options[options[i]];
    int& parent = model.options[i].parent;
    parent = std::ranges::binary_search(options, parent) ? FindSortedIndex(options, parent) : -1;
  }
  model.options.resize(options.size());
}

std::vector<Guard> StripGuardTexts(std::vector<Guard> guards) {
  for (Guard& guard : guards) guard.text.clear();
  return guards;
}

}  // namespace

Model StripGuards(Model model) {
  model.guards.clear();
  model.gaps.clear();
  for (Profile& profile : model.profiles) profile.guards.clear();
  return model;
}

Model StripModel(const Model& model, bool rules_only) {
  Model stripped = {.options = model.options,
                    .tallies = model.tallies,
                    .waived = model.waived,
                    .guards = StripGuardTexts(model.guards),
                    .gaps = model.gaps,
                    .source = model.source,
                    .estimates = model.estimates,
                    .stamp = model.stamp,
                    .substitutions = model.substitutions};
  for (const Profile& profile : model.profiles)
    stripped.profiles.push_back({.name = profile.name,
                                 .graph = StripEvidence(profile.graph),
                                 .guards = StripGuardTexts(profile.guards)});
  stripped.gaps = FindSplitGaps(stripped, ListRuleGraphs(stripped));
  std::vector<int> options = MakeIndexRange(model.options.size());
  if (rules_only) {
    stripped = StripGuards(std::move(stripped));
    options = AddConditionOptions(stripped, ListTestedOptions(stripped));
  }
  if (options.size() < model.options.size()) {
    // The stripped model cannot distinguish a removed option from an unmeasured one, nor a complete
    // file from a fragment.
    stripped.waived = {"*"};
    if (stripped.source == Source::kFilesWithoutBanner) stripped.source = Source::kFilesWithBanner;
  }
  RenumberOptions(options, stripped);
  return stripped;
}

}  // namespace espalier
