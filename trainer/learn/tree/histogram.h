// The histogram of a tree node's targets over all candidate splits, and the search for the best
// split.

#ifndef ESPALIER_TRAINER_LEARN_TREE_HISTOGRAM_H_
#define ESPALIER_TRAINER_LEARN_TREE_HISTOGRAM_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "trainer/learn/tree/kernels.h"
#include "trainer/learn/tree/matrix.h"
#include "trainer/learn/tree/tree.h"

namespace espalier {

// For targets of 0 and 1, squared error is equivalent to Gini impurity. Friedman's error ranks
// splits in the same order as squared error. Entropy requires targets of 0 and 1.
enum class Criterion { kSquaredError, kEntropy };

// Contains one total per flag, over the rows in which it is set; one cumulative total per threshold
// of each ordered feature; and one total per bin of each unordered feature. All entries are sums,
// so a child's histogram is its parent's minus its sibling's.
using Histogram = std::vector<PackedTotal>;

struct SplitSearchOptions {
  Criterion criterion = Criterion::kSquaredError;
  // The quantized level of a target of 1. Used only for entropy.
  double level_of_one = 1;
  // The probability that a split is evaluated. If no valid split is sampled, all are evaluated.
  double split_fraction = 1;
  uint64_t seed = 0;
};

// Maps the features of a matrix to ranges of a Histogram: flags, then ordered features, then
// unordered features.
class HistogramLayout {
 public:
  explicit HistogramLayout(const Matrix& x);

  size_t size() const { return size_; }

  // The approximate time to add one row to a histogram, in nanoseconds.
  size_t row_cost() const { return x_.flag_count() / 24 + x_.binned_count() / 2 + 1; }

  // Computes `histogram` from `samples`, which must not be empty. Large inputs are summed in
  // parallel.
  void FillHistogram(std::span<const QuantizedSample> samples, Histogram& histogram) const;

  // Returns the best split, even if its gain is 0, or nullopt if every split leaves one side empty.
  // Ties go to the first feature, with ordered features before unordered ones, and to the lowest
  // threshold. If empty bins make several thresholds equivalent, the middle one is used. `scores`
  // is a scratch buffer.
  std::optional<Split> FindBestSplit(const Histogram& histogram, PackedTotal node_total,
                                     const SplitSearchOptions& options,
                                     std::vector<double>& scores) const;

 private:
  void SumBins(std::span<const QuantizedSample> samples, PackedTotal* totals) const;
  void FillBins(std::span<const QuantizedSample> samples, PackedTotal* totals) const;
  Split DecodeOrderedSplit(const Histogram& histogram, size_t index) const;

  const Matrix& x_;
  size_t flags_end_;
  size_t ordered_end_;
  size_t size_;
  std::vector<uint32_t> offsets_;  // The first histogram index of each binned feature.
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_TREE_HISTOGRAM_H_
