// Maps the rows of a matrix (measured rows, followed by pool rows) back to option keys.

#ifndef ESPALIER_TRAINER_LEARN_ROW_KEYS_H_
#define ESPALIER_TRAINER_LEARN_ROW_KEYS_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "trainer/learn/tree/encoding.h"

namespace espalier {

// Both constructor arguments must outlive the object.
class RowKeys {
 public:
  RowKeys(const std::vector<OptionValues>& measured, const EncodedData& data);

  int row_count() const { return data_.matrix.row_count(); }

  // Returns the key of `option` in `row`. For a pool row, returns a measured key that falls into
  // the same bins; if the matrix has no feature for `option`, returns the key of some measured row.
  int64_t GetKey(int row, int option) const;
  // Returns a function from an option index to its key in `row`.
  auto MakeKeyGetter(int row) const {
    return [this, row](int option) { return GetKey(row, option); };
  }

 private:
  const std::vector<OptionValues>& measured_;
  const EncodedData& data_;
  int measured_row_count_;
  std::vector<std::vector<int>> features_;  // Feature indices of each option.
  absl::flat_hash_map<uint64_t, int64_t> key_by_bin_hash_;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_ROW_KEYS_H_
