#include "trainer/input/tables/csv_syntax.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "base/files.h"
#include "espalier/number.h"
#include "model/model.h"
#include "trainer/input/tables/csv_writer.h"

namespace espalier {
namespace {

// Large enough that data rows outnumber title lines.
constexpr size_t kMaxSampledRecords = 60;
constexpr size_t kMaxSampledFields = 200'000;

// Returns the byte length of the whitespace character at `cursor`, or 0. Includes U+00A0 (no-break
// space), which occurs in text pasted from web pages.
size_t GetWhitespaceLength(const char* cursor, const char* end, char delimiter) {
  if (cursor < end && *cursor != delimiter && internal::IsBlank(*cursor)) return 1;
  return end - cursor >= 2 && cursor[0] == '\xC2' && cursor[1] == '\xA0' ? 2 : 0;
}

Cell MakeTrimmedCell(const char* record, const char* begin, const char* end) {
  while (const size_t whitespace_length = GetWhitespaceLength(begin, end, '\0'))
    begin += whitespace_length;
  while (begin < end) {
    if (internal::IsBlank(end[-1])) {
      --end;
    } else if (end - begin >= 2 && GetWhitespaceLength(end - 2, end, '\0') == 2) {
      end -= 2;
    } else {
      break;
    }
  }
  if (begin < end && *begin == '\'' &&
      IsSpreadsheetFormula({begin, static_cast<size_t>(end - begin)}))
    ++begin;
  return {record, begin, static_cast<size_t>(end - begin)};
}

// Parses the field at `cursor`, and advances `cursor` to the next delimiter or to `end`.
Cell ConsumeField(const char* record, char*& cursor, char* end, char delimiter) {
  while (const size_t whitespace_length = GetWhitespaceLength(cursor, end, delimiter))
    cursor += whitespace_length;
  char* const begin = cursor;
  if (cursor == end || *cursor != '"') {
    while (cursor < end && *cursor != delimiter) ++cursor;
    return MakeTrimmedCell(record, begin, cursor);
  }
  char* out = begin;
  for (++cursor; cursor < end; ++cursor) {
    const bool is_quote = *cursor == '"';
    cursor += is_quote ? 1 : 0;
    if (is_quote && (cursor == end || *cursor != '"')) break;
    *out++ = *cursor;
  }
  while (cursor < end && *cursor != delimiter) *out++ = *cursor++;
  return MakeTrimmedCell(record, begin, out);
}

struct SampledRecord {
  std::vector<std::string> fields;
  size_t used_count = 0;
  size_t nonempty_count = 0;
  size_t line = 0;
  size_t end = 0;
  size_t next_line = 0;
  bool has_hash = false;  // The record starts with '#'.
};

std::vector<SampledRecord> SampleRecords(absl::string_view text, bool is_entire_file,
                                         Dialect dialect) {
  std::vector<SampledRecord> records;
  size_t offset = text.size() - StripByteOrderMark(text).size();
  size_t sampled_count = 0;
  size_t field_count = 0;
  for (size_t line = 1; offset < text.size() && sampled_count < kMaxSampledRecords &&
                        field_count < kMaxSampledFields;) {
    const RecordEnd end = FindRecordEnd(text.substr(offset), dialect);
    if (!end.is_complete && !is_entire_file) break;
    const bool has_hash = text[offset] == '#';
    std::string copy(text.substr(offset, end.length));
    copy.append(Cell::kPadding, ' ');
    std::vector<Cell> cells(
        std::min<size_t>(std::ranges::count(copy, dialect.delimiter) + 1, kMaxColumns + 1));
    const FieldCounts fields =
        SplitRecord({copy.data(), end.length}, dialect.delimiter, std::span(cells));
    cells.resize(std::min(cells.size(), fields.count));
    offset = std::min(text.size(), offset + end.length + 1);
    SampledRecord record = {.fields = {},
                            .used_count = fields.used_count,
                            .line = line,
                            .end = offset,
                            .has_hash = has_hash};
    line += 1 + end.quoted_newline_count;
    record.next_line = line;
    for (const Cell& cell : cells) {
      record.fields.emplace_back(cell.text(copy.data()));
      record.nonempty_count += cell.empty() ? 0 : 1;
    }
    field_count += cells.size();
    sampled_count += record.used_count > 0 && !has_hash ? 1 : 0;
    if (record.used_count > 0) records.push_back(std::move(record));
  }
  return records;
}

// Returns the most frequent width in `records`, which must not be empty, and its frequency. Ties go
// to the larger width.
template <typename WidthGetter>
std::pair<size_t, size_t> FindModalWidth(const std::vector<SampledRecord>& records,
                                         WidthGetter get_width) {
  std::map<size_t, size_t> counts;
  for (const SampledRecord& record : records) ++counts[get_width(record)];
  return *std::ranges::max_element(counts | std::views::reverse, {},
                                   [](const auto& entry) { return entry.second; });
}

bool HasNumber(const SampledRecord& record) {
  return std::ranges::any_of(record.fields, [](const std::string& field) {
    return internal::ScanDecimal(ToText(field)).is_valid;
  });
}

// Removes the records that start with '#', except a header: a non-numeric record directly above the
// first data record, if that contains a number and has the same width.
void DropComments(std::vector<SampledRecord>& records) {
  const auto first = std::ranges::find(records, false, &SampledRecord::has_hash);
  if (first == records.end()) return;
  if (first != records.begin() && HasNumber(*first) && !HasNumber(first[-1]) &&
      first[-1].fields.size() == first->fields.size())
    first[-1].has_hash = false;
  std::erase_if(records, [](const SampledRecord& record) { return record.has_hash; });
}

// Returns true if `header` could be the first value of a single column. A real header contains no
// number, and some value below it is a number or a Boolean.
bool CouldBeSingleColumn(const std::vector<SampledRecord>& records, const SampledRecord& header) {
  const auto has_value = [](const SampledRecord& record) {
    return HasNumber(record) || std::ranges::any_of(record.fields, [](const std::string& field) {
             return ParseBoolean(ToText(field)).key != kUnreadable;
           });
  };
  return &header == &records.front() + 1 && records[0].fields.size() == 1 &&
         records[0].next_line == header.line && header.fields.size() > 1 &&
         (HasNumber(header) || std::none_of(records.begin() + 2, records.end(), has_value));
}

// Returns the first record of the modal width, skipping narrower title lines. If that record
// contains a number, it is a data row with too many fields, and the previous record is the header.
const SampledRecord& FindHeader(const std::vector<SampledRecord>& records) {
  const size_t modal_width =
      FindModalWidth(records, [](const SampledRecord& record) { return record.used_count; }).first;
  for (size_t i = 0; i < records.size(); ++i) {
    if (records[i].used_count < modal_width || 2 * records[i].nonempty_count < modal_width)
      continue;
    return i > 0 && HasNumber(records[i]) && records[i - 1].nonempty_count > 1 ? records[i - 1]
                                                                               : records[i];
  }
  return records.front();
}

}  // namespace

RecordEnd FindRecordEnd(absl::string_view text, Dialect dialect) {
  const size_t line_length = std::min(text.find(dialect.newline), text.size());
  if (!absl::StrContains(text.substr(0, line_length), '"')) {
    return {.length = line_length, .is_complete = line_length < text.size()};
  }
  // A quote is significant only at the start of a field or inside a quoted field.
  RecordEnd end;
  bool at_field_start = true;
  for (; end.length < text.size(); ++end.length) {
    const char c = text[end.length];
    if (end.has_open_quote) {
      end.quoted_newline_count += c == dialect.newline ? 1 : 0;
      if (c != '"') continue;
      const bool is_escaped_quote = text.substr(end.length + 1, 1) == "\"";
      end.length += is_escaped_quote ? 1 : 0;
      end.has_open_quote = is_escaped_quote;
    } else if (c == dialect.newline) {
      end.is_complete = true;
      break;
    } else if (const size_t whitespace_length = GetWhitespaceLength(
                   text.data() + end.length, text.data() + text.size(), dialect.delimiter)) {
      end.length += whitespace_length - 1;
    } else {
      end.has_open_quote = at_field_start && c == '"';
      at_field_start = c == dialect.delimiter;
    }
  }
  return end;
}

FieldCounts SplitRecord(std::span<char> record, char delimiter, std::span<Cell> cells) {
  char* const end = record.data() + record.size();
  FieldCounts fields;
  for (char* cursor = record.data();; ++cursor) {
    // Fast path for one-character fields, which are most of a wide table.
    const size_t previous_count = fields.count;
    while (end - cursor >= 2 && fields.count < cells.size() && cursor[1] == delimiter &&
           static_cast<signed char>(cursor[0]) >= '0' && cursor[0] != delimiter) {
      cells[fields.count++] = Cell::FromCharacter(cursor[0]);
      cursor += 2;
    }
    if (fields.count != previous_count) fields.used_count = fields.count;
    const Cell cell = ConsumeField(record.data(), cursor, end, delimiter);
    if (fields.count < cells.size()) cells[fields.count] = cell;
    ++fields.count;
    if (!cell.empty()) fields.used_count = fields.count;
    if (cursor == end) return fields;
  }
}

Layout FindLayout(absl::string_view prefix, bool is_entire_file) {
  Layout layout;
  const char newline = absl::StrContains(prefix, '\n') ? '\n' : '\r';
  std::pair<bool, size_t> best_score = {false, 0};
  // The comma is tried last, so that it loses ties: it is also a decimal mark.
  for (const char delimiter : {'\t', ';', ','}) {
    std::vector<SampledRecord> records =
        SampleRecords(prefix, is_entire_file, {delimiter, newline});
    DropComments(records);
    if (records.empty()) continue;
    const SampledRecord& header = FindHeader(records);
    const auto [width, modal_count] =
        FindModalWidth(records, [](const SampledRecord& record) { return record.fields.size(); });
    // If the header is the last record, the delimiter more likely occurs inside a single column's
    // value.
    const bool has_multiple_columns =
        header.fields.size() > 1 && (&header != &records.back() || records.size() == 1);
    const std::pair<bool, size_t> score = {has_multiple_columns,
                                           width > 1 && has_multiple_columns ? modal_count : 0};
    if (layout.header.empty() || score > best_score) {
      best_score = score;
      layout = {{delimiter, newline}, header.fields,    header.line,
                header.end,           header.next_line, CouldBeSingleColumn(records, header)};
    }
  }
  return layout;
}

}  // namespace espalier
