#include "trainer/learn/tree/encoding.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "base/vectors.h"
#include "trainer/input/tables/table.h"

namespace espalier {
namespace {

// With up to this many values, flags can express every split that bins can.
constexpr size_t kMaxValuesAsFlags = 3;
// Number of rows sampled to estimate kMaxBins quantiles.
constexpr int kQuantileSampleSize = 1 << 14;
// An option with more keys than this is numeric, and is binned from a sample of its rows.
constexpr size_t kMaxScannedKeys = 4 * kMaxCategories;

struct EncodedOption {
  std::vector<Feature> flag_features;
  std::vector<Bits> flags;
  std::vector<Feature> binned_features;
  std::vector<BinnedColumn> binned;
};

// Returns the distinct keys among the first kMaxScannedKeys of `values`, in ascending order.
std::vector<int64_t> CollectDistinctKeys(const OptionValues& values) {
  const size_t count = std::min<size_t>(values.keys.size(), kMaxScannedKeys);
  std::vector<int64_t> keys(values.keys.begin(), values.keys.begin() + count);
  SortAndDeduplicate(keys);
  return keys;
}

// Returns the even-numbered bits of `word`, packed into the lower 32 bits.
uint64_t ExtractEvenBits(uint64_t word) {
  constexpr std::array<uint64_t, 6> kMasks = {0x5555555555555555, 0x3333333333333333,
                                              0x0F0F0F0F0F0F0F0F, 0x00FF00FF00FF00FF,
                                              0x0000FFFF0000FFFF, 0x00000000FFFFFFFF};
  word &= kMasks[0];
  for (size_t i = 1; i < kMasks.size(); ++i) {
    word = (word | word >> (1U << (i - 1))) & kMasks[i];
  }
  return word;
}

// Returns the bitset of the rows for which `is_on(key)` is true.
template <typename IsOn>
Bits BuildFlagColumn(const OptionValues& values, IsOn is_on) {
  const PackedCodes& codes = values.codes;
  Bits bits(CountWords(codes.size()));
  if (codes.width() > 2) {
    for (int row = 0; row < codes.size(); ++row) {
      SetBit(bits, row, is_on(values[row]));
    }
    return bits;
  }
  // Codes of 1 or 2 bits are mapped one 64-bit word at a time.
  std::array<uint64_t, 4> code_masks = {};
  for (size_t code = 0; code < values.keys.size(); ++code) {
    code_masks[code] = is_on(values.keys[code]) ? ~uint64_t{0} : 0;
  }
  const auto select_bits = [](uint64_t selector, uint64_t if_zero, uint64_t if_one) {
    return (~selector & if_zero) | (selector & if_one);
  };
  const std::vector<uint64_t>& words = codes.words();
  if (codes.width() == 1) {
    for (size_t i = 0; i < words.size(); ++i)
      bits[i] = select_bits(words[i], code_masks[0], code_masks[1]);
  } else {
    for (size_t i = 0; i < words.size(); ++i) {
      bits[i / 2] |= ExtractEvenBits(select_bits(
                         words[i] >> 1, select_bits(words[i], code_masks[0], code_masks[1]),
                         select_bits(words[i], code_masks[2], code_masks[3])))
                     << i % 2 * 32;
    }
  }
  if (codes.size() % 64 != 0) bits.back() &= (uint64_t{1} << codes.size() % 64) - 1;
  return bits;
}

std::vector<uint8_t> MapCodesToBins(const PackedCodes& codes,
                                    const std::vector<uint8_t>& bin_by_code) {
  std::vector<uint8_t> bins(codes.size());
  for (int row = 0; row < codes.size(); ++row) bins[row] = bin_by_code[codes[row]];
  return bins;
}

// Returns the maximum key of each bin except the last.
std::vector<int64_t> ComputeBinEdges(const OptionValues& values,
                                     const std::vector<int64_t>& focus_keys) {
  std::vector<int64_t> edges = CollectDistinctKeys(values);
  if (edges.size() > kMaxBins || values.keys.size() > kMaxScannedKeys) {
    const int64_t row_count = values.codes.size();
    std::vector<int64_t> sample(std::min<int64_t>(row_count, kQuantileSampleSize));
    for (size_t i = 0; i < sample.size(); ++i) {
      sample[i] = values[static_cast<int>(i * row_count / sample.size())];
    }
    for (const size_t base_size = sample.size();
         !focus_keys.empty() && sample.size() < 2 * base_size;) {
      sample.append_range(focus_keys);
    }
    std::ranges::sort(sample);
    edges.clear();
    // A frequent key uses one bin; the remaining bins are divided among the remaining keys.
    for (auto it = sample.begin(); it != sample.end();) {
      const ptrdiff_t remaining_bins = kMaxBins - static_cast<ptrdiff_t>(edges.size());
      edges.push_back(*it == kAbsent ? kAbsent : it[(sample.end() - it - 1) / remaining_bins]);
      it = std::upper_bound(it, sample.end(), edges.back());
    }
  }
  edges.pop_back();
  return edges;
}

// Appends the features of a categorical option to `out`. Each category has a dedicated bin in one
// feature. If there are several features, the last bin of each holds all other categories.
void BinCategories(const OptionValues& values, const Feature& prototype, EncodedOption& out) {
  std::map<int64_t, int> row_count_by_key;
  std::vector<int> row_count_by_code(values.keys.size());
  for (int row = 0; row < values.codes.size(); ++row) ++row_count_by_code[values.codes[row]];
  for (size_t code = 0; code < values.keys.size(); ++code) {
    row_count_by_key[values.keys[code]] += row_count_by_code[code];
  }
  std::vector<std::pair<int64_t, int>> keys_by_frequency(row_count_by_key.begin(),
                                                         row_count_by_key.end());
  std::ranges::stable_sort(keys_by_frequency, std::greater(), &std::pair<int64_t, int>::second);
  const size_t keys_per_feature = keys_by_frequency.size() <= kMaxBins ? kMaxBins : kMaxBins - 1;
  for (size_t first = 0; first < keys_by_frequency.size(); first += keys_per_feature) {
    Feature& feature = out.binned_features.emplace_back(prototype);
    const size_t dedicated_bins = std::min(keys_per_feature, keys_by_frequency.size() - first);
    feature.bin_keys.resize(dedicated_bins + (dedicated_bins < keys_by_frequency.size() ? 1 : 0));
    absl::flat_hash_map<int64_t, uint8_t> bin_by_key;
    for (size_t i = 0; i < keys_by_frequency.size(); ++i) {
      const size_t bin = i >= first && i < first + dedicated_bins ? i - first : dedicated_bins;
      bin_by_key[keys_by_frequency[i].first] = static_cast<uint8_t>(bin);
      feature.bin_keys[bin].push_back(keys_by_frequency[i].first);
    }
    const std::vector<uint8_t> bin_by_code =
        MapElements(values.keys, [&](int64_t key) { return bin_by_key[key]; });
    out.binned.push_back({static_cast<int>(feature.bin_keys.size()), false,
                          MapCodesToBins(values.codes, bin_by_code)});
  }
}

EncodedOption EncodeOption(int index, const Option& option, const OptionValues& values) {
  const bool is_ordered = !HasCategories(option.kind);
  const Feature prototype = {is_ordered ? TestKind::kAbove : TestKind::kInSet, index};
  const std::vector<int64_t> keys = CollectDistinctKeys(values);
  EncodedOption out;
  if (keys.size() > kMaxValuesAsFlags || values.keys.size() > kMaxScannedKeys) {
    if (is_ordered) {
      out.binned.push_back(BinOrderedValues(values, out.binned_features.emplace_back(prototype)));
    } else {
      BinCategories(values, prototype, out);
    }
    return out;
  }
  // Two categories need only one flag.
  for (size_t i = is_ordered || keys.size() < 3 ? 1 : 0; i < keys.size(); ++i) {
    Feature& feature = out.flag_features.emplace_back(prototype);
    if (is_ordered) {
      feature.min_keys = {keys.front(), keys[i]};
      feature.max_keys = {keys[i - 1], keys.back()};
    } else {
      feature.bin_keys = {keys, {keys[i]}};
      std::erase(feature.bin_keys[0], keys[i]);
    }
    out.flags.push_back(BuildFlagColumn(
        values, [&](int64_t key) { return is_ordered ? key >= keys[i] : key == keys[i]; }));
  }
  return out;
}

}  // namespace

BinnedColumn BinOrderedValues(const OptionValues& values, Feature& feature,
                              const std::vector<int64_t>& focus_keys) {
  std::vector<int64_t> edges = ComputeBinEdges(values, focus_keys);
  const int bin_count = static_cast<int>(edges.size()) + 1;
  edges.resize(kMaxBins, INT64_MAX);
  feature.min_keys.assign(bin_count, INT64_MAX);
  feature.max_keys.assign(bin_count, INT64_MIN);
  std::vector<uint8_t> bin_by_code(values.keys.size());
  for (size_t code = 0; code < values.keys.size(); ++code) {
    const int64_t key = values.keys[code];
    // Branchless binary search.
    size_t bin = 0;
    for (size_t step = kMaxBins / 2; step > 0; step /= 2) {
      bin += step * static_cast<size_t>(edges[bin + step - 1] < key);
    }
    bin_by_code[code] = static_cast<uint8_t>(bin);
    feature.min_keys[bin] = std::min(feature.min_keys[bin], key);
    feature.max_keys[bin] = std::max(feature.max_keys[bin], key);
  }
  return {bin_count, true, MapCodesToBins(values.codes, bin_by_code)};
}

void AddTallyFeature(int tally, std::vector<int64_t> sums, const std::vector<int>& focus_rows,
                     EncodedData& data) {
  OptionValues values = {std::move(sums)};
  for (size_t row = 0; row < values.keys.size(); ++row) values.codes.AppendCode(row);
  const std::vector<int64_t> keys = GatherElements(values.keys, focus_rows);
  data.matrix = data.matrix.AppendFeatures({BinOrderedValues(
      values, data.features.emplace_back(Feature{TestKind::kTallyAbove, tally}), keys)});
}

EncodedData EncodeOptions(const std::vector<Option>& options,
                          const std::vector<OptionValues>& values, int row_count) {
  std::vector<EncodedOption> encoded_options =
      MapInParallel(options.size(), [&](int i) { return EncodeOption(i, options[i], values[i]); });
  std::vector<Feature> features;
  std::vector<Bits> flags;
  std::vector<BinnedColumn> binned;
  for (EncodedOption& encoded_option : encoded_options) {
    std::ranges::move(encoded_option.flag_features, std::back_inserter(features));
    std::ranges::move(encoded_option.flags, std::back_inserter(flags));
  }
  for (EncodedOption& encoded_option : encoded_options) {
    std::ranges::move(encoded_option.binned_features, std::back_inserter(features));
    std::ranges::move(encoded_option.binned, std::back_inserter(binned));
  }
  return {std::move(features), Matrix(row_count, std::move(flags), std::move(binned))};
}

Bits FindRowsWithKey(const OptionValues& values, int64_t key) {
  return BuildFlagColumn(values, [key](int64_t other) { return other == key; });
}

int FindBin(const Feature& feature, int64_t key) {
  if (key < kAbsent) return -1;
  if (feature.kind != TestKind::kInSet) {
    return static_cast<int>(
        std::lower_bound(feature.max_keys.begin(), feature.max_keys.end() - 1, key) -
        feature.max_keys.begin());
  }
  const auto it = std::ranges::find_if(
      feature.bin_keys, [&](const auto& keys) { return std::ranges::contains(keys, key); });
  return it == feature.bin_keys.end() ? -1 : static_cast<int>(it - feature.bin_keys.begin());
}

int CountOptions(const EncodedData& data) {
  std::set<int> options;
  for (const Feature& feature : data.features) options.insert(feature.operand);
  return static_cast<int>(options.size());
}

Test MakeThresholdTest(const Feature& feature, int threshold, bool gap_passes) {
  // No number lies between kAbsent and the minimum measured key.
  const int64_t lower_key = feature.max_keys[threshold];
  return {feature.kind, feature.operand,
          gap_passes || lower_key == kAbsent ? lower_key : feature.min_keys[threshold + 1] - 1};
}

Test MakeSetTest(const Feature& feature, const BinSet& bins, bool& is_inverted) {
  std::array<std::vector<int64_t>, 2> sides;
  for (size_t bin = 0; bin < feature.bin_keys.size(); ++bin) {
    sides[bins[bin] ? 1 : 0].append_range(feature.bin_keys[bin]);
  }
  // A set cannot contain kAbsent. Otherwise the smaller set is used, as it is more readable.
  const auto has_absent = [&](int side) { return std::ranges::contains(sides[side], kAbsent); };
  is_inverted = has_absent(1) || (!has_absent(0) && sides[0].size() < sides[1].size());
  std::vector<int64_t>& keys = sides[is_inverted ? 0 : 1];
  std::ranges::sort(keys);
  return {TestKind::kInSet, feature.operand, 0, {keys.begin(), keys.end()}};
}

}  // namespace espalier
