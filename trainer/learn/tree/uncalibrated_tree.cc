#include "trainer/learn/tree/uncalibrated_tree.h"

#include <map>
#include <span>
#include <tuple>
#include <utility>

#include "model/graph.h"

namespace espalier {
namespace {

// Merges sibling subtrees that have the same tests and verdicts. Nodes are visited bottom-up and
// hash-consed, so that equivalent subtrees get the same structure ID.
class SubtreeMerger {
 public:
  SubtreeMerger(Graph tree, std::vector<double> masses)
      : tree_(std::move(tree)), masses_(std::move(masses)), structure_ids_(tree_.size()) {}

  Graph MergeSubtrees() && {
    for (size_t i = tree_.size(); i-- > 0;) {
      Node& node = tree_[i];
      if (!node.is_leaf() && structure_ids_[node.no] == structure_ids_[node.yes]) {
        const int retained = node.no;
        MergeLeafStatistics(retained, node.yes);
        masses_[i] = masses_[retained];
        node = tree_[retained];
      }
      const auto structure =
          node.is_leaf() ? std::tuple(-1, static_cast<int>(node.verdict), Test())
                         : std::tuple(structure_ids_[node.no], structure_ids_[node.yes], node.test);
      structure_ids_[i] =
          id_by_structure_.try_emplace(structure, id_by_structure_.size()).first->second;
    }
    return MergeSubgraphs(tree_);
  }

 private:
  // Adds the row counts and masses of the leaves under `source` to the corresponding leaves under
  // `destination`, and averages their probabilities by mass.
  void MergeLeafStatistics(int destination, int source) {
    Node& node = tree_[destination];
    const Node& other = tree_[source];
    if (!node.is_leaf()) {
      MergeLeafStatistics(node.no, other.no);
      MergeLeafStatistics(node.yes, other.yes);
      return;
    }
    const double mass = masses_[destination] + masses_[source];
    node.probability =
        std::lerp(node.probability, other.probability, mass > 0 ? masses_[source] / mass : 0.5);
    // Saturates, because a corrupt model may have arbitrary row counts.
    node.row_count += std::min(other.row_count, INT32_MAX - node.row_count);
    masses_[destination] = mass;
  }

  Graph tree_;
  std::vector<double> masses_;
  std::vector<int> structure_ids_;
  std::map<std::tuple<int, int, Test>, int> id_by_structure_;
};

}  // namespace

UncalibratedTree MakeUncalibratedTree(const Tree& tree, const EncodedData& data,
                                      const std::vector<int>& measured_rows) {
  UncalibratedTree uncalibrated = {Graph(tree.size()), std::vector<double>(tree.size())};
  for (size_t i = 0; i < tree.size(); ++i) {
    const TreeNode& node = tree[i];
    Node& out = uncalibrated.tree[i];
    if (node.is_leaf()) {
      out.probability = node.value;
      uncalibrated.masses[i] = node.row_count;
      continue;
    }
    const Split& split = node.split;
    const Feature& feature = data.features[split.feature];
    bool is_inverted = false;
    if (feature.kind == TestKind::kInSet) {
      const bool is_flag = split.feature < data.matrix.flag_count();
      out.test = MakeSetTest(feature, is_flag ? BinSet(0b10) : split.bins, is_inverted);
    } else {
      out.test =
          MakeThresholdTest(feature, split.threshold, tree[node.yes].value <= tree[node.no].value);
    }
    out.no = is_inverted ? node.yes : node.no;
    out.yes = is_inverted ? node.no : node.yes;
  }
  RouteRows(tree, data.matrix, measured_rows, [&](int leaf, std::span<const int> rows) {
    uncalibrated.tree[leaf].row_count = static_cast<int>(rows.size());
  });
  return uncalibrated;
}

std::vector<OptionTests> ComputeNodePaths(const Tree& tree, const EncodedData& data) {
  const Graph graph = MakeUncalibratedTree(tree, data, {}).tree;
  std::vector<OptionTests> paths(graph.size());
  for (size_t node = 0; node < graph.size(); ++node) {
    if (graph[node].is_leaf()) continue;
    for (const int child : {graph[node].no, graph[node].yes}) {
      paths[child] = paths[node];
      paths[child].Add(ToProto(graph[node].test, child == graph[node].no));
    }
  }
  return paths;
}

UncalibratedTree MakeTreeForLimit(const Profile& profile, const Clause& clause) {
  const Graph& tree = profile.limit_tree;
  UncalibratedTree uncalibrated = {tree, std::vector<double>(tree.size())};
  std::vector<double> acceptable_counts(tree.size());
  auto next_measurement = profile.measurements.begin();
  const auto count_rows = [&](this const auto& self, int index) -> void {
    const Node& node = tree[index];
    if (node.is_leaf()) {
      uncalibrated.masses[index] = node.row_count;
      for (int i = 0; i < node.row_count; ++i)
        acceptable_counts[index] += clause.IsMetBy(*next_measurement++) ? 1 : 0;
      return;
    }
    for (const int child : {node.no, node.yes}) {
      self(child);
      uncalibrated.masses[index] += uncalibrated.masses[child];
      acceptable_counts[index] += acceptable_counts[child];
    }
  };
  count_rows(0);
  const std::vector<double> probabilities =
      ComputeSmoothedProbabilities(tree, uncalibrated.masses, acceptable_counts);
  for (size_t i = 0; i < tree.size(); ++i) uncalibrated.tree[i].probability = probabilities[i];
  return uncalibrated;
}

Graph CalibrateTree(const UncalibratedTree& uncalibrated, const Calibration& calibration,
                    double acceptable_fraction, const Cutoff& cutoff) {
  Graph tree = uncalibrated.tree;
  for (Node& node : tree) {
    if (!node.is_leaf()) continue;
    node.probability =
        calibration.CalibrateLogit(ComputeLogit(node.probability), acceptable_fraction);
    node.verdict = cutoff.GetVerdict(node.probability);
  }
  return SubtreeMerger(std::move(tree), uncalibrated.masses).MergeSubtrees();
}

}  // namespace espalier
