// The feature matrix that trees are grown on. A feature is either a flag (one bit per row) or
// binned (one byte per row); flags have the lowest indices. The matrix is stored both row-major,
// for summing, and column-major, for partitioning.

#ifndef ESPALIER_TRAINER_LEARN_TREE_MATRIX_H_
#define ESPALIER_TRAINER_LEARN_TREE_MATRIX_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/bits.h"

namespace espalier {

inline constexpr int kMaxBins = 256;

struct BinnedColumn {
  int bin_count = 0;
  bool is_ordered = true;
  std::vector<uint8_t> bins;  // Indexed by row.
};

class Matrix {
 public:
  Matrix(int row_count, std::vector<Bits> flags, std::vector<BinnedColumn> binned);

  int row_count() const { return row_count_; }
  int flag_count() const { return static_cast<int>(flags_->columns.size()); }
  int binned_count() const { return static_cast<int>(binned_.size()); }
  int feature_count() const { return flag_count() + binned_count(); }

  const Bits& flag_column(int feature) const { return flags_->columns[feature]; }
  const BinnedColumn& binned_column(int feature) const { return binned_[feature - flag_count()]; }

  // A flag has the two ordered bins 0 and 1.
  int bin_count(int feature) const {
    return feature < flag_count() ? 2 : binned_column(feature).bin_count;
  }
  bool is_ordered(int feature) const {
    return feature < flag_count() || binned_column(feature).is_ordered;
  }
  int bin(int row, int feature) const {
    return feature < flag_count() ? static_cast<int>(TestBit(flag_column(feature).data(), row))
                                  : binned_column(feature).bins[row];
  }

  // The number of 64-bit words per row of flags.
  size_t flag_stride() const { return CountWords(flag_count()); }
  const uint64_t* flag_row(size_t row) const { return flags_->rows.get() + row * flag_stride(); }
  const uint8_t* binned_row(size_t row) const { return binned_rows_.data() + row * binned_.size(); }

  // Returns a matrix with only `features`, which must be in ascending order.
  Matrix SelectFeatures(const std::vector<int>& features) const;

  // Returns a matrix with `extra_columns` appended. The flag storage is shared, not copied.
  Matrix AppendFeatures(std::vector<BinnedColumn> extra_columns) const;

  // Returns a matrix with `count` rows appended. `get_bin(i, feature)` gives the bins of the i-th
  // new row.
  Matrix AppendRows(int count, absl::FunctionRef<int(int, int)> get_bin) const;

  // Returns a hash of the bins of `row`.
  uint64_t HashRow(int row) const;

 private:
  struct FlagStorage {
    std::vector<Bits> columns;
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would zero it first.
    std::unique_ptr<uint64_t[]> rows;
  };

  void FillBinnedRows();

  int row_count_;
  std::shared_ptr<const FlagStorage> flags_;
  std::vector<BinnedColumn> binned_;
  std::vector<uint8_t> binned_rows_;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_TREE_MATRIX_H_
