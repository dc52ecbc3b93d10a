// Tests tree growing and pruning against exhaustive search.

#include "trainer/learn/tree/grower.h"

#include <cmath>

#include "base/parallel.h"
#include "doctest/doctest.h"
#include "hwy/targets.h"
#include "tests/support/property.h"
#include "trainer/learn/tree/pruning.h"

namespace espalier {
namespace {

Matrix MakeRandomMatrix(Random& random, int row_count, int flag_count, int binned_count) {
  std::vector<Bits> columns(flag_count, Bits(CountWords(row_count)));
  for (Bits& column : columns) {
    const double density = random.DrawUniform();
    for (int row = 0; row < row_count; ++row) {
      column[row / 64] |= uint64_t{random.DrawUniform() < density} << row % 64;
    }
  }
  std::vector<BinnedColumn> bins(binned_count);
  for (BinnedColumn& column : bins) {
    column.is_ordered = random.DrawIndex(2) == 0;
    column.bin_count = 2 + random.DrawIndex(column.is_ordered ? 255 : 6);
    for (int row = 0; row < row_count; ++row)
      column.bins.push_back(random.DrawIndex(column.bin_count));
  }
  return {row_count, std::move(columns), std::move(bins)};
}

std::vector<double> MakeRandomTargets(Random& random, const Matrix& x, int level_count) {
  std::vector<double> targets(x.row_count());
  for (double& target : targets) target = random.DrawIndex(level_count);
  return targets;
}

double ComputeImpurity(const std::vector<double>& values, Criterion criterion) {
  double mean = 0;
  for (const double value : values) mean += value / static_cast<double>(values.size());
  double impurity = 0;
  for (const double value : values) {
    impurity += criterion == Criterion::kEntropy ? -std::log(value == 1 ? mean : 1 - mean)
                                                 : (value - mean) * (value - mean);
  }
  return impurity;
}

struct SplitOracle {
  // Returns the summed impurity of the two sides of `split`, or infinity if a side is empty.
  double ComputeSplitImpurity(const Split& split, const std::vector<int>& rows) const {
    std::array<std::vector<double>, 2> sides;
    for (const int row : rows) sides[split.MatchesRow(x, row) ? 1 : 0].push_back(targets[row]);
    if (sides[0].empty() || sides[1].empty()) return INFINITY;
    return ComputeImpurity(sides[0], options.criterion) +
           ComputeImpurity(sides[1], options.criterion);
  }

  // Returns the minimum impurity over all thresholds and bin sets of all features.
  double FindMinImpurity(const std::vector<int>& rows) const {
    double min_impurity = INFINITY;
    for (int feature = 0; feature < x.feature_count(); ++feature) {
      const int split_count =
          x.is_ordered(feature) ? x.bin_count(feature) : 1 << x.bin_count(feature);
      for (int split_index = 0; split_index < split_count; ++split_index) {
        min_impurity = std::min(
            min_impurity, ComputeSplitImpurity({feature, split_index, BinSet(split_index)}, rows));
      }
    }
    return min_impurity;
  }

  bool IsOptimalSubtree(const Tree& tree, int index, int depth,
                        const std::vector<int>& rows) const {
    const TreeNode& node = tree[index];
    const double min_impurity = FindMinImpurity(rows);
    const bool should_split =
        depth < options.max_depth && std::ssize(rows) >= options.min_split &&
        std::isfinite(min_impurity) &&
        std::ranges::any_of(rows, [&](int row) { return targets[row] != targets[rows[0]]; });
    if (node.row_count != std::ssize(rows) || node.is_leaf() == should_split) return false;
    if (node.is_leaf()) return true;
    std::array<std::vector<int>, 2> sides;
    for (const int row : rows) sides[node.split.MatchesRow(x, row) ? 1 : 0].push_back(row);
    return ComputeSplitImpurity(node.split, rows) <= min_impurity * (1 + 1e-9) + 1e-9 &&
           IsOptimalSubtree(tree, node.no, depth + 1, sides[0]) &&
           IsOptimalSubtree(tree, node.yes, depth + 1, sides[1]);
  }

