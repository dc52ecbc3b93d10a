#include "base/bits.h"

#include <array>
#include <numeric>
#include <span>

// Accumulators are stored in arrays, which cannot hold the sizeless vectors of these targets.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/bits.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace espalier::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<uint64_t> kWords;
constexpr hn::ScalableTag<double> kDoubles;

size_t CountCommonBits(std::span<const uint64_t> a, std::span<const uint64_t> b) {
  const size_t lanes = hn::Lanes(kWords);
  auto counts = hn::Zero(kWords);
  size_t i = 0;
  for (; i + lanes <= a.size(); i += lanes) {
    counts = hn::Add(
        counts, hn::PopulationCount(hn::And(hn::LoadU(kWords, &a[i]), hn::LoadU(kWords, &b[i]))));
  }
  size_t count = hn::GetLane(hn::SumOfLanes(kWords, counts));
  for (; i < a.size(); ++i) count += hwy::PopCount(a[i] & b[i]);
  return count;
}

// Uses 16 accumulators at any vector width, so that every instruction set rounds identically.
double SumMaskedValues(std::span<const uint64_t> bits, const double* values) {
  constexpr size_t kAccumulatorCount = 16;
  constexpr size_t kWidth = hn::MaxLanes(kDoubles);
  std::array<hn::Vec<decltype(kDoubles)>, kAccumulatorCount / kWidth> sums;
  sums.fill(hn::Zero(kDoubles));
  for (const uint64_t word : bits) {
    const auto broadcast = hn::Set(kWords, word);
#pragma GCC unroll 64
    for (size_t bit = 0; bit < 64; bit += kWidth, values += kWidth) {
      const auto mask = hn::RebindMask(
          kDoubles, hn::TestBit(broadcast,
                                hn::Shl(hn::Set(kWords, uint64_t{1} << bit), hn::Iota(kWords, 0))));
      auto& sum = sums[bit % kAccumulatorCount / kWidth];
      sum = hn::Add(sum, hn::IfThenElseZero(mask, hn::LoadU(kDoubles, values)));
    }
  }
  std::array<double, kAccumulatorCount> lanes;
  for (size_t v = 0; v < sums.size(); ++v) hn::StoreU(sums[v], kDoubles, &lanes[v * kWidth]);
  return std::accumulate(lanes.begin(), lanes.end(), 0.0);
}

}  // namespace espalier::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace espalier {

HWY_EXPORT(CountCommonBits);
HWY_EXPORT(SumMaskedValues);

size_t CountCommonBits(std::span<const uint64_t> a, std::span<const uint64_t> b) {
  // For a single word, a scalar population count is cheaper than the dispatch.
  if (a.size() == 1) return hwy::PopCount(a[0] & b[0]);
  return HWY_DYNAMIC_DISPATCH(CountCommonBits)(a, b);
}
double SumMaskedValues(std::span<const uint64_t> bits, const double* values) {
  return HWY_DYNAMIC_DISPATCH(SumMaskedValues)(bits, values);
}

}  // namespace espalier
#endif
