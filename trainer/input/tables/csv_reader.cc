#include "trainer/input/tables/csv_reader.h"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <span>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/parallel.h"
#include "base/status.h"
#include "trainer/input/tables/csv_syntax.h"
#include "trainer/input/tables/number_locale.h"
#include "trainer/input/tables/table_builder.h"

namespace espalier {
namespace {

constexpr size_t kBufferBytes = size_t{2} << 20;
// Small enough that a block's cells stay in the CPU cache between splitting and storing.
constexpr size_t kCellsPerBlock = size_t{1} << 18;
constexpr size_t kMinRowsPerBlock = 32;
// Approximate number of chunks into which a block's rows are divided among the threads.
constexpr size_t kChunksPerBlock = 16;

// Processes the file in blocks: finds the record boundaries serially, splits the records into cells
// in parallel, and appends the block to a TableBuilder.
class CsvReader {
 public:
  CsvReader(InputFile& file, absl::string_view prefix)
      : file_(file), buffer_(prefix), end_(prefix.size()), table_{file.path()} {}

  absl::StatusOr<Table> ReadRecords() {
    RETURN_IF_ERROR(ReadHeader());
    while (!at_eof_ || begin_ < end_) {
      RETURN_IF_ERROR(FindRecords());
      RETURN_IF_ERROR(records_.empty() ? RefillBuffer() : StoreRecords());
    }
    ASSIGN_OR_RETURN(table_.columns, builder_.ReleaseColumns());
    RETURN_IF_ERROR(FinalizeColumnNames());
    NormalizeNumbers(dialect_.delimiter, table_);
    return std::move(table_);
  }

 private:
  struct Record {
    std::span<char> text;
    uint32_t line = 0;
    FieldCounts fields = {};
    bool has_hash = !text.empty() && text[0] == '#';
    bool has_blank_after_hash = has_hash && (text.size() == 1 || internal::IsBlank(text[1]));
  };

  // A record that starts with `#ff0000` or `#DIV/0!` is data if its width matches the header.
  bool IsComment(const Record& record) const {
    return record.has_blank_after_hash || (record.has_hash && !MatchesHeaderWidth(record.fields));
  }
  bool MatchesHeaderWidth(FieldCounts fields) const {
    return fields.count >= named_column_count_ && fields.used_count <= block_.stride;
  }

  absl::string_view unread() const { return {buffer_.data() + begin_, end_ - begin_}; }

  // Moves the unread bytes to the front of the buffer and reads more. Grows the buffer if they fill
  // over half of it.
  absl::Status RefillBuffer() {
    const size_t unread_bytes = end_ - begin_;
    if (unread_bytes > kMaxLineBytes) {
      return ResourceExhaustedError(
          "%s:%d: the line is longer than the limit of %d MiB; look for a "
          "quote that is never closed",
          table_.path, line_, kMaxLineBytes >> 20);
    }
    std::memmove(buffer_.data(), buffer_.data() + begin_, unread_bytes);
    const auto file_size = static_cast<size_t>(file_.size());
    const size_t default_capacity =
        file_size == 0 ? kBufferBytes : std::min(kBufferBytes, file_size + 1);
    const size_t capacity = std::max(default_capacity, 2 * unread_bytes);
    buffer_.resize(std::max(buffer_.size(), capacity + Cell::kPadding));
    ASSIGN_OR_RETURN(const size_t bytes_read,
                     file_.ReadBytes(buffer_.data() + unread_bytes, capacity - unread_bytes));
    begin_ = 0;
    end_ = unread_bytes + bytes_read;
    at_eof_ = end_ < capacity;
    return absl::OkStatus();
  }

  absl::Status ReadHeader() {
    // UTF-16 text and binary spreadsheet formats have a NUL byte near the start.
    constexpr size_t kBytesSearchedForNul = 1024;
    Layout layout;
    while (layout.header.empty() && !at_eof_) {
      RETURN_IF_ERROR(RefillBuffer());
      if (absl::StrContains(unread().substr(0, kBytesSearchedForNul), '\0')) {
        return InvalidArgumentError("%s is not UTF-8 text; save it as CSV, in the UTF-8 encoding",
                                    table_.path);
      }
      layout = FindLayout(unread(), at_eof_);
    }
    if (layout.header.empty()) return InvalidArgumentError("%s is empty", table_.path);
    if (layout.header.size() > kMaxColumns) {
      return ResourceExhaustedError("%s:%d: the table has more than the limit of %d columns",
                                    table_.path, layout.header_line, kMaxColumns);
    }
    if (layout.is_ambiguous) {
      return InvalidArgumentError(
          "%s:%d: this could be a header under a title, or a value of the one column above it; "
          "remove the title, or put quotes around each value",
          table_.path, layout.header_line);
    }
    dialect_ = layout.dialect;
    begin_ = layout.data_start;
    line_ = layout.data_line;
    header_line_ = layout.header_line;
    block_.stride = layout.header.size();
    for (std::string& name : layout.header) {
      if (!name.empty()) named_column_count_ = builder_.column_count() + 1;
      builder_.AddColumn(std::move(name));
    }
    // Estimates the row count from the buffered lines, plus 2%. A row rarely has fewer than two
    // bytes per column.
    const size_t line_count = std::ranges::count(unread(), dialect_.newline) + 1;
    const size_t row_bytes = std::max(2 * block_.stride, unread().size() / line_count);
    builder_.ReserveRows(
        static_cast<int>(std::min<size_t>(kMaxRows, file_.size() / row_bytes * 51 / 50)));
    return absl::OkStatus();
  }

