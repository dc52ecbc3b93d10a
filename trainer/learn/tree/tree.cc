#include "trainer/learn/tree/tree.h"

#include <span>

namespace espalier {

void RouteRows(const Tree& tree, const Matrix& x, std::vector<int> rows,
               absl::FunctionRef<void(int, std::span<const int>)> visit_leaf) {
  std::vector<int> scratch(rows.size());
  const auto visit_node = [&](this const auto& self, int index, std::span<int> node_rows) -> void {
    if (node_rows.empty()) return;
    const TreeNode& node = tree[index];
    if (node.is_leaf()) {
      visit_leaf(index, node_rows);
      return;
    }
    const size_t no_count = PartitionRows(x, node.split, node_rows, scratch.data());
    self(node.no, node_rows.first(no_count));
    self(node.yes, node_rows.subspan(no_count));
  };
  visit_node(0, std::span(rows));
}

Tree TruncateTree(const Tree& tree, absl::FunctionRef<bool(int, int)> should_stop, int root) {
  Tree truncated;
  const auto copy_node = [&](this const auto& self, int index, int depth) -> int {
    const TreeNode& node = tree[index];
    const int new_index = static_cast<int>(truncated.size());
    truncated.push_back({.row_count = node.row_count, .value = node.value});
    if (node.is_leaf() || should_stop(index, depth)) return new_index;
    const int no = self(node.no, depth + 1);
    const int yes = self(node.yes, depth + 1);
    truncated[new_index] = {node.split, no, yes, node.row_count, node.value};
    return new_index;
  };
  copy_node(root, 0);
  return truncated;
}

void GraftSubtree(const Tree& subtree, int leaf, Tree& tree) {
  const int offset = static_cast<int>(tree.size()) - 1;
  for (size_t i = 0; i < subtree.size(); ++i) {
    TreeNode& node = i == 0 ? tree[leaf] : tree.emplace_back();
    node = subtree[i];
    if (node.is_leaf()) continue;
    node.no += offset;
    node.yes += offset;
  }
}

}  // namespace espalier
