#include "trainer/learn/tree/matrix.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/parallel.h"
#include "base/random.h"

namespace espalier {
namespace {

// The number of 64 x 64 bit blocks that are transposed together in vector lanes: one cache line of
// words.
constexpr size_t kParallelBlocks = 8;
using BitBlocks = std::array<std::array<uint64_t, kParallelBlocks>, 64>;

// Transposes each block by swapping off-diagonal quadrants recursively (Hacker's Delight, section
// 7-3).
void TransposeBlocks(BitBlocks& blocks) {
  uint64_t mask = 0xFFFFFFFF;
  for (int half = 32; half > 0; half /= 2, mask ^= mask << half) {
    for (int i = 0; i < 64; i = (i + half + 1) & ~half) {
      std::array<uint64_t, kParallelBlocks> upper = blocks[i];
      std::array<uint64_t, kParallelBlocks> lower = blocks[i + half];
      for (size_t b = 0; b < kParallelBlocks; ++b) {
        const uint64_t swapped = (upper[b] >> half ^ lower[b]) & mask;
        upper[b] ^= swapped << half;
        lower[b] ^= swapped;
      }
      blocks[i] = upper;
      blocks[i + half] = lower;
    }
  }
}

// Transposes words [`first`, `end`) of `columns` into the row-major array `out`.
void FillFlagRows(const std::vector<Bits>& columns, size_t row_count, size_t first, size_t end,
                  uint64_t* out) {
  const size_t stride = CountWords(columns.size());
  for (size_t word = 0; word < stride; ++word) {
    BitBlocks blocks = {};
    for (size_t c = word * 64; c < std::min(columns.size(), word * 64 + 64); ++c) {
      std::copy(&columns[c][first], &columns[c][end - 1] + 1, blocks[c % 64].begin());
    }
    TransposeBlocks(blocks);
    for (size_t row = first * 64; row < std::min(row_count, end * 64); ++row) {
      out[row * stride + word] = blocks[row % 64][row / 64 - first];
    }
  }
}

}  // namespace

Matrix::Matrix(int row_count, std::vector<Bits> flags, std::vector<BinnedColumn> binned)
    : row_count_(row_count), binned_(std::move(binned)) {
  auto storage = std::make_shared<FlagStorage>();
  storage->rows.reset(new uint64_t[row_count * CountWords(flags.size())]);
  storage->columns = std::move(flags);
  RunParallelChunks(static_cast<int>(CountWords(row_count)), kParallelBlocks,
                    [&](int first, int end) {
                      FillFlagRows(storage->columns, row_count, first, end, storage->rows.get());
                    });
  flags_ = std::move(storage);
  FillBinnedRows();
}

void Matrix::FillBinnedRows() {
  constexpr int kRowsInCache = 4096;
  const size_t stride = binned_.size();
  binned_rows_.resize(row_count_ * stride);
  RunParallelChunks(row_count_, kRowsInCache, [&](int first, int end) {
    for (size_t c = 0; c < stride; ++c) {
      const uint8_t* bins = binned_[c].bins.data();
      uint8_t* out = binned_rows_.data() + c;
      for (int row = first; row < end; ++row) out[row * stride] = bins[row];
    }
  });
}

Matrix Matrix::SelectFeatures(const std::vector<int>& features) const {
  std::vector<Bits> flags;
  std::vector<BinnedColumn> binned;
  for (const int feature : features) {
    if (feature < flag_count()) {
      flags.push_back(flag_column(feature));
    } else {
      binned.push_back(binned_column(feature));
    }
  }
  return {row_count_, std::move(flags), std::move(binned)};
}

Matrix Matrix::AppendFeatures(std::vector<BinnedColumn> extra_columns) const {
  Matrix extended = *this;
  std::ranges::move(extra_columns, std::back_inserter(extended.binned_));
  extended.FillBinnedRows();
  return extended;
}

Matrix Matrix::AppendRows(int count, absl::FunctionRef<int(int, int)> get_bin) const {
  std::vector<Bits> flags = flags_->columns;
  std::vector<BinnedColumn> binned = binned_;
  RunParallelLoop(feature_count(), [&](int feature) {
    if (feature < flag_count()) flags[feature].resize(CountWords(row_count_ + count));
    for (int row = row_count_; row < row_count_ + count; ++row) {
      if (feature < flag_count()) {
        flags[feature][row / 64] |= static_cast<uint64_t>(get_bin(row - row_count_, feature))
                                    << row % 64;
      } else {
        binned[feature - flag_count()].bins.push_back(get_bin(row - row_count_, feature));
      }
    }
  });
  return {row_count_ + count, std::move(flags), std::move(binned)};
}

uint64_t Matrix::HashRow(int row) const {
  uint64_t hash = 0;
  for (size_t i = 0; i < flag_stride(); ++i) hash += DeriveSeed(flag_row(row)[i], i);
  for (size_t i = 0; i < binned_.size(); ++i) {
    hash += DeriveSeed(i + 1, binned_row(row)[i]);
  }
  return hash;
}

}  // namespace espalier
