#include "base/text.h"

#include <array>
#include <charconv>
#include <cmath>

namespace espalier {

std::string FormatNumber(double number) {
  std::array<char, 32> text;
  // Without a format, to_chars writes 100000 as 1e+05.
  const bool is_fixed = std::abs(number) >= 1e-4 && std::abs(number) < 1e15;
  const std::to_chars_result end =
      is_fixed ? std::to_chars(text.begin(), text.end(), number, std::chars_format::fixed)
               : std::to_chars(text.begin(), text.end(), number);
  return {text.begin(), end.ptr};
}

}  // namespace espalier
