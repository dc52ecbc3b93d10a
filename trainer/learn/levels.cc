#include "trainer/learn/levels.h"

#include <deque>
#include <numeric>
#include <optional>
#include <ranges>
#include <set>

#include "base/parallel.h"
#include "model/guard.h"

namespace espalier {
namespace {

// The bins from `first` to `last`, inclusive.
struct BinRange {
  int first = 0;
  int last = 0;
  auto operator<=>(const BinRange&) const = default;  // NOLINT(modernize-use-nullptr)
};

std::optional<KeyInterval> MakeKeyInterval(const Feature& feature, BinRange range) {
  if (feature.kind != TestKind::kInSet)
    return KeyInterval{feature.operand, feature.min_keys[range.first],
                       feature.max_keys[range.last]};
  const std::vector<int64_t>& keys = feature.bin_keys[range.first];
  return keys.size() == 1 ? std::optional(KeyInterval{feature.operand, keys[0], keys[0]})
                          : std::nullopt;
}

std::set<BinRange> ListBinRanges(const Feature& feature, int bin_count, int max_values) {
  std::set<BinRange> ranges;
  for (int bin = 0;
       bin < bin_count && (bin_count <= max_values || feature.kind == TestKind::kInSet); ++bin) {
    if (feature.kind == TestKind::kInSet || feature.min_keys[bin] == feature.max_keys[bin])
      ranges.insert({bin, bin});
  }
  if (feature.kind == TestKind::kInSet) return ranges;
  const int first = feature.min_keys[0] == kAbsent ? 1 : 0;
  if (first == 1) ranges.insert({{0, 0}, {1, bin_count - 1}});
  for (const int width : {(bin_count - first) / 4, (bin_count - first) / 2}) {
    if (width > 1) ranges.insert({{first, first + width - 1}, {bin_count - width, bin_count - 1}});
  }
  return ranges;
}

std::vector<LevelRows> FindFlagLevels(const EncodedData& data, int flag) {
  const Feature& feature = data.features[flag];
  const Bits& bits = data.matrix.flag_column(flag);
  std::vector<LevelRows> levels;
  for (const int bin : {0, 1}) {
    if (const std::optional<KeyInterval> interval = MakeKeyInterval(feature, {bin, bin}))
      levels.push_back({*interval, flag, &bits, bin == 0 ? ~uint64_t{0} : 0});
  }
  // A number with three values is encoded as two flags; its middle value sets only the first.
  if (feature.kind == TestKind::kAbove && flag + 1 < data.matrix.flag_count() &&
      data.features[flag + 1].operand == feature.operand) {
    LevelRows& middle = levels.emplace_back(
        LevelRows{.interval = {feature.operand, feature.min_keys[1], feature.min_keys[1]},
                  .feature = flag,
                  .owned_bits = bits});
    for (size_t i = 0; i < bits.size(); ++i)
      middle.owned_bits[i] &= ~data.matrix.flag_column(flag + 1)[i];
  }
  return levels;
}

std::vector<LevelRows> FindBinnedLevels(const EncodedData& data, int index, int max_values) {
  const BinnedColumn& column = data.matrix.binned_column(index);
  std::vector<LevelRows> levels;
  for (const BinRange range : ListBinRanges(data.features[index], column.bin_count, max_values)) {
    const std::optional<KeyInterval> interval = MakeKeyInterval(data.features[index], range);
    if (!interval) continue;
    Bits row_bits(CountWords(column.bins.size()));
    for (size_t word = 0; word < row_bits.size(); ++word) {
      uint64_t bits = 0;
      for (size_t row = word * 64; row < std::min(column.bins.size(), word * 64 + 64); ++row)
        bits |= uint64_t{static_cast<uint8_t>(column.bins[row] - range.first) <=
                         range.last - range.first}
                << row % 64;
      row_bits[word] = bits;
    }
    levels.push_back({.interval = *interval, .feature = index, .owned_bits = std::move(row_bits)});
  }
  return levels;
}

}  // namespace

std::vector<LevelRows> FindLevels(const EncodedData& data, int max_values) {
  const Matrix& x = data.matrix;
  std::vector<std::vector<LevelRows>> by_feature(x.feature_count());
  RunParallelLoop(x.feature_count(), [&](int feature) {
    by_feature[feature] = feature < x.flag_count() ? FindFlagLevels(data, feature)
                                                   : FindBinnedLevels(data, feature, max_values);
    for (LevelRows& level : by_feature[feature]) {
      const auto one_count = static_cast<int>(CountBits(level.bits()));
      level.row_count = level.flip_mask != 0 ? x.row_count() - one_count : one_count;
    }
  });
  return by_feature | std::views::join | std::views::as_rvalue | std::ranges::to<std::vector>();
}

Guard MakeIntervalGuard(const std::vector<Option>& options,
                        const std::vector<KeyInterval>& intervals) {
  std::deque<Test> tests;
  std::vector<PathStep> steps;
  const auto add_step = [&](Test test, bool passes) {
    steps.push_back({&tests.emplace_back(std::move(test)), passes});
  };
  for (const auto [index, low, high] : intervals) {
    const Option& option = options[index];
    if (HasCategories(option.kind)) {
      std::vector<int> categories(low == kAbsent ? option.categories.size() : 1);
      std::iota(categories.begin(), categories.end(), low == kAbsent ? 0 : low);
      add_step({TestKind::kInSet, index, 0, std::move(categories)}, low != kAbsent);
      continue;
    }
    if (low > option.min) add_step({TestKind::kAbove, index, low - 1}, true);
    if (low == option.min && option.may_be_absent)
      add_step({TestKind::kAbove, index, kAbsent}, true);
    if (high < option.max) add_step({TestKind::kAbove, index, high}, false);
  }
  return MakePathGuard(steps);
}

}  // namespace espalier