  Matrix x;
  std::vector<double> targets;
  GrowOptions options;
};

TEST_CASE("each split is optimal by exhaustive search, on every instruction set") {
  const std::vector<int64_t> instruction_sets = hwy::SupportedAndGeneratedTargets();
  CheckProperty(60, [&](Random& random, int size) {
    const Matrix x =
        MakeRandomMatrix(random, 1 + 7 * size, random.DrawIndex((size % 4 == 0 ? 12 : 3) * size),
                         random.DrawIndex(4));
    const bool has_binary_targets = random.DrawIndex(2) == 0;
    const SplitOracle oracle = {
        x,
        MakeRandomTargets(random, x, has_binary_targets ? 2 : 65536),
        {has_binary_targets && random.DrawIndex(2) == 0 ? Criterion::kEntropy
                                                        : Criterion::kSquaredError,
         1 + random.DrawIndex(6), 2 + random.DrawIndex(9)}};
    const std::vector<int> rows = random.DrawSubset(MakeIndexRange(x.row_count()), 1 + 6 * size);
    const Tree tree = GrowTree(x, rows, oracle.targets, oracle.options);
    bool is_identical = true;
    for (const int64_t instruction_set : instruction_sets) {
      hwy::SetSupportedTargetsForTest(instruction_set);
      is_identical &= GrowTree(x, rows, oracle.targets, oracle.options) == tree;
    }
    hwy::SetSupportedTargetsForTest(0);
    return is_identical && oracle.IsOptimalSubtree(tree, 0, 0, rows);
  });
}

TEST_CASE("the tree is independent of the thread count") {
  Random random(5);
  const Matrix x = MakeRandomMatrix(random, 20'000, 900, 5);
  const std::vector<double> targets = MakeRandomTargets(random, x, 1000);
  const GrowOptions options = {.max_depth = 8, .split_fraction = 0.5, .seed = 9};
  SetThreadCount(1);
  const Tree single_threaded = GrowTree(x, MakeIndexRange(x.row_count()), targets, options);
  SetThreadCount(0);
  CHECK(CountLeaves(single_threaded) > 20);
  CHECK(GrowTree(x, MakeIndexRange(x.row_count()), targets, options) == single_threaded);
}

TEST_CASE("a tie selects the first feature, and a split with zero gain is still made") {
  const Matrix x(4, {{0b0000}, {0b0011}, {0b0101}, {0b0011}}, {});
  const Tree tree = GrowTree(x, MakeIndexRange(4), std::array{0.0, 1.0, 1.0, 0.0}, {});
  CHECK(tree[0].split.feature == 1);
  CHECK(CountLeaves(tree) == 4);
}

TEST_CASE("requantization separates close targets in the presence of a huge target") {
  const Matrix x(4, {{0b1000}, {0b0001}, {0b0100}}, {});
  const Tree tree = GrowTree(x, MakeIndexRange(4), std::array{1e-9, 1e-9, 3e-9, 1e200}, {});
  CHECK(tree[tree[0].no].split.feature == 2);
  CHECK(CountLeaves(tree) == 3);
}

double ComputeTotalLoss(const Tree& tree) {
  double total = 0;
  for (size_t i = 0; i < tree.size(); ++i)
    total += tree[i].is_leaf() ? -tree[i].row_count * std::pow(tree[i].value, 2) : 0;
  return total;
}

TEST_CASE("pruning has the minimum loss of all truncations within the leaf limit") {
  CheckProperty(40, [](Random& random, int size) {
    const Matrix x = MakeRandomMatrix(random, 10 + size, 12, 0);
    const Tree tree = GrowTree(x, MakeIndexRange(x.row_count()), MakeRandomTargets(random, x, 100),
                               {.max_depth = 3});
    const int max_leaves = 1 + random.DrawIndex(7);
    double min_loss = INFINITY;
    for (int leaf_mask = 0; leaf_mask < 1 << tree.size(); ++leaf_mask) {
      const Tree truncated =
          TruncateTree(tree, [&](int node, int) { return (leaf_mask >> node & 1) != 0; });
      if (CountLeaves(truncated) <= max_leaves)
        min_loss = std::min(min_loss, ComputeTotalLoss(truncated));
    }
    const Tree pruned = PruneTree(tree, ComputeSquaredLosses(tree), max_leaves);
    return CountLeaves(pruned) <= max_leaves && ComputeTotalLoss(pruned) <= min_loss + 1e-6;
  });
}

}  // namespace
}  // namespace espalier
