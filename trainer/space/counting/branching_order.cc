// Builds the primal graph of the clauses, and computes a tree decomposition of it by minimum-degree
// elimination. The tree is then split recursively at its centroid. A variable's rank is the
// recursion depth at which it first occurs in a centroid's bag. Each bag is a separator, so
// assigning its variables disconnects the formula.

#include "trainer/space/counting/branching_order.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "base/vectors.h"

namespace espalier {
namespace {

// A clause normally becomes a clique of its variables, which models its connectivity best. Beyond
// these limits that is too expensive, and it becomes one vertex adjacent to its variables.
constexpr size_t kMaxCliqueSize = 300;
constexpr size_t kMaxEdges = 20'000'000;
// Eliminating a vertex of higher degree adds no fill edges: the remaining graph is nearly a clique.
constexpr size_t kMaxBagSize = 600;

using AdjacencyLists = std::vector<std::vector<int>>;

AdjacencyLists BuildPrimalGraph(const std::vector<Literals>& clauses, int variable_count) {
  AdjacencyLists graph(variable_count + 1);
  size_t edge_count = 0;
  for (const Literals& clause : clauses) {
    if (clause.size() > (edge_count < kMaxEdges ? kMaxCliqueSize : 3)) {
      graph.emplace_back();
      for (const int literal : clause) {
        graph.back().push_back(std::abs(literal));
        graph[std::abs(literal)].push_back(static_cast<int>(graph.size()) - 1);
      }
      continue;
    }
    edge_count += clause.size() * clause.size();
    for (const int a : clause) {
      for (const int b : clause) {
        if (std::abs(a) != std::abs(b)) graph[std::abs(a)].push_back(std::abs(b));
      }
    }
  }
  std::ranges::for_each(graph, SortAndDeduplicate<int>);
  return graph;
}

// Repeatedly removes the vertex of minimum degree and connects its neighbors. Returns the step at
// which each vertex was removed, and leaves in `graph` its neighbors at that step (its bag).
std::vector<int> EliminateVertices(AdjacencyLists& graph) {
  std::set<std::pair<size_t, int>> queue;
  for (size_t vertex = 0; vertex < graph.size(); ++vertex)
    queue.emplace(graph[vertex].size(), vertex);
  std::vector<int> elimination_steps(graph.size(), -1);
  std::vector<int> merged;
  for (int step = 0; !queue.empty(); ++step) {
    const int vertex = queue.extract(queue.begin()).value().second;
    elimination_steps[vertex] = step;
    std::vector<int>& bag = graph[vertex];
    std::erase_if(bag, [&](int neighbor) { return elimination_steps[neighbor] >= 0; });
    for (size_t i = 0; i < bag.size() && bag.size() > 1 && bag.size() <= kMaxBagSize; ++i) {
      const int neighbor = bag[i];
      queue.erase({graph[neighbor].size(), neighbor});
      merged.clear();
      std::ranges::set_union(graph[neighbor], bag, std::back_inserter(merged));
      std::erase_if(
          merged, [&](int member) { return member == neighbor || elimination_steps[member] >= 0; });
      graph[neighbor].swap(merged);
      queue.emplace(graph[neighbor].size(), neighbor);
    }
  }
  return elimination_steps;
}

class Dissector {
 public:
  explicit Dissector(AdjacencyLists graph)
      : bags_(std::move(graph)),
        tree_(bags_.size()),
        ranks_(bags_.size(), -1),
        is_removed_(bags_.size()),
        parents_(bags_.size()),
        subtree_sizes_(bags_.size()) {
    const std::vector<int> elimination_steps = EliminateVertices(bags_);
    for (int vertex = 0; vertex < std::ssize(bags_); ++vertex) {
      if (bags_[vertex].empty()) continue;
      const int parent = std::ranges::min(
          bags_[vertex], {}, [&](int neighbor) { return elimination_steps[neighbor]; });
      tree_[vertex].push_back(parent);
      tree_[parent].push_back(vertex);
    }
  }

  std::vector<int> ComputeRanks() && {
    for (int vertex = 0; vertex < std::ssize(bags_); ++vertex) {
      if (!is_removed_[vertex]) DissectSubtree(vertex);
    }
    return std::move(ranks_);
  }

 private:
  // Returns the vertex whose removal splits the remaining subtree containing `start` most evenly.
  int FindCentroid(int start) {
    std::vector<int> order = {start};
    parents_[start] = start;
    for (size_t i = 0; i < order.size(); ++i) {
      subtree_sizes_[order[i]] = 1;
      for (const int next : tree_[order[i]]) {
        if (is_removed_[next] || next == parents_[order[i]]) continue;
        parents_[next] = order[i];
        order.push_back(next);
      }
    }
    size_t i = order.size() - 1;
    for (; 2 * subtree_sizes_[order[i]] <= order.size(); --i)
      subtree_sizes_[parents_[order[i]]] += subtree_sizes_[order[i]];
    return order[i];
  }

  void DissectSubtree(int start, int rank = 0) {
    const int centroid = FindCentroid(start);
    is_removed_[centroid] = true;
    bags_[centroid].push_back(centroid);
    for (const int vertex : bags_[centroid]) {
      if (ranks_[vertex] < 0) ranks_[vertex] = rank;
    }
    for (const int next : tree_[centroid]) {
      if (!is_removed_[next]) DissectSubtree(next, rank + 1);
    }
  }

  AdjacencyLists bags_;
  AdjacencyLists tree_;
  std::vector<int> ranks_;
  std::vector<bool> is_removed_;
  std::vector<int> parents_;
  std::vector<size_t> subtree_sizes_;
};

}  // namespace

std::vector<int> RankVariables(const std::vector<Literals>& clauses, int variable_count) {
  return Dissector(BuildPrimalGraph(clauses, variable_count)).ComputeRanks();
}

}  // namespace espalier
