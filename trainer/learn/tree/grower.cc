// Histogram-based tree induction. For each node, the quantized targets are summed into a histogram
// over all candidate splits, the best split is selected from the histogram, and the node's samples
// are partitioned in place. Only the smaller child's histogram is computed from its samples; the
// larger child's is obtained by subtraction from the parent's. Large subtrees are grown in
// parallel.

#include "trainer/learn/tree/grower.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "base/parallel.h"
#include "base/random.h"

namespace espalier {
namespace {

// A node whose levels span less than this range is requantized at a finer scale.
constexpr uint32_t kMinLevelRange = 256;
// A subtree is grown on another thread if summing its rows once takes more than this many
// nanoseconds; growing it takes several times as long.
constexpr size_t kMinParallelNanoseconds = 30'000;

// With more flags than this, the root's samples are grouped by level.
constexpr int kFlagCountForSorting = 256;

// target = base + unit * level
struct QuantizationScale {
  double base = 0;
  double unit = 0;  // 0 until the targets are quantized.
};

// A node that has not been split yet.
struct OpenNode {
  int node = 0;
  int depth = 0;
  uint64_t seed = 0;
  std::span<QuantizedSample> samples;
  QuantizationScale scale = {};
  PackedTotal total = 0;
  bool should_split = false;
  bool needs_histogram = false;  // True if its histogram must be computed from `samples`.
};

// The inputs and buffers that all threads share while growing one tree.
struct GrowState {
  const Matrix& x;
  std::span<const double> targets;
  const GrowOptions& options;
  HistogramLayout layout;
  std::vector<QuantizedSample> samples;
  std::vector<QuantizedSample> scratch;
};

// Grows one subtree, on one or more threads.
class TreeGrower {
 public:
  explicit TreeGrower(GrowState& state) : state_(state) {}

  // Sets `total` and `should_split` of `open_node`, and requantizes its targets if necessary.
  void InitializeNode(OpenNode& open_node) const {
    uint32_t min_level = UINT32_MAX;
    uint32_t max_level = 0;
    PackedTotal total = 0;
    for (const QuantizedSample sample : open_node.samples) {
      min_level = std::min(min_level, sample.level);
      max_level = std::max(max_level, sample.level);
      total += PackSample(sample);
    }
    open_node.total = total;
    const GrowOptions& options = state_.options;
    const bool is_root = open_node.scale.unit == 0;
    open_node.should_split = open_node.depth < options.max_depth &&
                             open_node.samples.size() >= static_cast<size_t>(options.min_split);
    if (is_root || (open_node.should_split && max_level - min_level < kMinLevelRange))
      QuantizeTargets(open_node);
  }

  // Returns the subtree rooted at `open_node`. `histogram` must be the node's histogram, unless
  // `needs_histogram` is set.
  Tree GrowSubtree(OpenNode open_node, Histogram histogram) && {
    open_node.node = AddNode(open_node);
    if (open_node.should_split) SplitNode(open_node, histogram);
    return std::move(tree_);
  }

 private:
  // Quantizes the node's targets over their range. The unit is a power of two, which keeps integer
  // targets exact.
  void QuantizeTargets(OpenNode& open_node) const {
    double min_target = INFINITY;
    double max_target = -INFINITY;
    for (const QuantizedSample sample : open_node.samples) {
      min_target = std::min(min_target, state_.targets[sample.row]);
      max_target = std::max(max_target, state_.targets[sample.row]);
    }
    // Both values are halved because their difference can overflow.
    const double half_range = max_target / 2 - min_target / 2;
    open_node.should_split &= half_range > 0x1p-990;
    open_node.needs_histogram = true;
    int exponent = 0;
    std::frexp(std::max(half_range, 0x1p-990), &exponent);
    open_node.scale = {min_target, std::ldexp(1, exponent + 1 - kLevelBits)};
    const double levels_per_half = 2 / open_node.scale.unit;
    PackedTotal total = 0;
    for (QuantizedSample& sample : open_node.samples) {
      const double level = (state_.targets[sample.row] / 2 - min_target / 2) * levels_per_half;
      // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is never negative, and lround is slow.
      sample.level = std::min(static_cast<uint32_t>(level + 0.5), (1U << kLevelBits) - 1);
      total += PackSample(sample);
    }
    open_node.total = total;
  }

