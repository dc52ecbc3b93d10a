#include "model/graph.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "model/guard.h"

namespace espalier {
namespace {

// Merges equal subgraphs by hash consing in post-order, then reverses the nodes to put the root
// first.
class GraphMerger {
 public:
  explicit GraphMerger(const Graph& graph) : graph_(graph), merged_index_(graph.size(), -1) {}

  Graph MergeGraph() && {
    MergeNode(0);
    const int last = static_cast<int>(merged_.size()) - 1;
    std::ranges::reverse(merged_);
    for (Node& node : merged_) {
      const bool is_leaf = node.no == node.yes;
      node.no = is_leaf ? 0 : last - node.no;
      node.yes = is_leaf ? 0 : last - node.yes;
    }
    return std::move(merged_);
  }

 private:
  int MergeNode(int index) {
    if (merged_index_[index] >= 0) return merged_index_[index];
    const Node& node = graph_[index];
    Node copy = {
        .verdict = node.verdict, .probability = node.probability, .row_count = node.row_count};
    if (!node.is_leaf()) {
      const int yes = MergeNode(node.yes);
      const int no = MergeNode(node.no);
      if (no == yes) return merged_index_[index] = no;
      copy = {.test = node.test, .no = no, .yes = yes};
    }
    const auto [entry, is_new] = node_indices_.try_emplace(
        {copy.no, copy.yes, copy.verdict, copy.row_count, copy.probability, copy.test},
        merged_.size());
    if (is_new) merged_.push_back(std::move(copy));
    return merged_index_[index] = entry->second;
  }

  const Graph& graph_;
  std::vector<int> merged_index_;
  std::map<std::tuple<int, int, Verdict, int, double, Test>, int> node_indices_;
  Graph merged_;
};

void AppendVerdicts(const Graph& graph, int node, std::vector<Verdict>& verdicts) {
  if (graph[node].is_leaf()) {
    verdicts.push_back(graph[node].verdict);
    return;
  }
  AppendVerdicts(graph, graph[node].no, verdicts);
  AppendVerdicts(graph, graph[node].yes, verdicts);
}

}  // namespace

Graph MergeSubgraphs(const Graph& graph) { return GraphMerger(graph).MergeGraph(); }

Graph StripEvidence(Graph graph) {
  for (Node& node : graph) {
    node.probability = 0;
    node.row_count = 0;
  }
  return MergeSubgraphs(graph);
}

std::vector<int64_t> CountRules(const Graph& graph) {
  std::vector<int64_t> rules(graph.size(), 1);
  for (size_t i = graph.size(); i-- > 0;) {
    if (graph[i].is_leaf()) continue;
    rules[i] = std::min<int64_t>(rules[graph[i].no] + rules[graph[i].yes], INT32_MAX);
  }
  return rules;
}

std::vector<Verdict> ListRuleVerdicts(const Graph& graph) {
  std::vector<Verdict> verdicts;
  AppendVerdicts(graph, 0, verdicts);
  return verdicts;
}

std::vector<int> CountParents(const Graph& graph) {
  std::vector<int> parents(graph.size());
  for (const Node& node : graph) {
    if (node.is_leaf()) continue;
    ++parents[node.no];
    ++parents[node.yes];
  }
  return parents;
}

int ComputeDepth(const Graph& graph) {
  std::vector<int> depths(graph.size());
  for (size_t i = graph.size(); i-- > 0;) {
    if (graph[i].is_leaf()) continue;
    depths[i] = 1 + std::max(depths[graph[i].no], depths[graph[i].yes]);
  }
  return graph.empty() ? 0 : depths[0];
}

std::vector<int> ListTestedTallies(const Graph& graph) {
  std::set<int> tallies;
  for (const Node& node : graph) {
    if (!node.is_leaf() && node.test.kind == TestKind::kTallyAbove) {
      tallies.insert(node.test.operand);
    }
  }
  return {tallies.begin(), tallies.end()};
}

std::vector<const Graph*> ListRuleGraphs(const Model& model) {
  return model.profiles |
         std::views::transform([](const Profile& profile) { return &profile.graph; }) |
         std::ranges::to<std::vector>();
}

std::vector<const Graph*> ListAllGraphs(const Model& model) {
  std::vector<const Graph*> graphs = ListRuleGraphs(model);
  for (const Guard* guard : ListAllGuards(model)) graphs.push_back(&guard->graph);
  return graphs;
}

void ForEachOptionTest(const Model& model, const std::vector<const Graph*>& graphs,
                       absl::FunctionRef<void(const Test&)> visit) {
  for (const Graph* graph : graphs) {
    for (const Node& node : *graph) {
      if (!node.is_leaf() && node.test.kind != TestKind::kTallyAbove) visit(node.test);
    }
    for (const int tally : ListTestedTallies(*graph)) {
      for (const Term& term : model.tallies[tally].terms) ForEachTest(term, visit);
    }
  }
  for (const IntegerEstimate& estimate : model.estimates) {
    for (const Term& term : model.tallies[estimate.tally].terms) ForEachTest(term, visit);
  }
}

std::vector<int> ListTestedOptions(const Model& model, const std::vector<const Graph*>& graphs) {
  std::set<int> options;
  ForEachOptionTest(model, graphs, [&](const Test& test) { options.insert(test.operand); });
  return {options.begin(), options.end()};
}

std::vector<int> AddConditionOptions(const Model& model, const std::vector<int>& options) {
  std::set<int> closure(options.begin(), options.end());
  for (const auto& [all_of, level] : model.substitutions | std::views::reverse) {
    if (!closure.contains(level.option)) continue;
    for (const KeyInterval& interval : all_of) closure.insert(interval.option);
  }
  return {closure.begin(), closure.end()};
}

}  // namespace espalier
