#include "trainer/learn/gaussian_process/matrix_product.h"

#include <array>

// Accumulators are stored in arrays, which cannot hold sizeless (scalable) vectors.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "trainer/learn/gaussian_process/matrix_product.cc"
#include "hwy/foreach_target.h"  // Must come before highway.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace espalier::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using FactorRef = Eigen::Ref<const Eigen::MatrixXf>;
using SumRef = Eigen::Ref<Eigen::MatrixXf>;

constexpr hn::CappedTag<float, kProductRows> kFloats;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(kFloats));
// Vectors per tile column. A tile of four columns occupies half of the vector registers.
constexpr int kTileVectors = kLanes == 16 ? 4 : 2;

// Accumulates the tile of the product at (`row`, `column`) in registers, and adds it to `sum`.
template <int kVectors, int kColumns>
HWY_INLINE void AddTile(const FactorRef& left, const FactorRef& right, Eigen::Index row,
                        Eigen::Index column, SumRef& sum) {
  std::array<hn::Vec<decltype(kFloats)>, size_t{kVectors} * kColumns> tile;
  tile.fill(hn::Zero(kFloats));
  const float* left_data = left.data() + row;
  const float* right_data = right.data() + column * right.outerStride();
  for (Eigen::Index k = 0; k < left.cols(); ++k, left_data += left.outerStride()) {
#pragma GCC unroll 16
    for (int i = 0; i < kVectors * kColumns; ++i) {
      tile[i] = hn::Add(
          tile[i], hn::Mul(hn::LoadU(kFloats, left_data + ptrdiff_t{i % kVectors} * kLanes),
                           hn::Set(kFloats, right_data[i / kVectors * right.outerStride() + k])));
    }
  }
#pragma GCC unroll 16
  for (int i = 0; i < kVectors * kColumns; ++i) {
    float* out = &sum(row + ptrdiff_t{i % kVectors} * kLanes, column + i / kVectors);
    hn::StoreU(hn::Add(hn::LoadU(kFloats, out), tile[i]), kFloats, out);
  }
}

template <int kVectors>
HWY_INLINE void AddTileRow(const FactorRef& left, const FactorRef& right, Eigen::Index row,
                           SumRef& sum) {
  Eigen::Index column = 0;
  for (; column + 4 <= sum.cols(); column += 4) AddTile<kVectors, 4>(left, right, row, column, sum);
  for (; column < sum.cols(); ++column) AddTile<kVectors, 1>(left, right, row, column, sum);
}

void AddProduct(const FactorRef& left, const FactorRef& right, SumRef sum) {
  constexpr int kTileRows = kTileVectors * kLanes;
  Eigen::Index row = 0;
  for (; row + kTileRows <= sum.rows(); row += kTileRows)
    AddTileRow<kTileVectors>(left, right, row, sum);
  for (; row < sum.rows(); row += kLanes) AddTileRow<1>(left, right, row, sum);
}

}  // namespace espalier::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace espalier {

HWY_EXPORT(AddProduct);

void AddProduct(const Eigen::Ref<const Eigen::MatrixXf>& left,
                const Eigen::Ref<const Eigen::MatrixXf>& right,
                const Eigen::Ref<Eigen::MatrixXf>& sum) {
  HWY_DYNAMIC_DISPATCH(AddProduct)(left, right, sum);
}

}  // namespace espalier
#endif
