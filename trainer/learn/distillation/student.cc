#include "trainer/learn/distillation/student.h"

#include <algorithm>
#include <span>

#include "base/random.h"
#include "base/vectors.h"
#include "trainer/learn/tree/pruning.h"

namespace espalier {
namespace {

// Targets saturate at this distance between the reweighted probability and 0.5.
constexpr double kUncertaintyWidth = 0.25;

// The local search takes time per leaf, and gains little for trees with more leaves than this.
constexpr int kMaxSearchLeaves = 256;
// Each pass can move one leaf from one side of a split to the other.
constexpr int kSearchPasses = 3;
constexpr int kTrialsPerNode = 16;  // Per pass.
// The size of the row sample that the local search uses.
constexpr size_t kMaxSearchRows = 10'000;

class StudentGrower {
 public:
  explicit StudentGrower(const SoftLabels& labels)
      : labels_(labels), targets_(labels.x.row_count()) {
    // The target is constant where the verdict is certain, so that growth stops there.
    const auto compute_target = [](double probability, double cutoff) {
      return std::clamp((ReweightProbability(probability, cutoff) - 0.5) / kUncertaintyWidth, -1.0,
                        1.0);
    };
    for (const int row : labels.rows) {
      const double p = labels.probabilities[row];
      targets_[row] = compute_target(p, labels.cutoff.reject_below) +
                      compute_target(p, labels.cutoff.accept_from);
    }
  }

  Tree GrowGreedyTree(const std::vector<int>& rows, const GrowOptions& options,
                      int max_leaves) const {
    return RefitAndPruneTree(GrowTree(labels_.x, rows, targets_, options), rows, max_leaves);
  }

  // Recomputes the row counts and values of `tree` from `rows`, and prunes it to `max_leaves`.
  Tree RefitAndPruneTree(Tree tree, const std::vector<int>& rows, int max_leaves) const {
    struct UnitWeights {
      double operator[](int) const { return 1; }
    };
    const std::vector<double> sums = ComputeNodeSums(tree, labels_.x, rows, labels_.probabilities);
    const bool needs_recount = tree[0].row_count != std::ssize(rows);
    const std::vector<double> counts =
        needs_recount ? ComputeNodeSums(tree, labels_.x, rows, UnitWeights()) : sums;
    for (size_t i = 0; i < tree.size(); ++i) {
      if (needs_recount) tree[i].row_count = static_cast<int>(counts[i]);
      tree[i].value = sums[i] / std::max(tree[i].row_count, 1);
    }
    return PruneTree(tree, ComputeVerdictLosses(tree, labels_.cutoff), max_leaves,
                     labels_.leaf_penalty);
  }

  Tree RunLocalSearch(Tree tree, int max_leaves) const {
    const std::vector<int> rows =
        Random(labels_.limits.seed).DrawSubset(labels_.rows, kMaxSearchRows);
    tree = RefitAndPruneTree(std::move(tree), rows, max_leaves);
    for (int pass = 0; pass < kSearchPasses; ++pass) {
      GrowOptions options = labels_.limits;
      options.seed = DeriveSeed(options.seed, pass);
      tree = ImproveSubtree(tree, rows, options, max_leaves);
    }
    return RefitAndPruneTree(std::move(tree), labels_.rows, max_leaves);
  }

 private:
  double ComputeLoss(const Tree& tree) const {
    double loss = 0;
    for (const TreeNode& node : tree) {
      if (node.is_leaf())
        loss +=
            node.row_count * labels_.cutoff.ComputeExpectedCost(node.value) + labels_.leaf_penalty;
    }
    return loss;
  }

  // Returns a tree for `rows` with at most `max_leaves` leaves and a loss no greater than that of
  // `tree`. Selects the best of kTrialsPerNode randomized trees, then recurses into its two
  // children.
  Tree ImproveSubtree(Tree tree, const std::vector<int>& rows, GrowOptions options,
                      int max_leaves) const {
    if (max_leaves < 2 || options.max_depth < 1) return tree;
    std::vector<Tree> trials = MapInParallel(kTrialsPerNode, [&](int i) {
      Random random(DeriveSeed(options.seed, i));
      return GrowGreedyTree(
          rows,
          {.max_depth = std::min(options.max_depth, max_leaves - 1),
           .min_split =
               std::max(options.min_split, static_cast<int>(rows.size()) / (16 * max_leaves)),
           .split_fraction = i == 0 ? 1 : 0.05 + 0.5 * random.DrawUniform(),
           .sampling_depth = 1 + random.DrawIndex(2),
           .seed = random.DrawBits()},
          max_leaves);
    });
    for (Tree& trial : trials) {
      if (ComputeLoss(trial) < ComputeLoss(tree)) tree = std::move(trial);
    }
    if (tree.size() == 1) return tree;

    // Regrows each child, with one extra leaf at random. Pruning then restores the leaf limit.
    std::vector<int> partitioned_rows = rows;
    std::vector<int> scratch(rows.size());
    const auto middle = partitioned_rows.begin() +
                        static_cast<ptrdiff_t>(PartitionRows(
                            labels_.x, tree[0].split, std::span(partitioned_rows), scratch.data()));
    Tree joined = TruncateTree(tree, [](int, int depth) { return depth == 1; });
    --options.max_depth;
    for (const bool is_yes_side : {false, true}) {
      const Tree subtree = CopySubtree(tree, is_yes_side ? tree[0].yes : tree[0].no);
      options.seed = DeriveSeed(options.seed, trials.size());
      const int leaf_count = CountLeaves(subtree) + static_cast<int>(options.seed % 2);
      GraftSubtree(ImproveSubtree(subtree,
                                  {is_yes_side ? middle : partitioned_rows.begin(),
                                   is_yes_side ? partitioned_rows.end() : middle},
                                  options, std::min(leaf_count, max_leaves - 1)),
                   is_yes_side ? joined[0].yes : joined[0].no, joined);
    }
    joined = PruneTree(joined, ComputeVerdictLosses(joined, labels_.cutoff), max_leaves,
                       labels_.leaf_penalty);
    return ComputeLoss(joined) < ComputeLoss(tree) ? joined : tree;
  }

  const SoftLabels& labels_;
  std::vector<double> targets_;
};

}  // namespace

Tree GrowStudent(const SoftLabels& labels, int max_leaves) {
  const StudentGrower student(labels);
  Tree full_tree = student.GrowGreedyTree(labels.rows, labels.limits, INT32_MAX);
  if (CountLeaves(full_tree) <= max_leaves) return full_tree;
  Tree pruned = student.RefitAndPruneTree(full_tree, labels.rows, max_leaves);
  return max_leaves > kMaxSearchLeaves ? pruned
                                       : student.RunLocalSearch(std::move(pruned), max_leaves);
}

}  // namespace espalier
