#include "trainer/learn/distillation/ensembles.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/parallel.h"
#include "base/random.h"
#include "trainer/learn/tree/grower.h"

namespace espalier {
namespace {

// Each tree draws a different sample, so the ensemble still covers all rows.
constexpr size_t kMaxRowsPerTree = 30'000;

// Trees per fold. The last fit averages the folds, so by default it uses five times as many.
constexpr int kExtraTreeCount = 16;
// About a third, as for a regression forest (Breiman, 2001).
constexpr double kExtraTreeSplitFraction = 0.3;

// kBoostingRounds * kLearningRate is about 10, enough to remove any residual that trees can fit.
constexpr int kBoostingRounds = 80;
constexpr double kLearningRate = 0.12;
// The fraction of rows sampled per round, within the range that Friedman (2002) found best.
constexpr double kSubsampleFraction = 0.7;
// Gives a depth of about 3 for 50 rows and about 8 for 10,000.
constexpr double kDepthPerDoubling = 0.6;

void AddTreePredictions(const Tree& tree, const Matrix& x, const std::vector<int>& rows,
                        double weight, std::vector<float>& predictions) {
  RouteRows(tree, x, rows, [&](int leaf, std::span<const int> node_rows) {
    const auto value = static_cast<float>(weight * tree[leaf].value);
    for (const int row : node_rows) predictions[row] += value;
  });
}

}  // namespace

Predictions PredictWithExtraTrees(const Matrix& x, const Folds& folds,
                                  const std::vector<double>& targets, uint64_t seed) {
  const std::vector<int> all_rows = MakeIndexRange(x.row_count());
  Predictions predictions(folds.size() + 1, std::vector<float>(x.row_count()));
  RunParallelLoop(folds.size(), [&](int fold) {
    Random random(DeriveSeed(seed, fold));
    for (int i = 0; i < kExtraTreeCount; ++i) {
      const std::vector<int> rows = random.DrawSubset(folds.splits[fold].training, kMaxRowsPerTree);
      const Tree tree = GrowTree(x, rows, targets,
                                 {.max_depth = 30,
                                  .min_split = static_cast<int>(2 + rows.size() / 4000),
                                  .split_fraction = kExtraTreeSplitFraction,
                                  .seed = random.DrawBits()});
      AddTreePredictions(tree, x, all_rows, 1.0 / kExtraTreeCount, predictions[fold]);
    }
  });
  AverageFolds(predictions);
  return predictions;
}

void BoostPredictions(const Matrix& x, const std::vector<int>& fitted_rows,
                      const std::vector<double>& targets, uint64_t seed,
                      std::vector<float>& predictions) {
  const int depth =
      std::clamp(static_cast<int>(std::log2(fitted_rows.size()) * kDepthPerDoubling), 2, 9);
  const std::vector<int> all_rows = MakeIndexRange(x.row_count());
  std::vector<double> residuals(targets.size());
  Random random(seed);
  for (int round = 0; round < kBoostingRounds; ++round) {
    const std::vector<int> rows = random.DrawSubset(
        fitted_rows,
        std::min<size_t>(kMaxRowsPerTree, std::ceil(kSubsampleFraction * fitted_rows.size())));
    for (const int row : rows) residuals[row] = targets[row] - predictions[row];
    const Tree tree = GrowTree(
        x, rows, residuals,
        {.max_depth = depth, .min_split = 5, .split_fraction = 0.5, .seed = random.DrawBits()});
    AddTreePredictions(tree, x, all_rows, kLearningRate, predictions);
  }
}

Predictions PredictWithBoostedTrees(const Matrix& x, const Folds& folds,
                                    const std::vector<double>& targets, uint64_t seed) {
  Predictions predictions(folds.size() + 1, std::vector<float>(x.row_count()));
  RunParallelLoop(folds.size(), [&](int fold) {
    BoostPredictions(x, folds.splits[fold].training, targets, DeriveSeed(seed, fold),
                     predictions[fold]);
  });
  AverageFolds(predictions);
  return predictions;
}

}  // namespace espalier
