#include "trainer/learn/tree/pruning.h"

#include <algorithm>
#include <cmath>

#include "base/vectors.h"

namespace espalier {
namespace {

// Up to this leaf limit, pruning uses exact dynamic programming, whose time grows with the limit.
// Above it, the leaf penalty is raised until the tree fits, which is optimal for the resulting leaf
// count.
constexpr int kMaxExactLeaves = 256;

struct Pruning {
  std::vector<bool> is_leaf;  // Indexed by node.
  int leaf_count = 0;
};

// Returns the pruning that minimizes the sum over its leaves of `losses[node]` + `penalty`.
Pruning PruneAtPenalty(const Tree& tree, const std::vector<double>& losses, double penalty) {
  std::vector<double> best(tree.size());
  std::vector<int> leaf_counts(tree.size(), 1);
  std::vector<bool> is_leaf(tree.size(), true);
  for (size_t i = tree.size(); i-- > 0;) {
    const TreeNode& node = tree[i];
    best[i] = losses[i] + penalty;
    if (node.is_leaf() || best[node.no] + best[node.yes] >= best[i]) continue;
    best[i] = best[node.no] + best[node.yes];
    leaf_counts[i] = leaf_counts[node.no] + leaf_counts[node.yes];
    is_leaf[i] = false;
  }
  return {std::move(is_leaf), leaf_counts[0]};
}

// Returns whether each node is a leaf at the lowest penalty that gives at most `max_leaves` leaves,
// which is found by geometric bisection, starting from `penalty`.
std::vector<bool> FindLeavesByBisection(const Tree& tree, const std::vector<double>& losses,
                                        int max_leaves, double penalty) {
  constexpr int kBisectionSteps = 16;
  const auto is_too_large = [&](double trial_penalty) {
    return PruneAtPenalty(tree, losses, trial_penalty).leaf_count > max_leaves;
  };
  double lower_bound = penalty;
  for (; is_too_large(penalty); penalty *= 16) lower_bound = penalty;
  for (int i = 0; i < kBisectionSteps; ++i) {
    const double middle = std::sqrt(lower_bound) * std::sqrt(penalty);
    (is_too_large(middle) ? lower_bound : penalty) = middle;
  }
  return PruneAtPenalty(tree, losses, penalty).is_leaf;
}

// The minimum loss of a subtree with a fixed leaf count.
struct LeafAllocation {
  double loss = INFINITY;
  int no_leaf_count = 0;  // Leaves under the `no` child; 0 if the subtree is a single leaf.
};

// Returns whether each node is a leaf in the optimal pruning with at most `max_leaves` leaves. This
// is a bottom-up knapsack over the leaf counts of the two children. Nodes marked in `is_pruned` are
// never split.
std::vector<bool> FindOptimalLeaves(const Tree& tree, const std::vector<double>& losses,
                                    const std::vector<bool>& is_pruned, int max_leaves,
                                    double penalty) {
  // Indexed by node, then by leaf count - 1.
  std::vector<std::vector<LeafAllocation>> best(tree.size());
  for (size_t i = tree.size(); i-- > 0;) {
    best[i] = {{losses[i] + penalty}};
    if (is_pruned[i]) continue;
    const std::vector<LeafAllocation>& no = best[tree[i].no];
    const std::vector<LeafAllocation>& yes = best[tree[i].yes];
    best[i].resize(std::min<size_t>(max_leaves, no.size() + yes.size()));
    for (size_t a = 0; a < no.size(); ++a) {
      for (size_t b = 0; b < yes.size() && a + b + 1 < best[i].size(); ++b) {
        LeafAllocation& allocation = best[i][a + b + 1];
        const double loss = no[a].loss + yes[b].loss;
        if (loss < allocation.loss) allocation = {loss, static_cast<int>(a) + 1};
      }
    }
  }
  std::vector<int> leaf_counts(tree.size(), 1);
  leaf_counts[0] += static_cast<int>(std::ranges::min_element(best[0], {}, &LeafAllocation::loss) -
                                     best[0].begin());
  std::vector<bool> is_leaf(tree.size());
  for (size_t i = 0; i < tree.size(); ++i) {
    is_leaf[i] = leaf_counts[i] == 1;
    if (is_leaf[i]) continue;
    leaf_counts[tree[i].no] = best[i][leaf_counts[i] - 1].no_leaf_count;
    leaf_counts[tree[i].yes] = leaf_counts[i] - leaf_counts[tree[i].no];
  }
  return is_leaf;
}

}  // namespace

Tree PruneTree(const Tree& tree, const std::vector<double>& losses, int max_leaves,
               double leaf_penalty) {
  // A minimum penalty prevents rounding errors from counting as gains.
  const double scale = std::max(std::abs(std::ranges::min(losses)), std::ranges::max(losses));
  const double penalty = std::max({leaf_penalty, scale * 1e-13, 1e-300});
  auto [is_leaf, leaf_count] = PruneAtPenalty(tree, losses, penalty);
  if (leaf_count > max_leaves) {
    is_leaf = max_leaves <= kMaxExactLeaves
                  ? FindOptimalLeaves(tree, losses, is_leaf, max_leaves, penalty)
                  : FindLeavesByBisection(tree, losses, max_leaves, penalty);
  }
  return TruncateTree(tree, [&](int node, int) -> bool { return is_leaf[node]; });
}

std::vector<double> ComputeVerdictLosses(const Tree& tree, const Cutoff& cutoff) {
  return MapElements(tree, [&](const TreeNode& node) {
    return node.row_count * cutoff.ComputeExpectedCost(node.value);
  });
}

std::vector<double> ComputeSquaredLosses(const Tree& tree) {
  double max_deviation = 1e-300;
  for (const TreeNode& node : tree)
    max_deviation = std::max(max_deviation, std::abs(node.value - tree[0].value));
  return MapElements(tree, [&](const TreeNode& node) {
    return -node.row_count * std::pow((node.value - tree[0].value) / max_deviation, 2);
  });
}

}  // namespace espalier
