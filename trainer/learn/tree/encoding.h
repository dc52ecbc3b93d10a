// Encodes options as features for tree growing, and converts splits on features back to tests.

#ifndef ESPALIER_TRAINER_LEARN_TREE_ENCODING_H_
#define ESPALIER_TRAINER_LEARN_TREE_ENCODING_H_

#include <bitset>
#include <cstdint>
#include <vector>

#include "model/model.h"
#include "trainer/input/tables/option_domain.h"
#include "trainer/learn/tree/matrix.h"

namespace espalier {

using BinSet = std::bitset<kMaxBins>;

// Maps the keys of an option, or the sums of a tally, to bins.
struct Feature {
  TestKind kind = TestKind::kAbove;
  int operand = 0;  // The option index, or for kTallyAbove the tally index.
  // Unless `kind` is kInSet: the minimum and maximum key observed in each bin.
  std::vector<int64_t> min_keys = {};
  std::vector<int64_t> max_keys = {};
  // If `kind` is kInSet: the keys in each bin.
  std::vector<std::vector<int64_t>> bin_keys = {};
};

struct EncodedData {
  std::vector<Feature> features;  // Parallel to the features of `matrix`.
  Matrix matrix;
};

// Encodes the `values` of `options` as a feature matrix. An option with up to three values becomes
// flags. A numeric option with more than kMaxBins values is binned at its quantiles, and a
// categorical one is spread over several features. A constant option has no feature.
EncodedData EncodeOptions(const std::vector<Option>& options,
                          const std::vector<OptionValues>& values, int row_count);

// Returns the bitset of the rows whose key equals `key`.
Bits FindRowsWithKey(const OptionValues& values, int64_t key);

// Returns the bin of `key`. An ordered feature gives the first bin whose maximum is at least `key`,
// or the last bin. Returns -1 if `key` is below kAbsent or is an unknown category.
int FindBin(const Feature& feature, int64_t key);

// Returns the number of options that have at least one feature.
int CountOptions(const EncodedData& data);

// Sets the key range of each bin of the ordered `feature`, and returns its column. If quantile
// binning is needed, about half of the bins are allocated to `focus_keys`, unless that is empty.
BinnedColumn BinOrderedValues(const OptionValues& values, Feature& feature,
                              const std::vector<int64_t>& focus_keys = {});

// Appends a feature to `data` for the tally with index `tally`, whose sum in each row is in `sums`.
// The sums of `focus_rows` are the `focus_keys` of BinOrderedValues.
void AddTallyFeature(int tally, std::vector<int64_t> sums, const std::vector<int>& focus_rows,
                     EncodedData& data);

// Returns the test that a key's bin is greater than `threshold`. The unobserved keys between bins
// `threshold` and `threshold` + 1 pass the test if `gap_passes` is true.
Test MakeThresholdTest(const Feature& feature, int threshold, bool gap_passes = true);

// Returns the test that a key's bin is in `bins`, or its complement, in which case `is_inverted` is
// set to true.
Test MakeSetTest(const Feature& feature, const BinSet& bins, bool& is_inverted);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_TREE_ENCODING_H_
