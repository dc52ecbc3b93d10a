// A columnar table of text cells. Columns are dictionary-encoded: each stores its distinct texts
// and a bit-packed code per cell, so a Boolean column takes one bit per row.

#ifndef ESPALIER_TRAINER_INPUT_TABLES_TABLE_H_
#define ESPALIER_TRAINER_INPUT_TABLES_TABLE_H_

#include <array>
#include <cstdint>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "espalier/configuration.h"
#include "trainer/input/run_results.h"
#include "trainer/input/tables/packed_codes.h"

namespace espalier {

// Input limits, documented in docs/input.md.
inline constexpr int kMaxRows = 10'000'000;
inline constexpr int kMaxColumns = 65'000;
inline constexpr int kMaxCategories = 4096;
inline constexpr size_t kMaxLineBytes = size_t{8} << 20;

// Deduplication stops at this many distinct texts: such a column holds measurements or names, which
// rarely repeat. The value allows two representations of each category.
inline constexpr int kMaxDistinctTexts = 2 * kMaxCategories;

// A list of strings stored in one contiguous buffer.
struct TextPool {
  int size() const { return static_cast<int>(ends.size()); }
  absl::string_view operator[](size_t index) const {
    const uint32_t begin = index == 0 ? 0 : ends[index - 1];
    return {bytes.data() + begin, ends[index] - begin};
  }
  // Returns a range of the texts, which refers to this object.
  auto view() const {
    return std::views::iota(0, size()) |
           std::views::transform([this](int index) { return (*this)[index]; });
  }
  void AppendText(absl::string_view text) {
    bytes.append(text.data(), text.size());
    ends.push_back(static_cast<uint32_t>(bytes.size()));
  }

  std::string bytes;
  std::vector<uint32_t> ends;
};

// Four bits that encode the Form and the `lacks_prefix` flag of a cell's setting, or kOmittedTag if
// the configuration file omits the option.
using Tag = uint8_t;
inline constexpr Tag kOmittedTag = 0;
inline constexpr Tag kLacksPrefixTag = 8;
constexpr Tag MakeTag(const Setting& setting) {
  return (1 + static_cast<Tag>(setting.form)) | (setting.lacks_prefix ? kLacksPrefixTag : 0);
}
constexpr bool IsValidTag(Tag tag) {
  return (tag & ~kLacksPrefixTag) <= 1 + static_cast<Tag>(Form::kUnset);
}

struct Column {
  absl::string_view cell(int row) const { return texts[codes[row]]; }

  // True if the column is an option read from the rows' configuration files.
  bool from_files() const { return !tags.empty(); }

  // Returns `texts[code]` as a Setting, or nullopt if the file omits the option.
  std::optional<Setting> setting(size_t code) const;

  // Marks the column as text, and restores `original_texts` if there are any.
  void RestoreText() {
    is_text = true;
    if (original_texts.size() > 0) texts = std::exchange(original_texts, {});
  }

  // Returns the first row that has `code`.
  int FindRow(uint32_t code) const;

  std::string name;
  // Every text occurs in some cell. They are distinct, unless there are more than
  // kMaxDistinctTexts.
  TextPool texts = {};
  PackedCodes codes = {};
  std::vector<Tag> tags = {};  // Parallel to `texts` if from_files(); otherwise empty.
  bool is_alias = false;       // The files list it only as an old name of another option.
  // The texts before NormalizeNumbers rewrote them, because "0,1" may be a list rather than a
  // number. Empty in a semicolon-delimited table, and cleared when rows are dropped.
  TextPool original_texts = {};
  bool is_text = false;    // Never typed as a number, even if the cells parse as numbers.
  bool is_result = false;  // A benchmark tool's result, and so not an option.
};

struct Table {
  int row_count() const { return static_cast<int>(lines.size()); }

  // Returns the column called `name`, or null.
  const Column* FindColumn(absl::string_view name) const;
  std::vector<std::string> GetColumnNames() const;

  // Returns the file and line of `row`, such as "data.csv:12".
  std::string FormatRowLocation(int row) const;

  // Resolves the path in `cell` against the table's directory. Backslashes are converted to
  // slashes.
  std::string ResolveCellPath(absl::string_view cell) const;

  // Drops all rows except `rows`, which must be ascending, and drops `results`.
  void RetainRows(const std::vector<int>& rows);

  std::string path;
  std::vector<uint32_t> lines = {};  // The line number of each row.
  std::vector<Column> columns = {};
  // The Extent of each row's configuration file, if there are files.
  std::vector<Extent> extents = {};
  // If set, `columns` has only options, and no metric, status, draw or parts column.
  std::optional<RunResults> results = {};
};

// Drops all elements of `values` except those at the indices `rows`, which must be ascending.
template <typename T>
void RetainElements(const std::vector<int>& rows, std::vector<T>& values) {
  for (size_t i = 0; i < rows.size(); ++i) values[i] = values[rows[i]];
  values.resize(rows.size());
}

// The text of each Draw in a table.
inline constexpr std::array kDrawNames = {"uniformly", "in-doubt", "for-certificate"};

// Metadata columns that Espalier writes in addition to options and metrics.
inline constexpr const char* kDrawColumn = "drawn";
inline constexpr const char* kOutputTailColumn = "output_tail";
// Returns true for those columns and for a benchmark tool's result columns.
bool IsMetadataColumn(const Column& column);

// Appends cells to one column, which must initially be empty, and gives equal cells the same code.
class CellEncoder {
 public:
  // `tag` is set if and only if `column` is an option from configuration files.
  void AppendCell(absl::string_view text, std::optional<Tag> tag, Column& column);

 private:
  absl::flat_hash_map<std::pair<std::string, std::optional<Tag>>, uint32_t> codes_;
};

// Builds a small table row by row.
class TableWriter {
 public:
  TableWriter(std::string path, const std::vector<std::string>& names);

  // `cells` has one text per column.
  void AppendRow(const std::vector<std::string>& cells);

  const Table& table() const { return table_; }

 private:
  Table table_;
  std::vector<CellEncoder> encoders_;  // One per column.
};

// Returns each row's Draw, from `table.results` or kDrawColumn. A blank cell or a missing column
// means kUniform.
std::vector<Draw> ReadDraws(const Table& table);

// Returns true if `text` is empty or a missing-value token such as "NA" or "null".
bool IsMissingNumber(absl::string_view text);

// Returns true if `text` is a spreadsheet error value, such as "#DIV/0!", "Err:502" or "###".
bool IsErrorCell(absl::string_view text);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_TABLES_TABLE_H_
