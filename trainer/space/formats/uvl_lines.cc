#include "trainer/space/formats/uvl_lines.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"

namespace espalier {
namespace {

// Returns the length of the comment or quoted text at the start of `text`, 0 if it is unterminated,
// or 1 for any other character.
size_t GetLexemeLength(absl::string_view text, char previous) {
  if (absl::StartsWith(text, "//")) return std::min(text.find('\n'), text.size());
  if (absl::StartsWith(text, "/*")) {
    const size_t end = text.find("*/", 2);
    return end == absl::string_view::npos ? 0 : end + 2;
  }
  if (text[0] != '"' && (text[0] != '\'' || absl::ascii_isalnum(previous))) return 1;
  const size_t end = text.find(text[0], 1);
  return end == absl::string_view::npos ? 0 : end + 1;
}

int ComputeIndentWidth(const std::string& indent) {
  constexpr int kTabWidth = 8;
  int width = 0;
  for (const char c : indent) width += c == '\t' ? kTabWidth - width % kTabWidth : 1;
  return width;
}

absl::Status SetDepths(std::vector<UvlLine>& lines, const std::string& path) {
  std::vector<int> widths;
  for (UvlLine& line : lines) {
    const int width = ComputeIndentWidth(line.indent);
    if (widths.empty() || width > widths.back()) widths.push_back(width);
    while (widths.size() > 1 && width < widths.back()) widths.pop_back();
    if (width != widths.back())
      return InvalidArgumentError("%s:%d: the indentation matches no enclosing line", path,
                                  line.number);
    line.depth = static_cast<int>(widths.size()) - 1;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<UvlLine>> SplitUvlLines(absl::string_view text,
                                                   const std::string& path) {
  std::vector<UvlLine> lines(1);
  int line_number = 1;
  int bracket_depth = 0;
  while (!text.empty()) {
    UvlLine& line = lines.back();
    const absl::string_view lexeme =
        text.substr(0, GetLexemeLength(text, line.text.empty() ? ' ' : line.text.back()));
    if (lexeme.empty())
      return InvalidArgumentError("%s:%d: a quote or a comment is not closed", path, line_number);
    const char c = lexeme[0];
    if (line.text.empty()) line.number = line_number;
    if (c == '\n' && bracket_depth <= 0) {
      bracket_depth = 0;
      if (line.text.empty()) lines.pop_back();
      lines.emplace_back();
    } else if (absl::ascii_isspace(c) && line.text.empty()) {
      line.indent += c;
    } else if (c != '/' || lexeme.size() == 1) {
      line.text.append(lexeme.data(), lexeme.size());
      bracket_depth += static_cast<int>(absl::StrContains("([{", c)) -
                       static_cast<int>(absl::StrContains(")]}", c));
    }
    line_number += static_cast<int>(std::ranges::count(lexeme, '\n'));
    text.remove_prefix(lexeme.size());
  }
  if (bracket_depth > 0)
    return InvalidArgumentError("%s:%d: a bracket is not closed", path, lines.back().number);
  if (lines.back().text.empty()) lines.pop_back();
  for (UvlLine& line : lines) absl::StripTrailingAsciiWhitespace(&line.text);
  RETURN_IF_ERROR(SetDepths(lines, path));
  return lines;
}

}  // namespace espalier
