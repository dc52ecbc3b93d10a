#include "trainer/learn/tree/kernels.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <span>

// Accumulators are stored in arrays, which cannot hold sizeless (scalable) vectors.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "trainer/learn/tree/kernels.cc"
#include "hwy/cache_control.h"
#include "hwy/foreach_target.h"  // Must come before highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace espalier::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// While a block of rows is summed, each 32-bit lane holds a count in its low byte and a sum of
// levels in the upper 24 bits.
constexpr size_t kBlockRows = 255;
constexpr int kBlockCountBits = 8;

struct RowBlock {
  size_t size = 0;
  std::array<const uint8_t*, kBlockRows> rows;
  std::array<uint32_t, kBlockRows> addends;
};

constexpr hn::ScalableTag<uint32_t> kWords;
constexpr hn::ScalableTag<uint64_t> kTotals;
constexpr hn::ScalableTag<double> kScores;
constexpr size_t kLanes = hn::MaxLanes(kWords);

template <typename Word>
constexpr auto MakeBitMasks() {
  std::array<Word, 8 * sizeof(Word)> bits = {};
  for (size_t i = 0; i < bits.size(); ++i) bits[i] = Word{1} << i;
  return bits;
}
[[maybe_unused]] constexpr auto kBitMasks = MakeBitMasks<uint32_t>();

// Computes the totals of kFlags flags, starting at flag `first`, over `block`, in registers. Adds
// them to `totals` if `accumulate` is true, and otherwise overwrites `totals`.
template <size_t kFlags>
HWY_INLINE void SumStrip(const RowBlock& block, size_t first, bool accumulate,
                         PackedTotal* totals) {
  constexpr size_t kVectors = kFlags / kLanes;
  std::array<hn::Vec<decltype(kWords)>, kVectors> sums;
  sums.fill(hn::Zero(kWords));
  for (size_t i = 0; i < block.size; ++i) {
    const uint8_t* flags = block.rows[i] + first / 8;
    hwy::Prefetch(flags + 64);
    const auto addend = hn::Set(kWords, block.addends[i]);
#pragma GCC unroll 32
    for (size_t v = 0; v < kVectors; ++v) {
#if HWY_TARGET <= HWY_AVX3
      // AVX-512 loads the bits directly into a mask register and has a masked add.
      const auto on = hn::LoadMaskBits(kWords, flags + v * kLanes / 8);
      sums[v] = hn::IfThenElse(on, hn::Add(sums[v], addend), sums[v]);
#else
      uint32_t word = 0;
      std::memcpy(&word, flags + v * kLanes / 32 * 4, sizeof word);
      const auto mask =
          hn::TestBit(hn::Set(kWords, word), hn::LoadU(kWords, &kBitMasks[v * kLanes % 32]));
      sums[v] = hn::Add(sums[v], hn::IfThenElseZero(mask, addend));
#endif
    }
  }
  std::array<uint32_t, kFlags> lane_values;
#pragma GCC unroll 32
  for (size_t v = 0; v < kVectors; ++v) hn::StoreU(sums[v], kWords, &lane_values[v * kLanes]);
  const hn::Rebind<uint32_t, decltype(kTotals)> half_width;
  for (size_t f = 0; f < kFlags; f += hn::Lanes(kTotals)) {
    const auto packed = hn::PromoteTo(kTotals, hn::LoadU(half_width, &lane_values[f]));
    auto total = hn::Or(hn::ShiftLeft<kCountBits>(hn::ShiftRight<kBlockCountBits>(packed)),
                        hn::And(packed, hn::Set(kTotals, kBlockRows)));
    if (accumulate) total = hn::Add(total, hn::LoadU(kTotals, totals + first + f));
    hn::StoreU(total, kTotals, totals + first + f);
  }
}

// If all rows of a block have the same level, an 8-bit count per flag determines its total.
constexpr hn::ScalableTag<uint8_t> kBytes;
constexpr size_t kCountStripFlags = 8 * hn::MaxLanes(kBytes);

HWY_INLINE void CountStrip(const RowBlock& block, size_t first, bool accumulate,
                           PackedTotal* totals) {
  constexpr size_t kWidth = hn::MaxLanes(kBytes);
  std::array<hn::Vec<decltype(kBytes)>, kCountStripFlags / kWidth> counts;
  counts.fill(hn::Zero(kBytes));
  const auto ones = hn::Set(kBytes, 1);
  for (size_t i = 0; i < block.size; ++i) {
    const uint8_t* flags = block.rows[i] + first / 8;
    hwy::Prefetch(flags + 128);
#pragma GCC unroll 8
    for (size_t v = 0; v < counts.size(); ++v) {
      counts[v] = hn::IfThenElse(hn::LoadMaskBits(kBytes, flags + v * kWidth / 8),
                                 hn::Add(counts[v], ones), counts[v]);
    }
  }
  std::array<uint8_t, kCountStripFlags> lane_values;
  for (size_t v = 0; v < counts.size(); ++v)
    hn::StoreU(counts[v], kBytes, &lane_values[v * kWidth]);
  const uint32_t level = block.addends[0] >> kBlockCountBits;
  for (size_t f = 0; f < kCountStripFlags; ++f) {
    totals[first + f] = (accumulate ? totals[first + f] : 0) +
                        (PackedTotal{lane_values[f] * level} << kCountBits | lane_values[f]);
  }
}

