#include "base/messages.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/files.h"
#include "base/text.h"

namespace espalier {
namespace {

constexpr size_t kMaxQuotedBytes = 80;

// Returns the case-insensitive Levenshtein distance between `a` and `b`.
size_t ComputeEditDistance(absl::string_view a, absl::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const bool differs = absl::ascii_tolower(letter) != absl::ascii_tolower(b[j]);
      const size_t best = std::min({diagonal + (differs ? 1 : 0), row[j] + 1, row[j + 1] + 1});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

}  // namespace

std::string FormatCount(int64_t count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string FormatPercent(double fraction) {
  // Only a fraction of exactly 0 or 1 prints as 0.0% or 100.0%.
  if (fraction > 0 && fraction < 1) fraction = std::clamp(fraction, 0.001, 0.999);
  return std::format("{:.1f}%", 100 * fraction);
}

std::string FormatRounded(double number) {
  return std::abs(number) >= 1000 && std::abs(number) < 1e15 ? std::format("{:.0f}", number)
                                                             : std::format("{:.4g}", number);
}

std::string EscapeControlCharacters(absl::string_view text) {
  if (!IsUtf8Text(text)) return absl::CHexEscape(text);
  return std::ranges::any_of(text, absl::ascii_iscntrl) ? absl::Utf8SafeCHexEscape(text)
                                                        : std::string(text);
}

std::string QuoteString(absl::string_view text) {
  size_t end = std::min(text.size(), kMaxQuotedBytes);
  while (end < text.size() && end > 0 && (text[end] & 0xC0) == 0x80) --end;
  return absl::StrCat("'", EscapeControlCharacters(text.substr(0, end)),
                      end < text.size() ? "...'" : "'");
}

std::string FormatList(const std::vector<std::string>& names, size_t max_count) {
  const size_t listed_count = std::min(names.size(), max_count);
  return EscapeControlCharacters(absl::StrCat(
      absl::StrJoin(names.begin(), names.begin() + listed_count, ", "),
      listed_count < names.size() ? absl::StrCat(" and ", names.size() - listed_count, " more")
                                  : ""));
}

std::string QuoteShellArgument(absl::string_view text) {
  const bool is_safe = !text.empty() && std::ranges::all_of(text, [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("+,-./:=@_%", c);
  });
  if (is_safe) return std::string(text);
  return absl::StrCat("'", absl::StrReplaceAll(EscapeControlCharacters(text), {{"'", "'\\''"}}),
                      "'");
}

std::string FormatSuggestion(absl::string_view input, const std::vector<std::string>& names) {
  const absl::string_view stem = ToView(StripKconfigPrefix(ToText(input)));
  if (stem.size() > kMaxQuotedBytes) return "";
  // Allows about one edit for every three characters. A transposition counts as two edits.
  size_t limit = std::min<size_t>(stem.size() / 3 + 2, 5);
  const std::string* nearest = nullptr;
  for (const std::string& name : names) {
    const absl::string_view other = ToView(StripKconfigPrefix(ToText(name)));
    if (other.size() >= stem.size() + limit) continue;
    const size_t distance = ComputeEditDistance(stem, other);
    if (distance < limit && distance < stem.size()) {
      limit = distance;
      nearest = &name;
    }
  }
  return nearest == nullptr ? "" : absl::StrCat(" (did you mean ", QuoteString(*nearest), "?)");
}

}  // namespace espalier
