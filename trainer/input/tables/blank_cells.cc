#include "trainer/input/tables/blank_cells.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/text.h"

namespace espalier {
namespace {

// Maximum probability that randomly missing values are classified as "not applicable". The test is
// Bonferroni-corrected for the number of columns and values compared.
constexpr double kMaxCoincidenceProbability = 0.01;

// Returns, for each of `other.texts`, the number of `blank_rows` that have it. The count is 0 for a
// text that is itself blank or occurs in `filled_rows`. Returns an empty vector if that excludes
// every text.
std::vector<int> CountAlwaysBlankRows(const Column& other, const std::vector<int>& blank_rows,
                                      const std::vector<int>& filled_rows) {
  std::vector<uint8_t> is_excluded = FindBlanks(other);
  auto candidate_count = std::ranges::count(is_excluded, 0);
  for (size_t i = 0; i < filled_rows.size() && candidate_count > 0; ++i)
    candidate_count -= std::exchange(is_excluded[other.codes[filled_rows[i]]], 1) == 0 ? 1 : 0;
  if (candidate_count == 0) return {};
  std::vector<int> counts(is_excluded.size());
  for (const int row : blank_rows)
    counts[other.codes[row]] += is_excluded[other.codes[row]] == 0 ? 1 : 0;
  return counts;
}

// Returns true if `text` is neither a number, a Boolean, a missing-value token nor an error value.
bool IsLabel(absl::string_view text) {
  return !IsMissingNumber(text) && !IsErrorCell(text) &&
         !internal::ScanDecimal(ToText(text)).is_valid &&
         ParseBoolean(ToText(text)).key == kUnreadable;
}

}  // namespace

std::vector<uint8_t> FindBlanks(const Column& column) {
  if (column.from_files()) return std::vector<uint8_t>(column.texts.size());
  const auto texts = column.texts.view();
  // In a categorical column, `null` or `-` is an ordinary category.
  const bool allows_missing_tokens =
      std::ranges::any_of(texts, IsMissingNumber) && std::ranges::none_of(texts, IsLabel);
  const auto is_blank = [&](absl::string_view text) {
    return text.empty() || IsErrorCell(text) || (allows_missing_tokens && IsMissingNumber(text));
  };
  return texts | std::views::transform(is_blank) | std::ranges::to<std::vector<uint8_t>>();
}

std::vector<int> FindMissingRows(const Table& table, const Column& column) {
  const std::vector<uint8_t> blanks = FindBlanks(column);
  if (!std::ranges::contains(blanks, 1)) return {};
  std::vector<int> blank_rows;
  std::vector<int> filled_rows;
  for (int row = 0; row < table.row_count(); ++row)
    (blanks[column.codes[row]] != 0 ? blank_rows : filled_rows).push_back(row);
  const double blank_fraction = static_cast<double>(blank_rows.size()) / table.row_count();
  std::vector<int> missing_rows = blank_rows;
  for (const Column& other : table.columns) {
    if (missing_rows.empty() || filled_rows.empty() || other.texts.size() > kMaxCategories)
      continue;
    const std::vector<int> counts = CountAlwaysBlankRows(other, blank_rows, filled_rows);
    if (counts.empty()) continue;
    // In a small table no count is significant, so also accept a column that explains every blank.
    const bool explains_all =
        std::ranges::all_of(blank_rows, [&](int row) { return counts[other.codes[row]] > 1; });
    const double comparison_count = static_cast<double>(table.columns.size()) * other.texts.size();
    std::erase_if(missing_rows, [&](int row) {
      return !IsErrorCell(column.cell(row)) &&
             (explains_all ||
              std::pow(blank_fraction, counts[other.codes[row]]) * comparison_count <
                  kMaxCoincidenceProbability);
    });
  }
  return missing_rows;
}

}  // namespace espalier
