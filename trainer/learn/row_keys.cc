#include "trainer/learn/row_keys.h"

#include "base/random.h"

namespace espalier {

RowKeys::RowKeys(const std::vector<OptionValues>& measured, const EncodedData& data)
    : measured_(measured), data_(data), measured_row_count_(measured[0].codes.size()) {
  if (row_count() == measured_row_count_) return;
  features_.resize(measured.size());
  for (int feature = 0; feature < data.matrix.feature_count(); ++feature)
    features_[data.features[feature].operand].push_back(feature);
  for (size_t option = 0; option < measured.size(); ++option) {
    for (const int64_t key : measured[option].keys) {
      uint64_t bin_hash = 0;
      for (const int feature : features_[option])
        bin_hash += DeriveSeed(feature, FindBin(data.features[feature], key));
      if (!features_[option].empty()) key_by_bin_hash_.try_emplace(bin_hash, key);
    }
  }
}

int64_t RowKeys::GetKey(int row, int option) const {
  if (row < measured_row_count_) return measured_[option][row];
  uint64_t bin_hash = 0;
  for (const int feature : features_[option])
    bin_hash += DeriveSeed(feature, data_.matrix.bin(row, feature));
  const auto found = key_by_bin_hash_.find(bin_hash);
  return found != key_by_bin_hash_.end() ? found->second
                                         : measured_[option][row % measured_row_count_];
}

}  // namespace espalier
