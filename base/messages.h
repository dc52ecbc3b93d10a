// Formats counts, percentages, lists and user input for messages.

#ifndef ESPALIER_BASE_MESSAGES_H_
#define ESPALIER_BASE_MESSAGES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace espalier {

// Returns `count` and `noun`, pluralized: "1 row", "2 rows".
std::string FormatCount(int64_t count, absl::string_view noun);

// Formats `fraction` as a percentage with one decimal: "93.5%".
std::string FormatPercent(double fraction);

// Formats `number` for display, with four significant digits. The result does not round-trip.
std::string FormatRounded(double number);

// Escapes control characters and invalid UTF-8, so that `text` is safe to print on one line.
std::string EscapeControlCharacters(absl::string_view text);

// Returns `text` escaped, in single quotes, and truncated to 80 bytes.
std::string QuoteString(absl::string_view text);

// Joins the first `max_count` of `names`: "a, b, c and 7 more".
std::string FormatList(const std::vector<std::string>& names, size_t max_count = 8);

// Quotes `text`, if necessary, as one argument for a POSIX shell.
std::string QuoteShellArgument(absl::string_view text);

// Returns " (did you mean 'size'?)" for the entry of `names` nearest to `input`, or "" if none is
// near.
std::string FormatSuggestion(absl::string_view input, const std::vector<std::string>& names);

}  // namespace espalier

#endif  // ESPALIER_BASE_MESSAGES_H_
