#include "trainer/learn/singleton_rows.h"

#include <map>
#include <ranges>

#include "base/vectors.h"
#include "trainer/learn/tree/encoding.h"

namespace espalier {
namespace {

std::vector<int> FindOptionSingletonRows(const Option& option, const OptionValues& values) {
  std::vector<int> singletons;
  if (values.keys.size() <= 2) {  // Fast path for most options: counts 64 rows per word.
    for (const int64_t key : values.keys) {
      if (const Bits rows = FindRowsWithKey(values, key); CountBits(rows) == 1)
        ForEachSetBit(rows, [&](size_t row) { singletons.push_back(static_cast<int>(row)); });
    }
    return singletons;
  }
  constexpr int kMultipleRows = -1;
  std::map<int64_t, int> row_by_key;
  for (int row = 0; row < values.codes.size(); ++row) {
    const int64_t key = values[row];
    if (option.kind >= OptionKind::kInteger && key > option.min && key < option.max) continue;
    if (const auto [entry, is_new] = row_by_key.try_emplace(key, row); !is_new)
      entry->second = kMultipleRows;
  }
  for (const auto& [key, row] : row_by_key) {
    if (row != kMultipleRows) singletons.push_back(row);
  }
  return singletons;
}

}  // namespace

std::vector<uint8_t> FindSingletonRows(const Dataset& dataset) {
  const std::vector<std::vector<int>> by_option =
      MapInParallel(dataset.options.size(), [&](int option) {
        return FindOptionSingletonRows(dataset.options[option], dataset.values[option]);
      });
  std::vector<uint8_t> is_singleton(dataset.row_count());
  for (const int row : by_option | std::views::join) is_singleton[row] = 1;
  return is_singleton;
}

}  // namespace espalier
