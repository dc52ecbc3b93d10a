#include "model/quantity.h"

#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/text.h"
#include "espalier/number.h"
#include "espalier/setting.h"
#include "model/option.h"

namespace espalier {
namespace {

struct UnitAliases {
  const char* names;  // Lowercase, delimited by `|`.
  Unit unit;
};

constexpr Dimension kBytes = Dimension::kBytes;
constexpr Dimension kSeconds = Dimension::kSeconds;
constexpr std::array<UnitAliases, 15> kUnitAliases = {{
    {"|b|byte|bytes|", {kBytes}},
    {"|kb|", {kBytes, 1, 3}},
    {"|mb|", {kBytes, 1, 6}},
    {"|gb|", {kBytes, 1, 9}},
    {"|tb|", {kBytes, 1, 12}},
    {"|kib|ki|", {kBytes, 0x1p10}},
    {"|mib|mi|", {kBytes, 0x1p20}},
    {"|gib|gi|", {kBytes, 0x1p30}},
    {"|tib|ti|", {kBytes, 0x1p40}},
    {"|ns|nsec|", {kSeconds, 1, -9}},
    {"|us|usec|\u00B5s|\u03BCs|", {kSeconds, 1, -6}},
    {"|ms|msec|", {kSeconds, 1, -3}},
    {"|s|sec|secs|second|seconds|", {kSeconds}},
    {"|min|mins|minute|minutes|", {kSeconds, 60}},
    {"|h|hour|hours|", {kSeconds, 3600}},
}};

// Returns `number * 10^exponent`, computed on the shortest decimal representation to avoid double
// rounding.
double ScaleByPowerOfTen(double number, int exponent) {
  if (exponent == 0) return number;
  const std::string text = FormatNumber(number);
  if (double exact = 0;
      !absl::StrContains(text, 'e') && absl::SimpleAtod(absl::StrCat(text, "e", exponent), &exact))
    return exact;
  return number * std::pow(10, exponent);
}

}  // namespace

double Quantity::ToUnit(const Unit& other) const {
  const Unit base = other.dimension == unit.dimension ? other : Unit();
  return ScaleByPowerOfTen(number, unit.exponent - base.exponent) * unit.factor / base.factor;
}

std::optional<Unit> ParseUnit(absl::string_view text) {
  if (text.empty()) return Unit();
  if (text == "k" || text == "K" || text == "M" || text == "G")
    return Unit{.exponent = text == "G" ? 9 : text == "M" ? 6 : 3};
  const std::string lower = absl::AsciiStrToLower(text);
  for (const auto& [names, unit] : kUnitAliases) {
    if (internal::IsListed(ToText(lower), names)) return unit;
  }
  return std::nullopt;
}

size_t FindUnitStart(absl::string_view text) {
  size_t start = text.size();
  while (start > 0 && absl::ascii_isalpha(text[start - 1])) --start;
  const absl::string_view before = text.substr(0, start);
  return start - (absl::EndsWith(before, "\u00B5") || absl::EndsWith(before, "\u03BC") ? 2 : 0);
}

std::optional<Quantity> ParseQuantity(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const std::optional<Unit> unit = ParseUnit(text.substr(FindUnitStart(text)));
  text = absl::StripAsciiWhitespace(text.substr(0, FindUnitStart(text)));
  for (const char* space : {"\u00A0", "\u202F"}) absl::ConsumeSuffix(&text, space);
  const int64_t key = ParseReal(ToText(text)).key;
  if (!unit || key == kUnreadable) return std::nullopt;
  const Quantity quantity = {RealFromKey(key), *unit};
  return std::isfinite(quantity.ToUnit()) ? std::optional(quantity) : std::nullopt;
}

Unit ParseColumnUnit(absl::string_view name) {
  const bool is_bracketed = absl::ConsumeSuffix(&name, ")") || absl::ConsumeSuffix(&name, "]");
  const size_t start = FindUnitStart(name);
  const Unit unit = ParseUnit(name.substr(start)).value_or(Unit());
  if (start == 0 || unit.dimension == Dimension::kNone) return {};
  // Some suffixes are ambiguous: `latency_min` is a minimum, and `size_h` is a height.
  const bool is_unambiguous = is_bracketed ? absl::StrContains("([", name[start - 1])
                                           : absl::StrContains("_ ", name[start - 1]) &&
                                                 (unit.dimension == kBytes || unit.factor == 1);
  return is_unambiguous ? unit : Unit();
}

}  // namespace espalier
