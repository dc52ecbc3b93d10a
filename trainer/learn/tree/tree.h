// A binary decision tree over the features of a Matrix, and the routing of rows to its leaves.

#ifndef ESPALIER_TRAINER_LEARN_TREE_TREE_H_
#define ESPALIER_TRAINER_LEARN_TREE_TREE_H_

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "trainer/learn/tree/encoding.h"
#include "trainer/learn/tree/kernels.h"
#include "trainer/learn/tree/matrix.h"

namespace espalier {

struct Split {
  bool MatchesRow(const Matrix& x, int row) const {
    const int bin = x.bin(row, feature);
    return x.is_ordered(feature) ? bin > threshold : bins[bin];
  }
  bool operator==(const Split&) const = default;

  int feature = 0;
  int threshold = 0;  // For an ordered feature: rows with a greater bin match.
  BinSet bins = {};   // For an unordered feature: rows with one of these bins match.
};

struct TreeNode {
  bool is_leaf() const { return yes == 0; }
  bool operator==(const TreeNode&) const = default;

  Split split = {};
  int no = 0;
  int yes = 0;
  int row_count = 0;
  double value = 0;  // GrowTree sets it to the mean target.
};

// Node 0 is the root, and children come after their parents.
using Tree = std::vector<TreeNode>;

inline int GetRow(int row) { return row; }
inline int GetRow(QuantizedSample sample) { return static_cast<int>(sample.row); }

// Stably partitions `items` so that those that do not match `split` come first, and returns their
// count. `scratch` must have capacity for all of `items`.
template <typename Item>
size_t PartitionRows(const Matrix& x, const Split& split, std::span<Item> items, Item* scratch) {
  const auto partition_items = [&](auto passes) {
    size_t no_count = 0;
    for (size_t i = 0; i < items.size(); ++i) {
      // Writing to both arrays is faster than an unpredictable branch.
      const Item item = items[i];
      scratch[i - no_count] = item;
      items[no_count] = item;
      no_count += passes(GetRow(item)) ? 0 : 1;
    }
    std::copy(scratch, scratch + (items.size() - no_count), items.begin() + no_count);
    return no_count;
  };
  if (split.feature < x.flag_count()) {
    return partition_items(
        [bits = x.flag_column(split.feature).data()](int row) { return TestBit(bits, row); });
  }
  const uint8_t* bins = x.binned_column(split.feature).bins.data();
  if (x.is_ordered(split.feature)) {
    return partition_items(
        [bins, threshold = split.threshold](int row) { return bins[row] > threshold; });
  }
  return partition_items([bins, set = split.bins](int row) -> bool { return set[bins[row]]; });
}

// Calls `visit_leaf(leaf, leaf_rows)` for each leaf that at least one of `rows` reaches, in
// depth-first order with `no` before `yes`.
void RouteRows(const Tree& tree, const Matrix& x, std::vector<int> rows,
               absl::FunctionRef<void(int, std::span<const int>)> visit_leaf);

// Returns, for each node, the sum of `values[row]` over the `rows` that reach it.
template <typename Value>
std::vector<double> ComputeNodeSums(const Tree& tree, const Matrix& x, const std::vector<int>& rows,
                                    const Value& values) {
  std::vector<double> sums(tree.size());
  RouteRows(tree, x, rows, [&](int leaf, std::span<const int> node_rows) {
    double sum = 0;
    for (const int row : node_rows) sum += values[row];
    sums[leaf] = sum;
  });
  for (size_t i = tree.size(); i-- > 0;) {
    if (!tree[i].is_leaf()) sums[i] = sums[tree[i].no] + sums[tree[i].yes];
  }
  return sums;
}

// Returns a copy of the subtree at `root` in which each node with `should_stop(node, depth)` is a
// leaf.
Tree TruncateTree(const Tree& tree, absl::FunctionRef<bool(int, int)> should_stop, int root = 0);

inline Tree CopySubtree(const Tree& tree, int root) {
  return TruncateTree(tree, [](int, int) { return false; }, root);
}

// Replaces the node `leaf` of `tree` with `subtree`.
void GraftSubtree(const Tree& subtree, int leaf, Tree& tree);

inline int CountLeaves(const Tree& tree) { return static_cast<int>(tree.size() + 1) / 2; }

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_TREE_TREE_H_
