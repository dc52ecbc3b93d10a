#include "trainer/learn/tree/strategies.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>

#include "base/parallel.h"
#include "base/vectors.h"
#include "trainer/learn/tree/grower.h"
#include "trainer/learn/tree/pruning.h"

namespace espalier {
namespace {

// The targets and the split criterion of a tree.
struct TreeObjective {
  Strategy strategy;
  const char* variant;
  Criterion criterion;
  std::vector<double> targets;
};

struct TreeLimits {
  bool StopsGrowth(const TreeNode& node, int depth) const {
    return node.is_leaf() || depth >= max_depth || node.row_count < min_split;
  }

  int max_depth;
  int min_split;
};

std::vector<TreeObjective> BuildObjectives(const Problem& problem, Strategy requested) {
  const Targets& targets = problem.targets;
  std::vector<TreeObjective> objectives;
  // Without folds there is no cross-validation, so only the first objective is used.
  const auto is_requested = [&](Strategy strategy) {
    return (requested == Strategy::kAuto || requested == strategy) &&
           (objectives.empty() || problem.folds.size() > 0);
  };
  for (const auto& [name, criterion] :
       {std::pair{"Gini", Criterion::kSquaredError}, {"entropy", Criterion::kEntropy}}) {
    if (is_requested(Strategy::kClassification)) {
      objectives.push_back({Strategy::kClassification, name, criterion, targets.labels});
    }
  }
  if (is_requested(Strategy::kRegression)) {
    objectives.push_back({Strategy::kRegression, "", Criterion::kSquaredError, targets.metric});
  }
  double mean = 0;
  double max = 0;
  for (const int row : problem.folds.rows) {
    mean += std::abs(targets.metric[row]) / static_cast<double>(problem.folds.rows.size());
    max = std::max(max, std::abs(targets.metric[row]));
  }
  for (const auto& [name, gap] : {std::pair{"gap of a quarter of the mean", mean / 4},
                                  {"gap of half the mean", mean / 2},
                                  {"gap of the mean", mean},
                                  {"gap of the maximum", max}}) {
    if (!is_requested(Strategy::kSpecialized)) break;
    std::vector<double> shifted = targets.metric;
    for (size_t row = 0; row < shifted.size(); ++row) {
      if (targets.labels[row] == 0) shifted[row] += targets.prefers_low ? gap : -gap;
    }
    objectives.push_back(
        {Strategy::kSpecialized, name, Criterion::kSquaredError, std::move(shifted)});
  }
  return objectives;
}

// Returns the paper's grid of depths and minimum split sizes. The last entry gives the largest
// tree.
std::vector<TreeLimits> BuildLimitGrid(const Hyperparameters& hyperparameters, const Folds& folds) {
  const bool has_folds = folds.size() > 0;
  std::vector<int> depths = has_folds ? std::vector{5, 7, 10, 14, 20} : std::vector{20};
  std::vector<int> min_splits = has_folds ? std::vector{100, 50, 20, 10, 5, 2} : std::vector{2};
  if (hyperparameters.fine_grid) {
    depths = {5, 6, 7, 8, 9, 10, 12, 14, 17, 20};
    min_splits = {100, 50, 20, 15, 10, 7, 5, 4, 3, 2};
  }
  // With very many rows, the smallest nodes dominate the time and are pruned anyway.
  if (has_folds)
    std::erase_if(min_splits, [&](int split) {
      return split < std::min<int>(100, ComputeMinSplit(folds.rows.size()));
    });
  if (hyperparameters.max_depth) depths = {*hyperparameters.max_depth};
  if (hyperparameters.min_split) min_splits = {*hyperparameters.min_split};
  std::vector<TreeLimits> limit_grid;
  for (const int depth : depths) {
    for (const int split : min_splits) limit_grid.push_back({depth, split});
  }
  return limit_grid;
}

// Returns the option counts to try for feature selection. 0 means all options.
std::vector<int> ListSelectionSizes(const Problem& problem,
                                    const Hyperparameters& hyperparameters) {
  constexpr int kMaxLargeSelection = 800;
  constexpr int kMaxSmallSelection = 100;
  const int option_count = CountOptions(problem.data);
  std::vector<int> selection_sizes;
  if (!hyperparameters.select_features) selection_sizes.push_back(0);
  if (hyperparameters.select_features || hyperparameters.strategy == Strategy::kAuto) {
    selection_sizes.push_back(std::min(option_count / 2 + 1, kMaxLargeSelection));
    if (problem.folds.size() > 0 && option_count >= 4) {
      selection_sizes.push_back(std::min(option_count / 4 + 1, kMaxSmallSelection));
    }
  }
  // If feature selection is required and there are few options, half of them may not suffice.
  if (!hyperparameters.select_features || problem.folds.size() == 0 ||
      option_count > kMaxLargeSelection)
    return selection_sizes;
  for (const int tenths :
       hyperparameters.fine_grid ? std::vector{1, 2, 3, 4, 6, 7, 8, 9, 10} : std::vector{8})
    selection_sizes.push_back(std::max(1, option_count * tenths / 10));
  return selection_sizes;
}

// The features that one fit may use.
class FeatureSubset {
 public:
  FeatureSubset(const Problem& problem, const Importances& importances, int fit, int option_count)
      : problem_(problem), fit_(fit) {
    if (option_count == 0) return;
    features_ = SelectTopFeatures(problem.data.features, importances[fit], option_count);
    selected_ = problem.x().SelectFeatures(features_);
  }

