#include "trainer/input/tables/packed_table.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>

#include "absl/strings/strip.h"
#include "base/parallel.h"
#include "base/status.h"
#include "google/protobuf/io/coded_stream.h"
#include "model/model.h"
#include "schema/table.pb.h"

namespace espalier {
namespace {

using google::protobuf::io::CodedInputStream;

constexpr uint32_t kPackVersion = 2;
constexpr uint32_t kLengthDelimitedWireType = 2;
constexpr uint32_t kColumnTag =
    proto::PackedTable::kColumnsFieldNumber * 8 + kLengthDelimitedWireType;
constexpr size_t kMaxPackBytes = INT32_MAX;  // The size limit of a protobuf message.

template <typename T>
Text GetRawBytes(const std::vector<T>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)};
}

uint32_t ComputeColumnChecksum(const Column& column, bool has_marks) {
  uint32_t state = column.codes.width() * 2 + (has_marks ? 1 : 0);
  if (column.is_result) ++state;
  if (column.from_files())
    state = HashText(GetRawBytes(column.tags), state + (column.is_alias ? 1 : 0));
  for (const Text part :
       {ToText(column.name), ToText(column.texts.bytes), GetRawBytes(column.texts.ends)}) {
    state = HashText(part, state);
  }
  // Hashes the codes in 32 independent chains, which the CPU computes in parallel. The remaining
  // words are hashed in two chains.
  const std::vector<uint64_t>& words = column.codes.words();
  std::array<uint32_t, 32> chains = {};
  size_t offset = 0;
  for (; offset + chains.size() / 2 <= words.size(); offset += chains.size() / 2) {
    std::array<uint32_t, chains.size()> halves;
    std::memcpy(halves.data(), &words[offset], sizeof halves);
    for (size_t i = 0; i < chains.size(); ++i) chains[i] = internal::MixWord(chains[i], halves[i]);
  }
  for (size_t i = 0; i < chains.size() && offset > 0; ++i)
    state = internal::MixWord(state, chains[i]);
  uint32_t high_state = 0;
  for (; offset < words.size(); ++offset) {
    state = internal::MixWord(state, static_cast<uint32_t>(words[offset]));
    high_state = internal::MixWord(high_state, static_cast<uint32_t>(words[offset] >> 32));
  }
  return internal::MixWord(state, high_state);
}

bool HasCodesInRange(const Column& column) {
  if (column.texts.size() >= int64_t{1} << column.codes.width()) return true;
  for (int row = 0; row < column.codes.size(); ++row) {
    if (column.codes[row] >= column.texts.ends.size()) return false;
  }
  return true;
}

// Converts a version 1 column, which encodes the form in the text: a string retains its opening
// quote, `NAME=` is a newline, and an empty text is an omitted option.
void ConvertMarksToTags(Column& column) {
  TextPool texts;
  column.tags.clear();
  for (int code = 0; code < column.texts.size(); ++code) {
    absl::string_view text = column.texts[code];
    Form form = Form::kBare;
    if (absl::ConsumePrefix(&text, "\"") || absl::ConsumePrefix(&text, "'")) form = Form::kString;
    if (text == "n" && form == Form::kBare) form = Form::kUnset;
    if (absl::ConsumePrefix(&text, "\n")) form = Form::kUnset;
    column.tags.push_back(column.texts[code].empty() ? kOmittedTag : MakeTag({{}, {}, form}));
    texts.AppendText(text);
  }
  column.texts = std::move(texts);
}

// In version 1, if some files have no banner, the column "(generated)" marks those that have one.
void SetExtentsFromColumn(Table& table) {
  constexpr const char* kName = "(generated)";
  if (std::ranges::none_of(table.columns, &Column::from_files)) return;
  const Column* banners = table.FindColumn(kName);
  for (int row = 0; row < table.row_count(); ++row)
    table.extents.push_back(banners == nullptr || banners->cell(row) == "1" ? Extent::kResolved
                                                                            : Extent::kFile);
  std::erase_if(table.columns, [&](const Column& column) { return column.name == kName; });
}

bool SetExtents(const proto::PackedTable& header, Table& table) {
  if (header.version() == 1) SetExtentsFromColumn(table);
  for (const char byte : header.extents()) {
    table.extents.push_back(static_cast<Extent>(byte));
    if (table.extents.back() != Extent::kFile && table.extents.back() != Extent::kResolved)
      return false;
  }
  return std::ssize(table.extents) ==
         (std::ranges::any_of(table.columns, &Column::from_files) ? table.row_count() : 0);
}

bool UnpackColumn(const proto::PackedColumn& packed, int row_count, Column& column) {
  const uint32_t width = packed.width();
  if (!std::has_single_bit(width) || width > 32 ||
      packed.codes_size() != (int64_t{row_count} * width + 63) / 64) {
    return false;
  }
  column = {.name = packed.name(),
            .texts = {packed.texts(), {packed.text_ends().begin(), packed.text_ends().end()}},
            .codes = PackedCodes(static_cast<int>(width), row_count,
                                 {packed.codes().begin(), packed.codes().end()}),
            .tags = {packed.tags().begin(), packed.tags().end()},
            .is_alias = packed.is_alias(),
            .is_result = packed.is_result()};
  const std::vector<uint32_t>& ends = column.texts.ends;
  const int64_t last_bits = int64_t{row_count} * width % 64;
  const bool is_valid = ComputeColumnChecksum(column, packed.has_marks()) == packed.checksum() &&
                        (!column.from_files() || column.tags.size() == ends.size()) &&
                        std::ranges::all_of(column.tags, IsValidTag) &&
                        std::ranges::is_sorted(ends) && column.texts.size() <= row_count &&
                        (ends.empty() || ends.back() == column.texts.bytes.size()) &&
                        (last_bits == 0 || column.codes.words().back() >> last_bits == 0) &&
                        HasCodesInRange(column);
  if (is_valid && packed.has_marks()) ConvertMarksToTags(column);
  return is_valid;
}

