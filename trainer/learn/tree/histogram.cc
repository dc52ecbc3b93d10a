#include "trainer/learn/tree/histogram.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>

#include "base/parallel.h"
#include "base/random.h"

namespace espalier {
namespace {

// The minimum work, in nanoseconds, for which filling a histogram is split between two threads.
constexpr size_t kMinParallelFillNanoseconds = 400'000;

// Returns `count` times the entropy of a node in which `positive_count` of `count` targets are 1.
double ComputeEntropy(double positive_count, double count) {
  const auto compute_term = [](double n) { return n > 0 ? n * std::log(n) : 0; };
  return compute_term(count) -
         (compute_term(positive_count) + compute_term(count - positive_count));
}

// Tracks the best split over successive calls to EvaluateSplits.
class SplitSelector {
 public:
  SplitSelector(const SplitSearchOptions& options, PackedTotal node_total)
      : options_(options),
        node_total_(node_total),
        sampling_threshold_(static_cast<uint64_t>(options.split_fraction * 0x1p32)) {}

  // Returns the index of the best split in `sides` if it is better than all previous splits.
  std::optional<size_t> EvaluateSplits(std::span<const PackedTotal> sides, double* scores) {
    const double max_score = ScoreSplits(sides, node_total_, scores);
    const std::span<const double> score_span(scores, sides.size());
    const bool is_exhaustive =
        options_.criterion == Criterion::kSquaredError && options_.split_fraction >= 1;
    if (is_exhaustive) min_score_ = std::max(min_score_, max_score);
    std::optional<size_t> best_index;
    for (size_t i = 0; max_score >= min_score_ &&
                       (i = FindScoreAtLeast(score_span, i, min_score_)) < sides.size();
         ++i) {
      if ((options_.split_fraction >= 1 ||
           DeriveSeed(options_.seed, evaluated_count_ + i) >> 32 < sampling_threshold_) &&
          UpdateBestSplit(sides[i], scores[i])) {
        best_index = i;
      }
    }
    evaluated_count_ += sides.size();
    return best_index;
  }

 private:
  // Returns true, and raises `min_score_`, if the split is the best so far. `score` must be at
  // least `min_score_`.
  bool UpdateBestSplit(PackedTotal side, double score) {
    if (options_.criterion == Criterion::kSquaredError) {
      min_score_ = score * (1 + 0x1p-52) + 0x1p-1000;
      return true;
    }
    const double unit = options_.level_of_one;
    const double count = UnpackCount(node_total_);
    const double positive_count = UnpackSum(node_total_) / unit;
    const double gain =
        ComputeEntropy(positive_count, count) -
        (ComputeEntropy(UnpackSum(side) / unit, UnpackCount(side)) +
         ComputeEntropy(UnpackSum(node_total_ - side) / unit, UnpackCount(node_total_ - side)));
    if (gain <= best_gain_) return false;
    best_gain_ = gain;
    // Information gain never exceeds the chi-square statistic, which is proportional to the score,
    // so splits with lower scores are skipped without computing logarithms.
    min_score_ =
        std::max(0.0, gain * positive_count * (count - positive_count) / count * unit * unit);
    return true;
  }

