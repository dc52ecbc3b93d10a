#include "trainer/learn/importance.h"

#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "base/random.h"
#include "base/vectors.h"
#include "trainer/learn/tree/grower.h"

namespace espalier {
namespace {

// The ranking only has to separate relevant from irrelevant options, so the forest is small.
constexpr int kForestSize = 30;  // Total over all folds.
constexpr int kMinTreesPerFold = 6;
constexpr size_t kMaxTrainingRows = 8192;
constexpr size_t kMaxOutOfBagRows = 4096;
constexpr GrowOptions kForestTreeOptions = {.max_depth = 12, .min_split = 5, .split_fraction = 0.6};

// Adds to `error_increases[option]` the change in the squared error of `row` when the option takes
// its value from row `donor`. Only an option tested on the path of `row` can change the prediction,
// and only from the first node at which `donor` takes the other branch.
void AddErrorIncreases(const Problem& problem, const Tree& tree, int row, int donor, double target,
                       std::vector<double>& error_increases) {
  const auto get_option = [&](int node) {
    return problem.data.features[tree[node].split.feature].operand;
  };
  const auto get_child = [&](int node, int input_row) {
    return tree[node].split.MatchesRow(problem.x(), input_row) ? tree[node].yes : tree[node].no;
  };
  // The first such node of each option.
  std::array<int, kForestTreeOptions.max_depth> divergence_nodes;
  size_t count = 0;
  int leaf = 0;
  while (!tree[leaf].is_leaf()) {
    const int node = std::exchange(leaf, get_child(leaf, row));
    if (get_child(node, donor) != leaf &&
        std::none_of(divergence_nodes.begin(), divergence_nodes.begin() + count,
                     [&](int divergence) { return get_option(divergence) == get_option(node); })) {
      divergence_nodes[count++] = node;
    }
  }
  for (size_t i = 0; i < count; ++i) {
    const int option = get_option(divergence_nodes[i]);
    int node = divergence_nodes[i];
    while (!tree[node].is_leaf()) node = get_child(node, get_option(node) == option ? donor : row);
    error_increases[option] +=
        std::pow(tree[node].value - target, 2) - std::pow(tree[leaf].value - target, 2);
  }
}

std::vector<double> ComputeTreeImportances(const Problem& problem, const std::vector<int>& rows,
                                           const std::vector<double>& targets, size_t option_count,
                                           uint64_t seed) {
  Random random(seed);
  GrowOptions options = kForestTreeOptions;
  options.seed = random.DrawBits();
  const std::vector<int> training_rows =
      random.DrawSubset(rows, std::min(kMaxTrainingRows, (2 * rows.size() + 2) / 3));
  const Tree tree = GrowTree(problem.x(), training_rows, targets, options);
  const std::vector<int> out_of_bag = ComputeDifference(rows, training_rows);
  std::vector<double> error_increases(option_count);
  for (const int row :
       random.DrawSubset(out_of_bag, std::min(kMaxOutOfBagRows, 256 + rows.size() / 16))) {
    AddErrorIncreases(problem, tree, row, rows[random.DrawIndex(rows.size())], targets[row],
                      error_increases);
  }
  return error_increases;
}

}  // namespace

Importances ComputeImportances(const Problem& problem, size_t option_count) {
  // Saturate the margins: far from the limit, their magnitude is irrelevant.
  const std::vector<double> targets =
      MapElements(problem.targets.margins, [](double margin) { return std::tanh(2 * margin); });
  const int forest_count = std::max(1, problem.folds.size());
  const int trees_per_forest = std::max(kMinTreesPerFold, kForestSize / forest_count);
  const Importances by_tree =
      MapInParallel(static_cast<size_t>(forest_count) * trees_per_forest, [&](int i) {
        return ComputeTreeImportances(problem, problem.folds.training_rows(i / trees_per_forest),
                                      targets, option_count, DeriveSeed(problem.seed, i));
      });
  Importances importances(problem.folds.size() + 1, std::vector<double>(option_count));
  for (size_t i = 0; i < by_tree.size(); ++i) {
    for (size_t option = 0; option < option_count; ++option) {
      if (problem.folds.size() > 0) importances[i / trees_per_forest][option] += by_tree[i][option];
      importances.back()[option] += by_tree[i][option];
    }
  }
  return importances;
}

std::vector<int> SelectTopFeatures(const std::vector<Feature>& features,
                                   const std::vector<double>& importances, int option_count) {
  std::vector<int> order = MakeIndexRange(features.size());
  std::ranges::stable_sort(order, std::greater(), [&](int feature) {
    return std::pair(importances[features[feature].operand], -features[feature].operand);
  });
  size_t selected_count = 0;
  for (int seen_options = 0; selected_count < order.size(); ++selected_count) {
    if (selected_count > 0 &&
        features[order[selected_count]].operand == features[order[selected_count - 1]].operand)
      continue;
    if (++seen_options > option_count) break;
  }
  order.resize(selected_count);
  std::ranges::sort(order);
  return order;
}

}  // namespace espalier
