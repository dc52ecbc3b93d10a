// A learned tree expressed with the model's tests, and its calibration into a graph of verdicts.

#ifndef ESPALIER_TRAINER_LEARN_TREE_UNCALIBRATED_TREE_H_
#define ESPALIER_TRAINER_LEARN_TREE_UNCALIBRATED_TREE_H_

#include <vector>

#include "model/estimator.h"
#include "model/model.h"
#include "model/objective.h"
#include "trainer/learn/cutoff.h"
#include "trainer/learn/tree/encoding.h"
#include "trainer/learn/tree/tree.h"

namespace espalier {

struct UncalibratedTree {
  Graph tree;  // Each leaf has a row count and a raw probability, but no verdict.
  // For each leaf, the relative frequency of its configurations.
  std::vector<double> masses;
  std::vector<Tally> tallies = {};
  // Set only for a regression tree, which supports any limit. See Profile.
  std::vector<double> measurements = {};
  std::vector<uint32_t> active_rows = {};
};

// Converts `tree`, whose values are probabilities. Each leaf's row count is the number of
// `measured_rows` of `data` that reach it. Unmeasured keys between two bins take the branch with
// the lower probability.
UncalibratedTree MakeUncalibratedTree(const Tree& tree, const EncodedData& data,
                                      const std::vector<int>& measured_rows);

// Returns, for each node, the tests on its path from the root. `tree` must not test tallies.
std::vector<OptionTests> ComputeNodePaths(const Tree& tree, const EncodedData& data);

// Returns the tree of the regression `profile`, with each leaf's probability of meeting `clause`.
UncalibratedTree MakeTreeForLimit(const Profile& profile, const Clause& clause);

// Calibrates the leaf probabilities, assigns verdicts by `cutoff`, and removes the tests that
// affect no verdict.
Graph CalibrateTree(const UncalibratedTree& uncalibrated, const Calibration& calibration,
                    double acceptable_fraction, const Cutoff& cutoff);

// Returns each node's fraction of acceptable rows, smoothed by counting its parent's estimate as
// one additional row. The children of a pure node inherit its estimate, because splitting it adds
// no evidence.
template <typename Nodes>
std::vector<double> ComputeSmoothedProbabilities(const Nodes& tree,
                                                 const std::vector<double>& row_counts,
                                                 const std::vector<double>& acceptable_counts) {
  std::vector<double> probabilities(tree.size());
  probabilities[0] = (acceptable_counts[0] + 0.5) / (row_counts[0] + 1);
  for (size_t i = 0; i < tree.size(); ++i) {
    if (tree[i].is_leaf()) continue;
    const bool is_pure = acceptable_counts[i] == 0 || acceptable_counts[i] == row_counts[i];
    for (const int child : {tree[i].no, tree[i].yes}) {
      probabilities[child] =
          is_pure ? probabilities[i]
                  : (acceptable_counts[child] + probabilities[i]) / (row_counts[child] + 1);
    }
  }
  return probabilities;
}

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_TREE_UNCALIBRATED_TREE_H_