  absl::Status FindRecords() {
    const size_t max_records =
        std::max<size_t>(1, kCellsPerBlock / block_.stride / kMinRowsPerBlock) * kMinRowsPerBlock;
    records_.clear();
    while (begin_ < end_ && records_.size() < max_records) {
      const RecordEnd end = FindRecordEnd(unread(), dialect_);
      if (end.length > kMaxLineBytes || (!end.is_complete && !at_eof_)) break;
      if (end.has_open_quote) {
        return InvalidArgumentError("%s:%d: a quote opens here and is never closed", table_.path,
                                    line_);
      }
      records_.push_back({{buffer_.data() + begin_, end.length}, static_cast<uint32_t>(line_)});
      begin_ = std::min(end_, begin_ + end.length + 1);
      line_ += 1 + end.quoted_newline_count;
    }
    return absl::OkStatus();
  }

  absl::Status StoreRecords() {
    const size_t stride = block_.stride;
    const int count = static_cast<int>(records_.size());
    block_.cells.resize(std::max(block_.cells.size(), count * stride));
    const auto get_row_cells = [&](size_t row) {
      return std::span(block_.cells).subspan(row * stride, stride);
    };
    const int chunk_size = static_cast<int>(kCellsPerBlock / kChunksPerBlock / stride) + 1;
    RunParallelChunks(count, chunk_size, [&](int first, int end) {
      for (int i = first; i < end; ++i) {
        const std::span<Cell> cells = get_row_cells(i);
        records_[i].fields = SplitRecord(records_[i].text, dialect_.delimiter, cells);
        std::ranges::fill(cells | std::views::drop(records_[i].fields.count), Cell());
      }
    });
    block_.rows.clear();
    for (int i = 0; i < count; ++i) {
      const Record& record = records_[i];
      if (record.fields.used_count == 0 || IsComment(record)) continue;
      RETURN_IF_ERROR(ValidateRecord(record));
      if (block_.rows.size() != static_cast<size_t>(i)) {
        std::ranges::copy(get_row_cells(i), get_row_cells(block_.rows.size()).begin());
      }
      block_.rows.push_back(record.text.data());
      table_.lines.push_back(record.line);
    }
    builder_.AppendBlock(block_);
    return absl::OkStatus();
  }

  absl::Status ValidateRecord(const Record& record) const {
    if (table_.row_count() == kMaxRows) {
      return ResourceExhaustedError("%s:%d: the table has more than the limit of %d rows",
                                    table_.path, record.line, kMaxRows);
    }
    if (MatchesHeaderWidth(record.fields)) return absl::OkStatus();
    return InvalidArgumentError("%s:%d: the row has %s, and the header on line %d has %d; %s",
                                table_.path, record.line, FormatCount(record.fields.count, "field"),
                                header_line_, named_column_count_,
                                record.fields.count < named_column_count_
                                    ? "complete the row or remove it"
                                    : "put quotes around any value that holds the delimiter");
  }

  // Drops the unnamed, empty columns that spreadsheets add, and names the other unnamed columns.
  // Fails on a duplicate name.
  absl::Status FinalizeColumnNames() {
    absl::flat_hash_set<std::string> names;
    for (auto [index, column] : std::views::enumerate(table_.columns)) {
      if (!IsUtf8Text(column.name)) return MakeEncodingError(table_.path, header_line_);
      if (column.name.empty()) {
        if (column.texts.bytes.empty()) continue;
        column.name = absl::StrCat("unnamed", index + 1);
      }
      if (!names.insert(column.name).second) {
        return InvalidArgumentError("%s:%d: two columns are named %s; rename or remove one",
                                    table_.path, header_line_, QuoteString(column.name));
      }
    }
    std::erase_if(table_.columns, [](const Column& column) { return column.name.empty(); });
    return absl::OkStatus();
  }

  InputFile& file_;
  std::string buffer_;
  size_t begin_ = 0;
  size_t end_;
  bool at_eof_ = false;
  size_t line_ = 1;
  size_t header_line_ = 1;
  size_t named_column_count_ = 0;  // Columns up to and including the last named one.
  Dialect dialect_;
  std::vector<Record> records_;
  Block block_;
  TableBuilder builder_;
  Table table_;
};

}  // namespace

absl::StatusOr<Table> ReadCsv(InputFile& file, absl::string_view prefix) {
  return CsvReader(file, prefix).ReadRecords();
}

}  // namespace espalier
