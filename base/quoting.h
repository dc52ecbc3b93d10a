// Quotes and escapes text for Kconfig, JSON and Markdown.

#ifndef ESPALIER_BASE_QUOTING_H_
#define ESPALIER_BASE_QUOTING_H_

#include <string>

#include "absl/strings/string_view.h"

namespace espalier {

// Returns `text` in double quotes, with " and \ escaped.
std::string QuoteKconfigString(absl::string_view text);

// Returns `text` as a JSON string literal.
std::string QuoteJsonString(absl::string_view text);

// Returns `text` on one line, with Markdown's metacharacters escaped.
std::string EscapeMarkdown(absl::string_view text);

}  // namespace espalier

#endif  // ESPALIER_BASE_QUOTING_H_