  int AddNode(const OpenNode& open_node) {
    const int row_count = UnpackCount(open_node.total);
    tree_.push_back({.row_count = row_count,
                     .value = open_node.scale.base +
                              UnpackSum(open_node.total) / row_count * open_node.scale.unit});
    return static_cast<int>(tree_.size()) - 1;
  }

  Histogram TakeHistogram() {
    if (free_histograms_.empty()) return {};
    Histogram histogram = std::move(free_histograms_.back());
    free_histograms_.pop_back();
    return histogram;
  }

  OpenNode AddChild(const OpenNode& parent, std::span<QuantizedSample> samples, int side) {
    OpenNode child = {.depth = parent.depth + 1,
                      .seed = DeriveSeed(parent.seed, side),
                      .samples = samples,
                      .scale = parent.scale};
    InitializeNode(child);
    child.node = AddNode(child);
    return child;
  }

  // Splits `open_node` recursively. Computes the histogram of the smaller child, and subtracts it
  // from `histogram` for the larger child. The smaller child is grown first, which bounds the
  // number of live histograms.
  void SplitNode(const OpenNode& open_node, Histogram& histogram) {
    if (open_node.needs_histogram) state_.layout.FillHistogram(open_node.samples, histogram);
    const GrowOptions& options = state_.options;
    const std::optional<Split> split = state_.layout.FindBestSplit(
        histogram, open_node.total,
        {options.criterion, 1 / open_node.scale.unit,
         open_node.depth < options.sampling_depth ? options.split_fraction : 1,
         DeriveSeed(open_node.seed, 2)},
        scores_);
    if (!split) return;
    QuantizedSample* const scratch =
        &state_.scratch[open_node.samples.data() - state_.samples.data()];
    const size_t no_count = PartitionRows(state_.x, *split, open_node.samples, scratch);
    const bool no_is_smaller = 2 * no_count <= open_node.samples.size();
    const std::span<QuantizedSample> no = open_node.samples.first(no_count);
    const std::span<QuantizedSample> yes = open_node.samples.subspan(no_count);

    // The smaller child is summed before it is initialized, because initialization may requantize
    // it.
    const OpenNode large = AddChild(open_node, no_is_smaller ? yes : no, 0);
    Histogram small_histogram = TakeHistogram();
    const bool uses_subtraction = large.should_split && !large.needs_histogram;
    if (uses_subtraction) {
      state_.layout.FillHistogram(no_is_smaller ? no : yes, small_histogram);
      SubtractTotals(small_histogram.data(), std::span(histogram));
    }
    OpenNode small = AddChild(open_node, no_is_smaller ? no : yes, 1);
    small.needs_histogram |= !uses_subtraction;
    tree_[open_node.node].split = *split;
    tree_[open_node.node].no = no_is_smaller ? small.node : large.node;
    tree_[open_node.node].yes = no_is_smaller ? large.node : small.node;

    if (small.should_split && large.should_split &&
        small.samples.size() * state_.layout.row_cost() > kMinParallelNanoseconds) {
      Tree subtree;
      RunParallelTasks(
          [&] { SplitNode(large, histogram); },
          [&] { subtree = TreeGrower(state_).GrowSubtree(small, std::move(small_histogram)); });
      GraftSubtree(subtree, small.node, tree_);
      return;
    }
    if (small.should_split) SplitNode(small, small_histogram);
    free_histograms_.push_back(std::move(small_histogram));
    if (large.should_split) SplitNode(large, histogram);
  }

  GrowState& state_;
  Tree tree_;
  std::vector<Histogram> free_histograms_;
  std::vector<double> scores_;
};

}  // namespace

Tree GrowTree(const Matrix& x, std::span<const int> rows, std::span<const double> targets,
              const GrowOptions& options) {
  GrowState state = {x,
                     targets,
                     options,
                     HistogramLayout(x),
                     std::vector<QuantizedSample>(rows.size()),
                     std::vector<QuantizedSample>(rows.size())};
  for (size_t i = 0; i < rows.size(); ++i) state.samples[i].row = rows[i];
  OpenNode root = {.seed = options.seed, .samples = std::span(state.samples)};
  TreeGrower grower(state);
  grower.InitializeNode(root);
  // Runs of equal levels are summed faster, and binary labels form two runs. Partitioning is
  // stable, so the runs are preserved.
  if (x.flag_count() > kFlagCountForSorting)
    std::stable_partition(state.samples.begin(), state.samples.end(),
                          [](QuantizedSample sample) { return sample.level == 0; });
  return std::move(grower).GrowSubtree(root, {});
}

}  // namespace espalier
