#include "model/kernel.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

#include "absl/container/fixed_array.h"
#include "absl/container/inlined_vector.h"

// Accumulators are stored in arrays, which cannot hold the sizeless vectors of these targets.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/kernel.cc"
#include "hwy/foreach_target.h"  // Must come before highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace espalier::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, 16> kFloats;
constexpr size_t kLanes = hn::MaxLanes(kFloats);
constexpr size_t kVectors = 4;
using Floats = hn::Vec<decltype(kFloats)>;

HWY_INLINE Floats LoadBins(const uint8_t* bins) {
  return hn::ConvertTo(kFloats,
                       hn::PromoteTo(hn::Rebind<int32_t, decltype(kFloats)>(),
                                     hn::LoadU(hn::Rebind<uint8_t, decltype(kFloats)>(), bins)));
}

// Calls `consume(index of the first point, kernel - 1)` for each vector of points.
template <typename Consumer>
HWY_INLINE void ForEachVector(std::span<const KernelFeature> features,
                              std::span<const float> origin_distances, const float* positions,
                              Consumer consume) {
  // For a flag b and a position p from 0 to 1, |b - p| is b + p - 2 p b.
  struct Flag {
    const uint8_t* bins;
    float factor;
  };
  absl::FixedArray<Flag, 64> flag_buffer(features.size());
  absl::InlinedVector<size_t, 64> other_features;
  size_t flag_count = 0;
  for (size_t f = 0; f < features.size(); ++f) {
    if (features[f].span != 1) {
      other_features.push_back(f);
      continue;
    }
    // An unconditional store is cheaper than an unpredictable branch.
    flag_buffer[flag_count] = {features[f].bins, -2 * features[f].weight * positions[f]};
    flag_count += positions[f] != 0 ? 1 : 0;
  }
  const std::span<const Flag> flags(flag_buffer.data(), flag_count);
  const float constant =
      std::accumulate(flags.begin(), flags.end(), 0.0F,
                      [](float sum, const Flag& flag) { return sum - flag.factor / 2; });
  const Floats one = hn::Set(kFloats, 1);
  for (size_t first = 0; first < origin_distances.size(); first += kVectors * kLanes) {
    std::array<Floats, kVectors> sums;
    for (size_t v = 0; v < kVectors; ++v)
      sums[v] = hn::Add(hn::LoadU(kFloats, &origin_distances[first + v * kLanes]),
                        hn::Set(kFloats, constant));
    for (const auto& [bins, factor] : flags) {
      for (size_t v = 0; v < kVectors; ++v)
        sums[v] = hn::Add(sums[v],
                          hn::Mul(hn::Set(kFloats, factor), LoadBins(bins + first + v * kLanes)));
    }
    for (const size_t f : other_features) {
      const KernelFeature& feature = features[f];
      const Floats unit =
          hn::Set(kFloats, feature.span == 0 ? 1 : 1 / static_cast<float>(feature.span));
      for (size_t v = 0; v < kVectors; ++v) {
        const Floats difference =
            hn::Sub(LoadBins(feature.bins + first + v * kLanes), hn::Set(kFloats, positions[f]));
        const Floats distance = hn::Min(one, hn::Mul(hn::Abs(difference), unit));
        const Floats weight = hn::Add(hn::Set(kFloats, feature.weight),
                                      hn::Mul(hn::Set(kFloats, feature.square_weight), distance));
        sums[v] = hn::Add(sums[v], hn::Mul(weight, distance));
      }
    }
    for (size_t v = 0; v < kVectors; ++v)
      consume(first + v * kLanes, hn::Div(hn::Neg(sums[v]), hn::Add(one, sums[v])));
  }
}

void StoreKernel(std::span<const KernelFeature> features, std::span<const float> origin_distances,
                 const float* positions, float* out) {
  ForEachVector(features, origin_distances, positions, [out](size_t first, Floats kernel) HWY_ATTR {
    hn::StoreU(kernel, kFloats, out + first);
  });
}

// Uses 16 accumulators at any vector width, so that every instruction set rounds identically.
double SumKernel(std::span<const KernelFeature> features, std::span<const float> origin_distances,
                 const float* positions, const float* coefficients) {
  std::array<float, 16> sums = {};
  ForEachVector(features, origin_distances, positions, [&](size_t first, Floats kernel) HWY_ATTR {
    float* sum = &sums[first % sums.size()];
    hn::StoreU(
        hn::Add(hn::LoadU(kFloats, sum), hn::Mul(kernel, hn::LoadU(kFloats, coefficients + first))),
        kFloats, sum);
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace espalier::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace espalier {

HWY_EXPORT(StoreKernel);
HWY_EXPORT(SumKernel);

Kernel::Kernel(size_t point_count, std::vector<KernelFeature> features)
    : features_(std::move(features)), origin_distances_(PadPointCount(point_count)) {
  for (const KernelFeature& feature : features_) {
    if (feature.span != 1) continue;
    const float weight = feature.weight;
    std::transform(
        origin_distances_.begin(), origin_distances_.end(), feature.bins, origin_distances_.begin(),
        [weight](float sum, uint8_t bin) { return sum + weight * static_cast<float>(bin); });
  }
}

void Kernel::EvaluateAtPoints(const float* positions, float* out) const {
  HWY_DYNAMIC_DISPATCH(StoreKernel)(features_, origin_distances_, positions, out);
}

double Kernel::ComputeWeightedSum(const float* positions, const float* coefficients) const {
  return HWY_DYNAMIC_DISPATCH(SumKernel)(features_, origin_distances_, positions, coefficients);
}

}  // namespace espalier
#endif
