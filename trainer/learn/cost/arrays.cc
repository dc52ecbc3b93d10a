#include "trainer/learn/cost/arrays.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

namespace espalier {
namespace {

// With only two lengths, a function's size is too often proportional to an option by coincidence.
constexpr size_t kMinDistinctLengths = 3;

template <typename Number>
size_t CountDistinct(std::vector<Number> numbers) {
  std::ranges::sort(numbers);
  return std::unique(numbers.begin(), numbers.end()) - numbers.begin();
}

// `threshold_literals` are the option's "greater than" literals, by ascending threshold. Returns
// nullopt if `values` has too few distinct values, or the literals cannot distinguish all of them.
std::optional<ArrayLength> MakeArrayLength(std::vector<int64_t> values,
                                           const std::vector<int>& threshold_literals,
                                           const LiteralRows& literals) {
  if (CountDistinct(values) < kMinDistinctLengths) return std::nullopt;
  int64_t level = std::ranges::min(values);
  std::vector<std::pair<int, double>> steps = {{-1, level}};
  for (const int literal : threshold_literals) {
    int64_t next = INT64_MAX;
    for (int row = 0; row < literals.row_count(); ++row) {
      if (TestBit(literals[literal].data(), row)) next = std::min(next, values[row]);
    }
    if (next > level) steps.emplace_back(literal, next - level);
    level = next;
  }
  if (steps.size() < CountDistinct(values)) return std::nullopt;
  return ArrayLength{std::move(values), std::move(steps)};
}

// Returns `sizes` divided by `length`, or an empty vector if a division has a remainder or `length`
// has too few distinct values in `rows`.
std::vector<float> ComputeElementSizes(const ArrayLength& length, const std::vector<size_t>& rows,
                                       const std::vector<float>& sizes) {
  std::vector<float> elements;
  std::vector<int64_t> values;
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto value = static_cast<float>(length.values[rows[i]]);
    if (value == 0 || std::fmod(sizes[i], value) != 0) return {};
    elements.push_back(sizes[i] / value);
    values.push_back(length.values[rows[i]]);
  }
  if (CountDistinct(std::move(values)) < kMinDistinctLengths) return {};
  return elements;
}

}  // namespace

std::vector<ArrayLength> FindArrayLengths(const Dataset& dataset, const std::vector<int>& rows,
                                          const LiteralRows& literals) {
  std::map<int, std::vector<int>> literals_by_option;
  for (const int literal : literals.enabling()) {
    if (dataset.options[literals.option(literal)].kind == OptionKind::kInteger)
      literals_by_option[literals.option(literal)].push_back(literal);
  }
  std::vector<ArrayLength> lengths;
  for (const auto& [option, threshold_literals] : literals_by_option) {
    std::vector<int64_t> values;
    values.reserve(rows.size());
    for (const int row : rows) values.push_back(std::max<int64_t>(0, dataset.values[option][row]));
    if (std::optional<ArrayLength> length =
            MakeArrayLength(std::move(values), threshold_literals, literals))
      lengths.push_back(*std::move(length));
  }
  return lengths;
}

const ArrayLength* DivideByLength(const std::vector<ArrayLength>& lengths, const Bits& present,
                                  std::vector<float>& sizes) {
  if (lengths.empty()) return nullptr;
  size_t min_distinct = CountDistinct(sizes);
  if (min_distinct < kMinDistinctLengths) return nullptr;
  std::vector<size_t> rows;
  ForEachSetBit(present, [&](size_t row) { rows.push_back(row); });
  // Select the length that yields the smallest number of distinct element sizes.
  const ArrayLength* best = nullptr;
  for (const ArrayLength& length : lengths) {
    const size_t count = CountDistinct(ComputeElementSizes(length, rows, sizes));
    if (count == 0 || count >= min_distinct) continue;
    best = &length;
    min_distinct = count;
  }
  if (best != nullptr) sizes = ComputeElementSizes(*best, rows, sizes);
  return best;
}

}  // namespace espalier
