// Builds dictionary-encoded columns from blocks of rows, in parallel across columns.

#ifndef ESPALIER_TRAINER_INPUT_TABLES_TABLE_BUILDER_H_
#define ESPALIER_TRAINER_INPUT_TABLES_TABLE_BUILDER_H_

#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "trainer/input/tables/table.h"

namespace espalier {

// A cell's text in 64 bits. Text of up to 7 bytes is stored inline, so most cells compare as
// integers. Longer text is stored as an offset into its row and a length.
class Cell {
 public:
  static_assert(std::endian::native == std::endian::little);
  // The bytes that must be readable after the end of a row's text.
  static constexpr size_t kPadding = 8;

  Cell() = default;  // Empty.
  Cell(const char* row, const char* text, size_t size) {
    if (size < sizeof word_) {
      std::memcpy(&word_, text, sizeof word_);
      word_ = (word_ & ((uint64_t{1} << 8 * size) - 1)) | uint64_t{size} << 56;
    } else {
      word_ = kLongFlag | uint64_t{size} << 28 | static_cast<uint64_t>(text - row);
    }
  }
  static Cell FromCharacter(char character) {
    Cell cell;
    cell.word_ = uint64_t{1} << 56 | static_cast<uint8_t>(character);
    return cell;
  }

  // Returns a copy of this cell with `tag` set.
  Cell MakeTaggedCopy(Tag tag) const {
    Cell cell = *this;
    cell.word_ |= uint64_t{tag} << kTagShift;
    return cell;
  }

  uint64_t word() const { return word_; }
  Tag tag() const { return word_ >> kTagShift & 15; }
  bool empty() const { return word_ == 0; }
  bool is_short() const { return word_ < kLongFlag; }
  // Returns the text. A short text points into this cell, and a long one into `row`.
  absl::string_view text(const char* row) const& {
    if (is_short()) return {reinterpret_cast<const char*>(&word_), word_ >> 56 & 7};
    return {row + (word_ & kFieldMask), word_ >> 28 & kFieldMask};
  }

 private:
  static constexpr uint64_t kLongFlag = uint64_t{1} << 63;
  static constexpr int kTagShift = 59;
  static constexpr uint64_t kFieldMask = (uint64_t{1} << 28) - 1;
  uint64_t word_ = 0;
};

// A row-major block of cells. `rows[i]` is the text that the cells of row i point into.
struct Block {
  std::vector<const char*> rows;
  size_t stride = 0;  // Cells per row.
  std::vector<Cell> cells;
};

class TableBuilder {
 public:
  TableBuilder();
  ~TableBuilder();

  int column_count() const { return static_cast<int>(columns_.size()); }

  // Reserves capacity for `row_count` rows in every column, including columns added later.
  void ReserveRows(int row_count);

  // Adds a column whose cells are empty in the existing rows.
  void AddColumn(std::string name);

  // Appends the rows of `block`, which must have a cell for each column.
  void AppendBlock(const Block& block);

  // Returns the columns. Fails if a column has more than 4 GiB of text.
  absl::StatusOr<std::vector<Column>> ReleaseColumns();

 private:
  class Dictionary;

  void AppendColumnRange(const Block& block, int first_column, int end_column);

  int row_count_ = 0;
  int expected_row_count_ = 0;
  std::vector<Column> columns_;
  std::vector<Dictionary> dictionaries_;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_TABLES_TABLE_BUILDER_H_
