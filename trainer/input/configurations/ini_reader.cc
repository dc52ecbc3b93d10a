// Implements ReadIni with the inih library.

#include <ini.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "trainer/input/configurations/document.h"

namespace espalier {
namespace {

// inih silently truncates longer section names.
constexpr size_t kMaxSectionNameBytes = 49;

// The callbacks for inih. Each line is passed without its indentation, which inih would treat as a
// continuation of the previous line.
struct IniReader {
  static char* ReadLineCallback(char* buffer, int capacity, void* self) {
    return static_cast<IniReader*>(self)->ReadLine(buffer, capacity);
  }
  static int HandleValueCallback(void* self, const char* section, const char* key,
                                 const char* value) {
    static_cast<IniReader*>(self)->AddEntry(section, key, value);
    return 1;
  }

  char* ReadLine(char* buffer, int capacity) {
    if (next_offset >= text.size() || !status.ok()) return nullptr;
    const size_t end = std::min(text.size(), text.find('\n', next_offset));
    line = absl::StripAsciiWhitespace(text.substr(next_offset, end - next_offset));
    next_offset = end + 1;
    ++line_number;
    if (absl::StartsWith(line, "#") || absl::StartsWith(line, ";")) line = line.substr(0, 0);
    if (std::ssize(line) > capacity - 3)
      status = ResourceExhaustedError("%s:%d: the line is longer than the limit of %d bytes",
                                      document.path(), line_number, capacity - 3);
    if (absl::StartsWith(line, "[") &&
        std::min(line.size(), line.find(']')) > kMaxSectionNameBytes + 1)
      status =
          ResourceExhaustedError("%s:%d: the section's name is longer than the limit of %d bytes",
                                 document.path(), line_number, kMaxSectionNameBytes);
    if (!status.ok()) return nullptr;
    *std::ranges::copy(line, line_buffer = buffer).out = '\0';
    return buffer;
  }

  void AddEntry(absl::string_view section, const char* key, const char* raw_value) {
    absl::string_view value = raw_value;
    const size_t closing_quote = absl::StartsWith(value, "\"") || absl::StartsWith(value, "'")
                                     ? value.find(value[0], 1)
                                     : absl::string_view::npos;
    const bool is_quoted = closing_quote != absl::string_view::npos;
    value = absl::StripTrailingAsciiWhitespace(
        value.substr(0, std::min(value.find(" #", is_quoted ? closing_quote : 0),
                                 value.find("\t#", is_quoted ? closing_quote : 0))));
    const size_t begin = line.data() - text.data() + (raw_value - line_buffer);
    const size_t end = begin + value.size();
    const bool is_string = is_quoted && closing_quote + 1 == value.size();
    if (is_string) value = value.substr(1, closing_quote - 1);
    status.Update(document.AddEntry(
        {JoinNames(absl::StripAsciiWhitespace(section), key), std::string(value),
         is_string ? ClassifyQuotedValue(value) : Form::kBare, line_number, begin, end}));
  }

  absl::string_view text;
  Document& document;
  size_t next_offset = 0;
  int line_number = 0;
  absl::string_view line = {};
  char* line_buffer = nullptr;  // inih's copy of `line`, which its values point into.
  absl::Status status = {};
};

}  // namespace

absl::Status ReadIni(absl::string_view text, Document& document) {
  IniReader reader = {text, document};
  const int error_line = ini_parse_stream(IniReader::ReadLineCallback, &reader,
                                          IniReader::HandleValueCallback, &reader);
  RETURN_IF_ERROR(reader.status);
  if (error_line == 0) return absl::OkStatus();
  return InvalidArgumentError(
      "%s:%d: a line of an INI file is [SECTION], NAME = VALUE or a comment", document.path(),
      error_line);
}

}  // namespace espalier