  const SplitSearchOptions& options_;
  PackedTotal node_total_;
  uint64_t sampling_threshold_;
  size_t evaluated_count_ = 0;
  double min_score_ = 0;
  double best_gain_ = -1;
};

// Returns the best set of an unordered feature's `bins` if it improves on `selector`'s best split.
// The optimal set is a prefix of the bins sorted by mean target (Fisher, 1958).
std::optional<BinSet> FindBestBinSet(std::span<const PackedTotal> bins, SplitSelector& selector) {
  std::array<std::pair<double, int>, kMaxBins> order;
  size_t nonempty_count = 0;
  for (size_t bin = 0; bin < bins.size(); ++bin) {
    if (bins[bin] == 0) continue;
    order[nonempty_count++] = {UnpackSum(bins[bin]) / UnpackCount(bins[bin]), bin};
  }
  if (nonempty_count < 2) return std::nullopt;
  std::sort(order.begin(), order.begin() + nonempty_count);
  std::array<PackedTotal, kMaxBins> sides;
  std::array<double, kMaxBins> scores;
  PackedTotal prefix_total = 0;
  for (size_t i = 0; i < PadToKernelWidth(nonempty_count); ++i) {
    sides[i] = i < nonempty_count ? prefix_total += bins[order[i].second] : 0;
  }
  const std::optional<size_t> last =
      selector.EvaluateSplits({sides.data(), PadToKernelWidth(nonempty_count)}, scores.data());
  if (!last) return std::nullopt;
  // Empty bins are assigned to the larger side.
  const bool lower_passes = 2 * UnpackCount(sides[*last]) < UnpackCount(prefix_total);
  BinSet set;
  for (size_t i = 0; i < nonempty_count; ++i) set[order[i].second] = (i <= *last) == lower_passes;
  return set;
}

}  // namespace

HistogramLayout::HistogramLayout(const Matrix& x)
    : x_(x), flags_end_(PadToKernelWidth(x.flag_count())), offsets_(x.binned_count()) {
  size_t next_offset = flags_end_;
  const auto assign_offsets = [&](bool is_ordered) {
    for (int i = 0; i < x.binned_count(); ++i) {
      const BinnedColumn& column = x.binned_column(x.flag_count() + i);
      if (column.is_ordered != is_ordered) continue;
      offsets_[i] = static_cast<uint32_t>(next_offset);
      next_offset += column.bin_count;
    }
    return next_offset = PadToKernelWidth(next_offset);
  };
  ordered_end_ = assign_offsets(true);
  size_ = assign_offsets(false);
}

void HistogramLayout::SumBins(std::span<const QuantizedSample> samples, PackedTotal* totals) const {
  constexpr size_t kPrefetchDistance = 16;
  const size_t feature_count = offsets_.size();
  const uint32_t* offsets = offsets_.data();
  const uint8_t* rows = x_.binned_row(0);
  for (size_t i = 0; i < samples.size(); ++i) {
    const uint8_t* prefetch_row =
        rows + samples[std::min(i + kPrefetchDistance, samples.size() - 1)].row * feature_count;
    __builtin_prefetch(prefetch_row);
    __builtin_prefetch(prefetch_row + feature_count - 1);
    const uint8_t* bins = rows + samples[i].row * feature_count;
    const PackedTotal total = PackSample(samples[i]);
#pragma GCC unroll 4
    for (size_t f = 0; f < feature_count; ++f) totals[offsets[f] + bins[f]] += total;
  }
}

void HistogramLayout::FillBins(std::span<const QuantizedSample> samples,
                               PackedTotal* totals) const {
  std::fill(totals + flags_end_, totals + size_, 0);
  SumBins(samples, totals);
  for (int i = 0; i < x_.binned_count(); ++i) {
    const BinnedColumn& column = x_.binned_column(x_.flag_count() + i);
    PackedTotal* const bins = totals + offsets_[i];
    if (column.is_ordered) std::partial_sum(bins, bins + column.bin_count, bins);
  }
}

void HistogramLayout::FillHistogram(std::span<const QuantizedSample> samples,
                                    Histogram& histogram) const {
  histogram.resize(size_);
  // The work saved must also exceed the cost of allocating and merging a second histogram.
  if (samples.size() > 1 &&
      samples.size() * row_cost() > kMinParallelFillNanoseconds + 20 * size_) {
    Histogram other;
    const size_t half = samples.size() / 2;
    RunParallelTasks([&] { FillHistogram(samples.first(half), histogram); },
                     [&] { FillHistogram(samples.subspan(half), other); });
    for (size_t i = 0; i < size_; ++i) histogram[i] += other[i];
    return;
  }
  if (flags_end_ > 0) {
    SumFlags({x_.flag_row(0), x_.flag_stride()}, samples, flags_end_, histogram.data());
  }
  if (x_.binned_count() > 0) FillBins(samples, histogram.data());
}

Split HistogramLayout::DecodeOrderedSplit(const Histogram& histogram, size_t index) const {
  if (index < flags_end_) return {static_cast<int>(index)};
  int binned = 0;
  while (index < offsets_[binned] ||
         index >= offsets_[binned] + x_.bin_count(x_.flag_count() + binned)) {
    ++binned;
  }
  size_t first = index;
  size_t last = index;
  while (first > offsets_[binned] && histogram[first - 1] == histogram[index]) --first;
  while (histogram[last + 1] == histogram[index]) ++last;
  return {x_.flag_count() + binned, static_cast<int>((first + last) / 2 - offsets_[binned])};
}

std::optional<Split> HistogramLayout::FindBestSplit(const Histogram& histogram,
                                                    PackedTotal node_total,
                                                    const SplitSearchOptions& options,
                                                    std::vector<double>& scores) const {
  scores.resize(ordered_end_);
  SplitSelector selector(options, node_total);
  std::optional<Split> best;
  if (const auto index = selector.EvaluateSplits({histogram.data(), ordered_end_}, scores.data())) {
    best = DecodeOrderedSplit(histogram, *index);
  }
  for (int i = 0; ordered_end_ < size_ && i < x_.binned_count(); ++i) {
    const int feature = x_.flag_count() + i;
    if (x_.is_ordered(feature)) continue;
    if (const auto set = FindBestBinSet(
            std::span(histogram).subspan(offsets_[i], x_.bin_count(feature)), selector)) {
      best = {.feature = feature, .bins = *set};
    }
  }
  if (best || options.split_fraction >= 1) return best;
  return FindBestSplit(histogram, node_total, {options.criterion, options.level_of_one}, scores);
}

}  // namespace espalier
