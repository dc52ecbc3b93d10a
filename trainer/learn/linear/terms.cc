#include "trainer/learn/linear/terms.h"

#include <algorithm>

namespace espalier {

TermColumns::TermColumns(const EncodedData& data) {
  // A step function with this many steps approximates a numeric option's effect to a few percent.
  constexpr int kMaxThresholdsPerFeature = 16;
  const Matrix& x = data.matrix;
  for (int f = 0; f < x.feature_count(); ++f) {
    const Feature& feature = data.features[f];
    const int bin_count = x.bin_count(f);
    if (feature.kind != TestKind::kInSet) {
      const int threshold_count = std::min(bin_count - 1, kMaxThresholdsPerFeature);
      for (int step = 1; step <= threshold_count; ++step) {
        const int threshold = step * bin_count / (threshold_count + 1) - 1;
        AddColumn(x, {f, threshold}, MakeThresholdTest(feature, threshold), false);
      }
      continue;
    }
    for (int bin = bin_count == 2 ? 1 : 0; bin < std::min(bin_count, 4 * kMaxThresholdsPerFeature);
         ++bin) {
      bool is_inverted = false;
      Test test = MakeSetTest(feature, BinSet().set(bin), is_inverted);
      AddColumn(x, {f, 0, BinSet().set(bin)}, std::move(test), is_inverted);
    }
  }
}

void TermColumns::AddColumn(const Matrix& x, const Split& split, Test test, bool is_inverted) {
  tests_.push_back(std::move(test));
  features_.push_back(split.feature);
  if (split.feature < x.flag_count() && !is_inverted) {
    columns_.push_back(&x.flag_column(split.feature));
    return;
  }
  Bits& bits = owned_columns_.emplace_back(CountWords(x.row_count()));
  for (int row = 0; row < x.row_count(); ++row) {
    SetBit(bits, row, split.MatchesRow(x, row) != is_inverted);
  }
  columns_.push_back(&bits);
}

}  // namespace espalier