void SumFlags(FlagRows rows, std::span<const QuantizedSample> samples, size_t end,
              PackedTotal* totals) {
  constexpr size_t kMinRunLength = 48;
  // The strip width for which the accumulators fit in registers, with a few registers unused.
  constexpr size_t kWideStripFlags = std::max(kKernelWidth, (kLanes < 16 ? 8 : 16) * kLanes);
  RowBlock block;
  for (size_t processed_count = 0; processed_count < samples.size();
       processed_count += block.size) {
    block.size = std::min(kBlockRows, samples.size() - processed_count);
    size_t run_length = 1;
    while (run_length < block.size &&
           samples[processed_count + run_length].level == samples[processed_count].level)
      ++run_length;
    const bool is_uniform_block = kCountStripFlags % kKernelWidth == 0 && kCountStripFlags <= end &&
                                  (run_length == block.size || run_length >= kMinRunLength);
    if (is_uniform_block) block.size = run_length;
    for (size_t i = 0; i < block.size; ++i) {
      const QuantizedSample sample = samples[processed_count + i];
      block.rows[i] = reinterpret_cast<const uint8_t*>(rows.words + sample.row * rows.stride);
      block.addends[i] = sample.level << kBlockCountBits | 1;
    }
    size_t flag = 0;
    for (; is_uniform_block && flag + kCountStripFlags <= end; flag += kCountStripFlags)
      CountStrip(block, flag, processed_count > 0, totals);
    for (; flag + kWideStripFlags <= end; flag += kWideStripFlags)
      SumStrip<kWideStripFlags>(block, flag, processed_count > 0, totals);
    for (; flag < end; flag += kKernelWidth)
      SumStrip<kKernelWidth>(block, flag, processed_count > 0, totals);
  }
}

void SubtractTotals(const PackedTotal* subtrahend, std::span<PackedTotal> totals) {
  for (size_t i = 0; i < totals.size(); i += hn::Lanes(kTotals)) {
    hn::StoreU(hn::Sub(hn::LoadU(kTotals, &totals[i]), hn::LoadU(kTotals, subtrahend + i)), kTotals,
               &totals[i]);
  }
}

// Converts `number`, which must be below 2^52, by storing it in the mantissa of 2^52 and
// subtracting 2^52.
HWY_INLINE hn::Vec<decltype(kScores)> ToDouble(hn::Vec<decltype(kTotals)> number) {
  const auto offset = hn::Set(kScores, 0x1p52);
  return hn::Sub(hn::Or(hn::BitCast(kScores, number), offset), offset);
}

// Uses no fused multiply-add, so that all instruction sets round identically.
double ScoreSplits(std::span<const PackedTotal> sides, PackedTotal node_total, double* scores) {
  const auto node_count = hn::Set(kScores, UnpackCount(node_total));
  const auto node_sum = hn::Set(kScores, UnpackSum(node_total));
  const auto invalid_score = hn::Set(kScores, -1);
  auto best = invalid_score;
  for (size_t i = 0; i < sides.size(); i += hn::Lanes(kScores)) {
    const auto side = hn::LoadU(kTotals, &sides[i]);
    const auto count = ToDouble(hn::And(side, hn::Set(kTotals, (1 << kCountBits) - 1)));
    const auto sum = ToDouble(hn::ShiftRight<kCountBits>(side));
    const auto excess = hn::Sub(hn::Mul(sum, node_count), hn::Mul(node_sum, count));
    const auto count_product = hn::Mul(count, hn::Sub(node_count, count));
    const auto score = hn::IfThenElse(hn::Eq(count_product, hn::Zero(kScores)), invalid_score,
                                      hn::Div(hn::Mul(excess, excess), count_product));
    hn::StoreU(score, kScores, scores + i);
    best = hn::Max(best, score);
  }
  return hn::GetLane(hn::MaxOfLanes(kScores, best));
}

size_t FindScoreAtLeast(std::span<const double> scores, size_t start, double min_score) {
  const size_t lanes = hn::Lanes(kScores);
  while (start + lanes <= scores.size() &&
         hn::AllTrue(kScores,
                     hn::Lt(hn::LoadU(kScores, &scores[start]), hn::Set(kScores, min_score)))) {
    start += lanes;
  }
  while (start < scores.size() && scores[start] < min_score) ++start;
  return start;
}

}  // namespace espalier::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace espalier {

HWY_EXPORT(SumFlags);
HWY_EXPORT(SubtractTotals);
HWY_EXPORT(ScoreSplits);
HWY_EXPORT(FindScoreAtLeast);

void SumFlags(FlagRows rows, std::span<const QuantizedSample> samples, size_t end,
              PackedTotal* totals) {
  HWY_DYNAMIC_DISPATCH(SumFlags)(rows, samples, end, totals);
}
void SubtractTotals(const PackedTotal* subtrahend, std::span<PackedTotal> totals) {
  HWY_DYNAMIC_DISPATCH(SubtractTotals)(subtrahend, totals);
}
double ScoreSplits(std::span<const PackedTotal> sides, PackedTotal node_total, double* scores) {
  return HWY_DYNAMIC_DISPATCH(ScoreSplits)(sides, node_total, scores);
}
size_t FindScoreAtLeast(std::span<const double> scores, size_t start, double min_score) {
  return HWY_DYNAMIC_DISPATCH(FindScoreAtLeast)(scores, start, min_score);
}

}  // namespace espalier
#endif
