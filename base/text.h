// Conversions between the host's and the runtime's string views, and round-trip number formatting.

#ifndef ESPALIER_BASE_TEXT_H_
#define ESPALIER_BASE_TEXT_H_

#include <string>

#include "absl/strings/string_view.h"
#include "espalier/text.h"

namespace espalier {

inline Text ToText(absl::string_view text) { return {text.data(), text.size()}; }
inline absl::string_view ToView(Text text) { return {text.data(), text.size()}; }

// Returns the shortest text that parses back to `number`, independent of the locale.
std::string FormatNumber(double number);

}  // namespace espalier

#endif  // ESPALIER_BASE_TEXT_H_