  // Returns a tree whose values are probabilities, and whose feature indices refer to the problem's
  // full matrix.
  Tree FitTree(const TreeObjective& objective, TreeLimits limits, int max_leaves) const {
    const std::vector<int>& rows = problem_.folds.training_rows(fit_);
    Tree tree = GrowTree(selected_ ? *selected_ : problem_.x(), rows, objective.targets,
                         {objective.criterion, limits.max_depth, limits.min_split});
    for (TreeNode& node : tree) {
      if (selected_ && !node.is_leaf()) node.split.feature = features_[node.split.feature];
    }
    if (objective.strategy == Strategy::kRegression && CountLeaves(tree) > max_leaves) {
      tree = PruneTree(tree, ComputeSquaredLosses(tree), max_leaves);
    }
    const std::vector<double> counts =
        MapElements(tree, [](const TreeNode& node) -> double { return node.row_count; });
    const std::vector<double> probabilities = ComputeSmoothedProbabilities(
        tree, counts, ComputeNodeSums(tree, problem_.x(), rows, problem_.targets.labels));
    for (size_t i = 0; i < tree.size(); ++i) tree[i].value = probabilities[i];
    return CountLeaves(tree) > max_leaves
               ? PruneTree(tree, ComputeVerdictLosses(tree, problem_.cutoff), max_leaves)
               : tree;
  }

 private:
  const Problem& problem_;
  int fit_;
  std::vector<int> features_;
  std::optional<Matrix> selected_;
};

// Writes the held-out scores of `fold` to `candidates`, one per entry of `limit_grid`, and returns
// the leaf count for each entry. The limits only truncate a tree, so one full `tree` serves all
// entries.
std::vector<int> ScoreLimitGrid(const Problem& problem, const Fold& fold, const Tree& tree,
                                const std::vector<TreeLimits>& limit_grid, Candidate* candidates) {
  std::vector<int> leaf_by_row(problem.x().row_count());
  RouteRows(tree, problem.x(), fold.held_out, [&](int leaf, std::span<const int> rows) {
    for (const int row : rows) leaf_by_row[row] = leaf;
  });
  std::vector<int> depths(tree.size());
  std::vector<int> parents(tree.size());
  const std::vector<Score> node_scores =
      MapElements(tree, [](const TreeNode& node) { return ToScore(node.value); });
  for (size_t i = 0; i < tree.size(); ++i) {
    if (tree[i].is_leaf()) continue;
    depths[tree[i].no] = depths[tree[i].yes] = depths[i] + 1;
    parents[tree[i].no] = parents[tree[i].yes] = static_cast<int>(i);
  }
  std::vector<int> leaf_counts(limit_grid.size(), 1);
  std::vector<Score> scores = node_scores;
  for (size_t s = 0; s < limit_grid.size(); ++s) {
    for (size_t i = 1; i < tree.size(); ++i) {
      // If a node stops growth, so do all of its descendants.
      const bool is_pruned = limit_grid[s].StopsGrowth(tree[parents[i]], depths[i] - 1);
      scores[i] = is_pruned ? scores[parents[i]] : node_scores[i];
      const bool is_yes_child = tree[parents[i]].yes == static_cast<int>(i);
      leaf_counts[s] += is_yes_child && scores[i] != scores[parents[i]] ? 1 : 0;
    }
    Score* out = &candidates[s].scores[fold.offset];
    for (const int row : fold.held_out) *out++ = scores[leaf_by_row[row]];
  }
  return leaf_counts;
}

// Appends the measurements of each leaf to `uncalibrated` in depth-first order, as MakeTreeForLimit
// expects.
void AddMeasurements(const Problem& problem, const Tree& tree, UncalibratedTree& uncalibrated) {
  const Graph& graph = uncalibrated.tree;
  std::vector<std::vector<int>> rows_by_leaf(tree.size());
  RouteRows(tree, problem.x(), problem.folds.rows, [&](int leaf, std::span<const int> rows) {
    rows_by_leaf[leaf].assign(rows.begin(), rows.end());
  });

  const auto add_subtree = [&](this const auto& self, int node) -> void {
    for (const int row : rows_by_leaf[node]) {
      if (problem.targets.draws[row] == Draw::kActive)
        uncalibrated.active_rows.push_back(uncalibrated.measurements.size());
      uncalibrated.measurements.push_back((*problem.measurements)[row]);
    }
    if (graph[node].is_leaf()) return;
    self(graph[node].no);
    self(graph[node].yes);
  };
  add_subtree(0);
}

// The state that all candidates share.
struct SearchGrid {
  UncalibratedTree FitFinalTree(size_t objective, int selection_size, TreeLimits limits,
                                int max_leaves) const {
    const Tree full_tree = FeatureSubset(problem, importances, problem.folds.size(), selection_size)
                               .FitTree(objectives[objective], limit_grid.back(), max_leaves);
    const Tree tree = TruncateTree(
        full_tree, [&](int node, int depth) { return limits.StopsGrowth(full_tree[node], depth); });
    UncalibratedTree uncalibrated = MakeUncalibratedTree(tree, problem.data, problem.folds.rows);
    if (objectives[objective].strategy == Strategy::kRegression &&
        problem.measurements != nullptr) {
      AddMeasurements(problem, tree, uncalibrated);
    }
    return uncalibrated;
  }

