#include "trainer/input/tables/table_builder.h"

#include <algorithm>
#include <array>

#include "absl/container/flat_hash_map.h"
#include "base/bits.h"
#include "base/messages.h"
#include "base/parallel.h"
#include "base/status.h"

namespace espalier {

// Maps the cell texts of one column to codes.
class TableBuilder::Dictionary {
 public:
  // Fast path for nearly all of a wide table. If each of the `count` cells holds one of the
  // column's first 2^kWidth texts, appends their codes as one word and returns true.
  template <int kWidth>
  bool TryAppendCommonCodes(const Cell* cells, size_t stride, int count, PackedCodes& codes) const {
    uint64_t packed = 0;
    bool are_all_common = true;
    for (int i = count; i-- > 0;) {
      const uint64_t word = cells[i * stride].word();
      uint64_t code = word == common_cells_[1] ? 1 : 0;
      if (kWidth == 2) {
        code += (word == common_cells_[2] ? 2 : 0) + (word == common_cells_[3] ? 3 : 0);
      }
      are_all_common &= word == common_cells_[code];
      packed = packed << kWidth | code;
    }
    if (are_all_common) codes.AppendPackedCodes(packed, count);
    return are_all_common;
  }

  // Returns the code of `cell`, adding its text to `column` if it is new.
  uint32_t InternCell(const Cell& cell, const char* row, Column& column) {
    TextPool& texts = column.texts;
    const auto next_code = static_cast<uint32_t>(texts.size());
    if (next_code <= kMaxDistinctTexts) {
      const uint32_t code =
          cell.is_short()
              ? short_codes_.try_emplace(cell.word(), next_code).first->second
              : long_codes_[cell.tag()].try_emplace(cell.text(row), next_code).first->second;
      if (code != next_code) return code;
      if (cell.is_short() && code < common_cells_.size()) common_cells_[code] = cell.word();
    }
    texts.AppendText(cell.text(row));
    if (cell.tag() != kOmittedTag || column.from_files()) {
      column.tags.resize(next_code);
      column.tags.push_back(cell.tag());
    }
    return next_code;
  }

 private:
  static constexpr uint64_t kNoCell = ~uint64_t{0};

  std::array<uint64_t, 4> common_cells_ = {kNoCell, kNoCell, kNoCell, kNoCell};
  absl::flat_hash_map<uint64_t, uint32_t> short_codes_;
  absl::flat_hash_map<Tag, absl::flat_hash_map<std::string, uint32_t>> long_codes_;
};

TableBuilder::TableBuilder() = default;
TableBuilder::~TableBuilder() = default;

void TableBuilder::ReserveRows(int row_count) {
  expected_row_count_ = row_count;
  for (Column& column : columns_) column.codes.ReserveCodes(row_count);
}

void TableBuilder::AddColumn(std::string name) {
  Column& column = columns_.emplace_back(Column{std::move(name)});
  dictionaries_.emplace_back();
  if (row_count_ > 0) {
    dictionaries_.back().InternCell(Cell(), nullptr, column);
    column.codes = PackedCodes(1, row_count_, std::vector<uint64_t>(CountWords(row_count_)));
  }
  column.codes.ReserveCodes(expected_row_count_);
}

void TableBuilder::AppendBlock(const Block& block) {
  // Eight cells share a cache line, and many small chunks balance the load across threads.
  const int chunk_size = std::max(4, column_count() / 128 * 8);
  RunParallelChunks(column_count(), chunk_size,
                    [&](int first, int end) { AppendColumnRange(block, first, end); });
  row_count_ += static_cast<int>(block.rows.size());
}

void TableBuilder::AppendColumnRange(const Block& block, int first_column, int end_column) {
  constexpr int kRowsPerBatch = 32;
  const int row_count = static_cast<int>(block.rows.size());
  for (int first = 0; first < row_count; first += kRowsPerBatch) {
    const int count = std::min(kRowsPerBatch, row_count - first);
    for (int column_index = first_column; column_index < end_column; ++column_index) {
      const Cell* cells = &block.cells[first * block.stride + column_index];
      Dictionary& dictionary = dictionaries_[column_index];
      PackedCodes& codes = columns_[column_index].codes;
      if ((codes.width() == 1 &&
           dictionary.TryAppendCommonCodes<1>(cells, block.stride, count, codes)) ||
          (codes.width() == 2 &&
           dictionary.TryAppendCommonCodes<2>(cells, block.stride, count, codes))) {
        continue;
      }
      for (int i = 0; i < count; ++i) {
        codes.AppendCode(dictionary.InternCell(cells[i * block.stride], block.rows[first + i],
                                               columns_[column_index]));
      }
    }
  }
}

absl::StatusOr<std::vector<Column>> TableBuilder::ReleaseColumns() {
  for (const Column& column : columns_) {
    if (column.texts.bytes.size() > UINT32_MAX) {
      return ResourceExhaustedError("column %s holds more than 4 GiB of text; remove it",
                                    QuoteString(column.name));
    }
  }
  return std::move(columns_);
}

}  // namespace espalier