// Removes the complete PackedColumn messages from the front of `bytes` and returns them.
std::vector<absl::string_view> ConsumeColumns(absl::string_view& bytes) {
  std::vector<absl::string_view> columns;
  while (true) {
    CodedInputStream input(reinterpret_cast<const uint8_t*>(bytes.data()),
                           static_cast<int>(bytes.size()));
    uint32_t size = 0;
    if (input.ReadTag() != kColumnTag || !input.ReadVarint32(&size) ||
        size > bytes.size() - input.CurrentPosition())
      return columns;
    columns.push_back(bytes.substr(input.CurrentPosition(), size));
    bytes.remove_prefix(input.CurrentPosition() + size);
  }
}

// Parses the fields before the first column into `header` and removes them from `bytes`. Returns
// false if they are incomplete or invalid.
bool ConsumeHeader(absl::string_view& bytes, proto::PackedTable& header) {
  CodedInputStream input(reinterpret_cast<const uint8_t*>(bytes.data()),
                         static_cast<int>(bytes.size()));
  int end = 0;
  for (uint32_t tag = 0; (tag = input.ReadTag()) != kColumnTag; end = input.CurrentPosition()) {
    uint32_t number = 0;
    if (tag == 0 || !input.ReadVarint32(&number) ||
        (tag % 8 == kLengthDelimitedWireType && !input.Skip(static_cast<int>(number))))
      return false;
  }
  if (!header.ParseFromArray(bytes.data(), end)) return false;
  bytes.remove_prefix(end);
  return true;
}

bool UnpackColumns(const std::vector<absl::string_view>& messages, Table& table) {
  constexpr int kColumnsPerChunk = 16;
  const size_t first = table.columns.size();
  table.columns.resize(first + messages.size());
  std::atomic<bool> is_valid = true;
  RunParallelChunks(static_cast<int>(messages.size()), kColumnsPerChunk, [&](int begin, int end) {
    proto::PackedColumn packed;
    for (int i = begin; i < end; ++i) {
      if (!packed.ParseFromArray(messages[i].data(), static_cast<int>(messages[i].size())) ||
          !UnpackColumn(packed, table.row_count(), table.columns[first + i]))
        is_valid = false;
    }
  });
  return is_valid;
}

}  // namespace

// Streams the file through one small buffer, because touching new memory costs more than copying.
absl::StatusOr<Table> ReadPackedTable(InputFile& file, std::string buffer) {
  size_t buffered_bytes = buffer.size();
  buffer.resize(size_t{1} << 20);
  proto::PackedTable header;
  Table table = {file.path()};
  bool is_valid = true;
  for (size_t bytes_read = 1; is_valid && bytes_read > 0 && buffer.size() <= kMaxPackBytes;) {
    if (buffered_bytes == buffer.size()) buffer.resize(2 * buffered_bytes);
    ASSIGN_OR_RETURN(
        bytes_read, file.ReadBytes(buffer.data() + buffered_bytes, buffer.size() - buffered_bytes));
    absl::string_view unparsed(buffer.data(), buffered_bytes + bytes_read);
    if (header.version() == 0 && ConsumeHeader(unparsed, header))
      table.lines.assign(header.lines().begin(), header.lines().end());
    if (header.version() > kPackVersion)
      return UnimplementedError("%s needs a newer Espalier", file.path());
    const std::vector<absl::string_view> messages = ConsumeColumns(unparsed);
    is_valid = table.columns.size() + messages.size() <= kMaxColumns &&
               table.row_count() <= kMaxRows && UnpackColumns(messages, table);
    std::memmove(buffer.data(), unparsed.data(), buffered_bytes = unparsed.size());
  }
  if (is_valid && buffered_bytes == 0 && header.version() != 0 && !table.columns.empty() &&
      header.column_count() == table.columns.size() && SetExtents(header, table))
    return table;
  return DataLossError("%s is damaged or truncated; run `espalier pack` again", file.path());
}

absl::StatusOr<std::string> PackTable(const Table& table) {
  proto::PackedTable packed;
  packed.set_magic(std::string(kPackMagic.substr(2)));
  packed.set_version(kPackVersion);
  packed.set_column_count(table.columns.size());
  packed.mutable_lines()->Add(table.lines.begin(), table.lines.end());
  packed.set_extents(std::string(ToView(GetRawBytes(table.extents))));
  proto::PackedTable body;
  for (const Column& column : table.columns) {
    proto::PackedColumn& out = *body.add_columns();
    out.set_name(column.name);
    out.set_tags(std::string(ToView(GetRawBytes(column.tags))));
    out.set_is_alias(column.is_alias);
    out.set_is_result(column.is_result);
    out.set_texts(column.texts.bytes);
    out.mutable_text_ends()->Add(column.texts.ends.begin(), column.texts.ends.end());
    out.set_width(column.codes.width());
    out.mutable_codes()->Add(column.codes.words().begin(), column.codes.words().end());
    out.set_checksum(ComputeColumnChecksum(column, false));
  }
  if (packed.ByteSizeLong() + body.ByteSizeLong() > kMaxPackBytes) {
    return ResourceExhaustedError("%s would pack to more than the limit of 2 GiB; use it as is",
                                  table.path);
  }
  // Concatenated protobuf messages parse as one merged message.
  std::string bytes = packed.SerializeAsString();
  body.AppendToString(&bytes);
  return bytes;
}

}  // namespace espalier
