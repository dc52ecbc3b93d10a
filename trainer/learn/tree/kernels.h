// SIMD kernels for tree growing, dispatched at run time to the widest supported instruction set.
// Results are identical on all instruction sets.

#ifndef ESPALIER_TRAINER_LEARN_TREE_KERNELS_H_
#define ESPALIER_TRAINER_LEARN_TREE_KERNELS_H_

#include <cstddef>
#include <cstdint>
#include <span>

namespace espalier {

// A row index and its target, quantized to an integer level below 2^kLevelBits.
struct QuantizedSample {
  uint32_t row = 0;
  uint32_t level = 0;
};
inline constexpr int kLevelBits = 16;

// A sample count and the sum of the samples' levels, packed into one word so that one addition
// updates both. 2^kCountBits exceeds the maximum row count.
using PackedTotal = uint64_t;
inline constexpr int kCountBits = 24;
constexpr PackedTotal PackSample(QuantizedSample sample) {
  return PackedTotal{sample.level} << kCountBits | 1;
}
constexpr int UnpackCount(PackedTotal total) {
  return static_cast<int>(total & ((1 << kCountBits) - 1));
}
constexpr double UnpackSum(PackedTotal total) {
  return static_cast<double>(static_cast<int64_t>(total >> kCountBits));
}

// The kernels process totals in multiples of this count.
inline constexpr size_t kKernelWidth = 32;
constexpr size_t PadToKernelWidth(size_t count) {
  return (count + kKernelWidth - 1) / kKernelWidth * kKernelWidth;
}

struct FlagRows {
  const uint64_t* words = nullptr;
  size_t stride = 0;  // Words per row.
};

// Sets `totals[f]` to the total of the `samples` whose flag f is set, for each f below `end`. `end`
// must be a multiple of kKernelWidth, and `samples` must not be empty.
void SumFlags(FlagRows rows, std::span<const QuantizedSample> samples, size_t end,
              PackedTotal* totals);

// Subtracts `subtrahend` from `totals` elementwise. The size must be a multiple of kKernelWidth.
void SubtractTotals(const PackedTotal* subtrahend, std::span<PackedTotal> totals);

// Sets `scores[i]` to the score of the split that has the total `sides[i]` on one side, and returns
// the maximum score. A score is the node's sample count times the reduction in squared error, or -1
// if a side is empty. Both arrays must be padded to a multiple of kKernelWidth, `sides` with zeros.
double ScoreSplits(std::span<const PackedTotal> sides, PackedTotal node_total, double* scores);

// Returns the first index at or after `start` whose score is at least `min_score`, or
// `scores.size()`.
size_t FindScoreAtLeast(std::span<const double> scores, size_t start, double min_score);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_TREE_KERNELS_H_