  const Problem& problem;
  Importances importances;
  std::vector<TreeObjective> objectives;
  std::vector<TreeLimits> limit_grid;
};

// Sets `scores` and `size` of the `candidates` that use the `selection_size` most important
// options. There is one candidate for each objective and each entry of `grid.limit_grid`, in that
// order.
void ScoreSelection(const SearchGrid& grid, int selection_size, int max_leaves,
                    Candidate* candidates) {
  const Folds& folds = grid.problem.folds;
  const int objective_count = static_cast<int>(grid.objectives.size());
  std::vector<std::vector<int>> leaf_counts(static_cast<size_t>(folds.size()) * objective_count);
  RunParallelLoop(folds.size(), [&](int fold) {
    const FeatureSubset subset(grid.problem, grid.importances, fold, selection_size);
    RunParallelLoop(objective_count, [&](int objective) {
      leaf_counts[fold * objective_count + objective] = ScoreLimitGrid(
          grid.problem, folds.splits[fold],
          subset.FitTree(grid.objectives[objective], grid.limit_grid.back(), max_leaves),
          grid.limit_grid, candidates + objective * grid.limit_grid.size());
    });
  });
  for (size_t i = 0; i < leaf_counts.size(); ++i) {
    for (size_t s = 0; s < grid.limit_grid.size(); ++s) {
      candidates[i % objective_count * grid.limit_grid.size() + s].size +=
          static_cast<double>(leaf_counts[i][s]) / folds.size();
    }
  }
}

}  // namespace

std::vector<Candidate> BuildTreeCandidates(const Problem& problem,
                                           const Hyperparameters& hyperparameters,
                                           const Importances& importances, int max_leaves) {
  const auto grid = std::make_shared<const SearchGrid>(
      SearchGrid{problem, importances, BuildObjectives(problem, hyperparameters.strategy),
                 BuildLimitGrid(hyperparameters, problem.folds)});
  std::vector<Candidate> candidates;
  for (const int selection_size : ListSelectionSizes(problem, hyperparameters)) {
    const size_t first = candidates.size();
    for (size_t objective = 0; objective < grid->objectives.size(); ++objective) {
      for (const TreeLimits limits : grid->limit_grid) {
        candidates.push_back(
            {.method = {grid->objectives[objective].strategy, grid->objectives[objective].variant,
                        selection_size, limits.max_depth, limits.min_split},
             .scores = std::vector<Score>(problem.folds.held_out.size()),
             .fit = [=](SizeLimit size_limit) {
               return grid->FitFinalTree(objective, selection_size, limits,
                                         size_limit.ComputeMaxLeaves(0));
             }});
      }
    }
    ScoreSelection(*grid, selection_size, max_leaves, &candidates[first]);
  }
  return candidates;
}

}  // namespace espalier
