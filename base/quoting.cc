#include "base/quoting.h"

#include <format>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/messages.h"

namespace espalier {

std::string QuoteKconfigString(absl::string_view text) {
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}}), "\"");
}

std::string QuoteJsonString(absl::string_view text) {
  std::string json;
  for (const char c : QuoteKconfigString(text))
    json += absl::ascii_iscntrl(c) ? std::format("\\u{:04x}", c) : std::string(1, c);
  return json;
}

std::string EscapeMarkdown(absl::string_view text) {
  std::string escaped;
  for (const char c : EscapeControlCharacters(text)) {
    if (absl::StrContains("\\`*_[]<>|&~$#!@:", c)) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

}  // namespace espalier
