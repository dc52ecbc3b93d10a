// Tests the runtime's parsers for integers, Booleans and reals.

#include "espalier/number.h"

#include <bit>
#include <cmath>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "doctest/doctest.h"
#include "model/model.h"
#include "tests/support/property.h"

namespace espalier {
namespace {

bool MatchesStrtod(const std::string& text) {
  return ParseReal(ToText(text)).key == Value::Real(std::strtod(text.c_str(), nullptr)).key;
}

TEST_CASE("ParseInteger is exact for every notation") {
  for (const char* text : {"20", "+20", "020", "20.0", "20.", "2.00E+01", "200e-1", "0x14"}) {
    CHECK_MESSAGE(ParseInteger(text).key == 20, std::string(text));
  }
  CHECK(ParseInteger("9223372036854775807").key == INT64_MAX);
  CHECK(ParseInteger("-9007199254740993").key == -9007199254740993);
  CHECK(ParseInteger("-0.0").key == 0);
  for (const char* text : {"", "-", ".", "2.5", "1e", "1e19", "9223372036854775808", "0x", "1 2",
                           "0x8000000000000000", "1.2.3", "-9223372036854775807"}) {
    CHECK_MESSAGE(ParseInteger(text).key == kUnreadable, std::string(text));
  }
  CHECK(ParseHexadecimal("fF").key == 255);
}

TEST_CASE("ParseBoolean accepts every keyword, case-insensitively") {
  for (const char* text : {"1", "1.0", "y", "YES", "True", "oN"})
    CHECK(ParseBoolean(text).key == 1);
  for (const char* text : {"0", "N", "no", "FALSE", "off"}) CHECK(ParseBoolean(text).key == 0);
  for (const char* text : {"", "2", "m", "yess"}) CHECK(ParseBoolean(text).key == kUnreadable);
}

TEST_CASE("ParseReal matches strtod on rounding edge cases") {
  for (const char* text :
       {"0.1", "9007199254740993", "9007199254740993.0000000001", "9007199254740995", "4.9e-324",
        "2.4703282292062327e-324", "2.4703282292062328e-324", "2.2250738585072011e-308", "1e23",
        "1.7976931348623157e308", "1.7976931348623159e308", "1e-400", "1e400", "-0", "-.5"}) {
    CHECK_MESSAGE(MatchesStrtod(text), std::string(text));
  }
  for (const char* text : {"nan", "inf", "", "1,5"}) CHECK(ParseReal(text).key == kUnreadable);
}

TEST_CASE("ParseReal matches strtod on random decimals") {
  CheckProperty(3000, [](Random& rng, int size) {
    std::string digits = "0.";
    for (int i = 0; i < std::max(size, 1); ++i)
      digits += static_cast<char>('0' + rng.DrawIndex(10));
    const auto number = std::bit_cast<double>(rng.DrawBits());
    return MatchesStrtod(absl::StrCat(digits, "e", rng.DrawIndex(660) - 340)) &&
           MatchesStrtod(absl::StrCat(digits, "e", rng.DrawIndex(30))) &&
           (!std::isfinite(number) || (MatchesStrtod(absl::StrFormat("%.17g", number)) &&
                                       MatchesStrtod(FormatNumber(number))));
  });
}

TEST_CASE("keys preserve the order of reals") {
  CheckProperty(1000, [](Random& rng, int) {
    const auto a = std::bit_cast<double>(rng.DrawBits());
    const auto b = std::bit_cast<double>(rng.DrawBits());
    return !std::isfinite(a) || !std::isfinite(b) ||
           ((a < b) == (Value::Real(a).key < Value::Real(b).key) &&
            RealFromKey(Value::Real(a).key) == a);
  });
}

}  // namespace
}  // namespace espalier
