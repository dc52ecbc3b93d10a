// Splits delimited text into records and fields, and detects its dialect and header.

#ifndef ESPALIER_TRAINER_INPUT_TABLES_CSV_SYNTAX_H_
#define ESPALIER_TRAINER_INPUT_TABLES_CSV_SYNTAX_H_

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "trainer/input/tables/table_builder.h"

namespace espalier {

struct Dialect {
  char delimiter = ',';
  char newline = '\n';
};

struct RecordEnd {
  size_t length = 0;  // Excluding the newline.
  int quoted_newline_count = 0;
  bool is_complete = false;  // The record ends with an unquoted newline.
  bool has_open_quote = false;
};

// Finds the end of the record that `text` starts with.
RecordEnd FindRecordEnd(absl::string_view text, Dialect dialect);

struct FieldCounts {
  size_t count = 0;
  size_t used_count = 0;  // Fields up to and including the last non-empty one.
};

// Stores the first `cells.size()` fields of `record` in `cells`, trimmed and unquoted, and counts
// all fields. Unquotes in place. `record` must be followed by Cell::kPadding readable bytes.
FieldCounts SplitRecord(std::span<char> record, char delimiter, std::span<Cell> cells);

struct Layout {
  Dialect dialect;
  std::vector<std::string> header;  // Empty if the text holds no record.
  size_t header_line = 0;
  size_t data_start = 0;  // The first byte after the header.
  size_t data_line = 0;
  // The line treated as a title could be the header of a single column whose values contain the
  // delimiter.
  bool is_ambiguous = false;
};

// Detects the delimiter and the header, skipping any title and comments. `prefix` is the start of
// the file. Tries each delimiter and selects the one that gives the most records of equal width.
Layout FindLayout(absl::string_view prefix, bool is_entire_file);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_TABLES_CSV_SYNTAX_H_
