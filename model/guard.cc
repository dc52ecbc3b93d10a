#include "model/guard.h"

#include <set>
#include <utility>

#include "model/graph.h"

namespace espalier {

Guard MakePathGuard(const std::vector<PathStep>& steps) {
  const int unknown_leaf = static_cast<int>(steps.size());
  const int accept_leaf = unknown_leaf + 1;
  Guard guard;
  for (const auto& [test, yes] : steps) {
    const int next = static_cast<int>(guard.graph.size()) + 1;
    guard.graph.push_back({*test, yes ? accept_leaf : next, yes ? next : accept_leaf});
  }
  guard.graph.push_back({.verdict = Verdict::kUnknown});
  guard.graph.push_back({.verdict = Verdict::kAccept});
  return guard;
}

std::optional<std::vector<PathStep>> FindSinglePath(const Guard& guard) {
  const auto is_accept_leaf = [&](int node) {
    return guard.graph[node].is_leaf() && guard.graph[node].verdict == Verdict::kAccept;
  };
  std::vector<PathStep> steps;
  const Node* node = guard.graph.data();
  for (; !node->is_leaf(); node = &guard.graph[steps.back().outcome ? node->yes : node->no]) {
    if (is_accept_leaf(node->no) == is_accept_leaf(node->yes)) return std::nullopt;
    steps.push_back({&node->test, is_accept_leaf(node->no)});
  }
  return steps;
}

std::vector<const Guard*> ListAllGuards(const Model& model) {
  std::vector<const Guard*> guards;
  guards.reserve(model.guards.size());
  for (const Guard& guard : model.guards) guards.push_back(&guard);
  for (const Profile& profile : model.profiles) {
    for (const Guard& guard : profile.guards) guards.push_back(&guard);
  }
  return guards;
}

std::vector<Gap> FindSplitGaps(const Model& model, const std::vector<const Graph*>& graphs) {
  std::set<std::pair<int, int64_t>> thresholds;
  ForEachOptionTest(model, graphs, [&](const Test& test) {
    if (test.kind == TestKind::kAbove) thresholds.emplace(test.operand, test.limit);
  });
  std::vector<Gap> gaps = model.gaps;
  std::erase_if(gaps, [&](const Gap& gap) {
    return thresholds.lower_bound({gap.option, gap.low}) ==
           thresholds.lower_bound({gap.option, gap.high});
  });
  return gaps;
}

}  // namespace espalier
