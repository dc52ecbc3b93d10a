#include "trainer/input/tables/parent_options.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "base/bits.h"
#include "base/parallel.h"

namespace espalier {
namespace {

// Comparing more rows would not eliminate further candidates.
constexpr int kMaxComparedRows = 512;

// Returns a bit set of the first `row_count` rows whose code satisfies `predicate`.
template <typename Predicate>
Bits BuildRowMask(const OptionValues& values, int row_count, Predicate predicate) {
  Bits bits(CountWords(row_count));
  for (int row = 0; row < row_count; ++row) SetBit(bits, row, predicate(values.codes[row]));
  return bits;
}

}  // namespace

void InferParentOptions(const Table& table, Dataset& dataset) {
  // With fewer rows, some switch would match by coincidence.
  const double min_row_count = 8 + std::log2(1 + dataset.options.size());
  const int row_count = std::min(table.row_count(), kMaxComparedRows);
  if (table.extents.empty() || row_count < min_row_count) return;
  // A parent is user-settable, so some file lists it as "is not set".
  absl::flat_hash_map<Bits, std::vector<int>> switches_by_row_mask;
  for (int i = 0; i < std::ssize(dataset.options); ++i) {
    const Option& option = dataset.options[i];
    if (option.kind > OptionKind::kTristate ||
        !std::ranges::contains(table.columns[i].tags,
                               MakeTag({.name = {}, .value = {}, .form = Form::kUnset})))
      continue;
    const int64_t off_key = AbsentValue(Domain{option}).key;
    switches_by_row_mask[BuildRowMask(dataset.values[i], row_count, [&](int code) {
      return dataset.values[i].keys[code] != off_key;
    })].push_back(i);
  }
  RunParallelLoop(static_cast<int>(dataset.options.size()), [&](int i) {
    const std::vector<Tag>& tags = table.columns[i].tags;
    if (!std::ranges::contains(tags, kOmittedTag)) return;
    const auto found = switches_by_row_mask.find(BuildRowMask(
        dataset.values[i], row_count, [&](int code) { return tags[code] != kOmittedTag; }));
    if (found == switches_by_row_mask.end()) return;
    // If several switches have the same row mask, the parent's name must be a prefix of the
    // option's.
    for (const int candidate : found->second) {
      if (candidate != i && (found->second.size() == 1 ||
                             dataset.options[i].name.starts_with(dataset.options[candidate].name)))
        dataset.options[i].parent = candidate;
    }
  });
}

}  // namespace espalier
