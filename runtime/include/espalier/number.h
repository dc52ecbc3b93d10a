// Parses Booleans and numbers with integer arithmetic only, so that the trainer and a device
// compute the same key from the same text.

#ifndef ESPALIER_NUMBER_H_
#define ESPALIER_NUMBER_H_

#include <cstddef>
#include <cstdint>

#include "espalier/text.h"
#include "espalier/value.h"

namespace espalier {
namespace internal {

// Returns whether `text`, converted to lowercase, equals `lowercase`.
constexpr bool EqualsLowercase(Text text, Text lowercase) {
  if (text.size() != lowercase.size()) return false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (ToLower(text[i]) != lowercase[i]) return false;
  }
  return true;
}

// Removes a leading sign from `text`. Returns whether it was a minus.
constexpr bool ConsumeSign(Text& text) {
  const bool is_negative = StartsWith(text, "-");
  if (is_negative || StartsWith(text, "+")) text = text.DropPrefix(1);
  return is_negative;
}

// The number (is_negative ? -1 : 1) * digits * 10^exponent. `digits` has no leading or trailing
// zeros. It may contain a decimal point, which is ignored and not included in `digit_count`.
struct Decimal {
  bool is_valid = false;
  bool is_negative = false;
  Text digits;
  int digit_count = 0;
  int exponent = 0;
};

// Parses `text`, which must be empty or an exponent such as `e-12`. `exponent` must start at 0.
constexpr bool ScanExponent(Text text, int& exponent) {
  if (text.empty()) return true;
  if (ToLower(text[0]) != 'e') return false;
  text = text.DropPrefix(1);
  const bool is_negative = ConsumeSign(text);
  if (text.empty() || text.size() > 4) return false;
  for (const char c : text) {
    if (!IsDigit(c)) return false;
    exponent = exponent * 10 + (c - '0');
  }
  if (is_negative) exponent = -exponent;
  return true;
}

constexpr Decimal ScanDecimal(Text text) {
  constexpr std::size_t kMaxLength = 1000;  // Keeps the counts within an int.
  Decimal number;
  if (text.size() > kMaxLength) return number;
  number.is_negative = ConsumeSign(text);
  int digit_count = 0;
  int integer_digit_count = -1;
  int leading_zero_count = 0;
  std::size_t first_nonzero = 0;
  std::size_t index = 0;
  for (; index < text.size(); ++index) {
    if (text[index] == '.' && integer_digit_count < 0) {
      integer_digit_count = digit_count;
      continue;
    }
    if (!IsDigit(text[index])) break;
    if (text[index] != '0') {
      if (number.digit_count == 0) {
        first_nonzero = index;
        leading_zero_count = digit_count;
      }
      number.digits = text.GetPrefix(index + 1).DropPrefix(first_nonzero);
      number.digit_count = digit_count + 1 - leading_zero_count;
    }
    ++digit_count;
  }
  number.is_valid = digit_count > 0 && ScanExponent(text.DropPrefix(index), number.exponent);
  number.exponent += (integer_digit_count < 0 ? digit_count : integer_digit_count) -
                     leading_zero_count - number.digit_count;
  return number;
}

// A fixed-capacity unsigned big integer, large enough to scale any decimal that ParseReal()
// accepts.
class BigUnsigned {
 public:
  static constexpr int kMaxDigits = 100;

  // Returns the bit width of the number.
  int CountBits() const {
    int top_bit = 0;
    if (size_ == 0) return 0;
    for (std::uint32_t limb = limbs_[size_ - 1], step = 16; step != 0; step /= 2) {
      if (limb >> step != 0) {
        limb >>= step;
        top_bit += static_cast<int>(step);
      }
    }
    return 32 * (size_ - 1) + top_bit + 1;
  }

  // Sets the number to number * `factor` + `addend`.
  void MultiplyAddLimb(std::uint32_t factor, std::uint32_t addend) {
    std::uint64_t carry = addend;
    for (int i = 0; i < size_; ++i) {
      carry += std::uint64_t{limbs_[i]} * factor;
      limbs_[i] = static_cast<std::uint32_t>(carry);
      carry >>= 32;
    }
    if (carry != 0) limbs_[size_++] = static_cast<std::uint32_t>(carry);
  }

  // Divides in place. Returns whether the remainder is nonzero.
  bool DivideByLimb(std::uint32_t divisor) {
    std::uint64_t remainder = 0;
    for (int i = size_; i-- > 0;) {
      remainder = remainder << 32 | limbs_[i];
      limbs_[i] = static_cast<std::uint32_t>(remainder / divisor);
      remainder %= divisor;
    }
    if (size_ > 0 && limbs_[size_ - 1] == 0) --size_;
    return remainder != 0;
  }

  // Multiply or divide in place by `base`^`power`. `base`^`max_step` must fit in 32 bits. The
  // division returns whether it was inexact.
  void MultiplyByPower(std::uint32_t base, int power, int max_step) {
    for (; power > 0; power -= max_step) MultiplyAddLimb(ComputePower(base, power, max_step), 0);
  }
  bool DivideByPower(std::uint32_t base, int power, int max_step) {
    bool is_inexact = false;
    for (; power > 0; power -= max_step) {
      is_inexact = DivideByLimb(ComputePower(base, power, max_step)) || is_inexact;
    }
    return is_inexact;
  }

  std::uint64_t low_bits() const {
    return (size_ > 0 ? limbs_[0] : 0) | (size_ > 1 ? std::uint64_t{limbs_[1]} << 32 : 0);
  }

 private:
  // Returns `base`^min(`power`, `max_power`).
  static std::uint32_t ComputePower(std::uint32_t base, int power, int max_power) {
    if (power > max_power) power = max_power;
    if (base == 2) return std::uint32_t{1} << power;
    std::uint32_t result = 1;
    while (power-- > 0) result *= base;
    return result;
  }

  // The largest value is a 56-bit quotient times 5^(324 + kMaxDigits): 1,046 bits.
  std::uint32_t limbs_[34];
  int size_ = 0;
};

// Returns the bits of the double nearest to the magnitude of `decimal`, with ties to even. It
// scales the digits exactly by the power of five in big-integer arithmetic, truncates them to 54
// bits, and rounds using the last bit and a sticky bit, `is_inexact`.
inline std::uint64_t RoundToDouble(const Decimal& decimal) {
  BigUnsigned number;
  for (const char c : decimal.digits) {
    if (c != '.') number.MultiplyAddLimb(10, static_cast<std::uint32_t>(c - '0'));
  }
  // 10^e = 5^e * 2^e. Shift left first, so that the quotient keeps enough bits: 5 < 2^(7/3).
  const int power_of_five = decimal.exponent;
  number.MultiplyByPower(5, power_of_five, 13);
  int left_shift = 56 - number.CountBits() + (power_of_five < 0 ? -power_of_five * 7 / 3 : 0);
  if (left_shift < 0) left_shift = 0;
  number.MultiplyByPower(2, left_shift, 31);
  bool is_inexact = number.DivideByPower(5, -power_of_five, 13);
  // Keep 53 bits and a rounding bit, or fewer if the result is subnormal.
  const int power_of_two = power_of_five - left_shift;
  int dropped_bits = number.CountBits() - 54;
  if (power_of_two + dropped_bits < -1075) dropped_bits = -1075 - power_of_two;
  is_inexact = number.DivideByPower(2, dropped_bits, 31) || is_inexact;
  std::uint64_t mantissa = number.low_bits() >> 1;
  if ((number.low_bits() & 1) != 0 && (is_inexact || (mantissa & 1) != 0)) ++mantissa;
  // Addition lets the mantissa's leading bit carry into the exponent field.
  return (static_cast<std::uint64_t>(power_of_two + dropped_bits + 1075) << 52) + mantissa;
}

}  // namespace internal

// The Parse functions below return the key kUnreadable for invalid text.

constexpr bool HasHexadecimalPrefix(Text text) {
  return StartsWith(text, "0x") || StartsWith(text, "0X");
}

// Parses hexadecimal digits, with or without `0x`.
constexpr Value ParseHexadecimal(Text text) {
  if (HasHexadecimalPrefix(text)) text = text.DropPrefix(2);
  std::int64_t number = 0;
  for (const char c : text) {
    const char letter = internal::ToLower(c);
    const bool is_letter = letter >= 'a' && letter <= 'f';
    if (number >> 59 != 0 || !(is_letter || internal::IsDigit(c))) {
      return {kUnreadable};
    }
    number = number * 16 + (is_letter ? letter - 'a' + 10 : c - '0');
  }
  return {text.empty() ? kUnreadable : number};
}

// Parses an exact integer, such as `20`, `0x14`, `20.0` or `2.00E+01`.
constexpr Value ParseInteger(Text text) {
  if (HasHexadecimalPrefix(text)) return ParseHexadecimal(text);
  const internal::Decimal decimal = internal::ScanDecimal(text);
  if (decimal.is_valid && decimal.digit_count == 0) return {0};
  if (!decimal.is_valid || decimal.exponent < 0 || decimal.digit_count + decimal.exponent > 19) {
    return {kUnreadable};
  }
  std::uint64_t number = 0;  // Any 19 digits fit.
  for (const char c : decimal.digits) {
    if (c != '.') number = number * 10 + static_cast<std::uint64_t>(c - '0');
  }
  for (int i = 0; i < decimal.exponent; ++i) number *= 10;
  if (number >> 63 != 0) return {kUnreadable};
  const auto magnitude = static_cast<std::int64_t>(number);
  return Value::Integer(decimal.is_negative ? -magnitude : magnitude);
}

// Parses a decimal of up to 100 significant digits to the nearest finite double.
inline Value ParseReal(Text text) {
  const internal::Decimal decimal = internal::ScanDecimal(text);
  const int magnitude = decimal.digit_count + decimal.exponent;
  if (decimal.is_valid && (decimal.digit_count == 0 || magnitude < -323)) return {0};
  if (!decimal.is_valid || magnitude > 309 ||
      decimal.digit_count > internal::BigUnsigned::kMaxDigits) {
    return {kUnreadable};
  }
  const std::uint64_t bits = internal::RoundToDouble(decimal);
  if (bits >> 52 >= 0x7FF) return {kUnreadable};
  return Value::RealBits(bits | (decimal.is_negative ? 1ULL << 63 : 0));
}

// Parses `y/n`, `yes/no`, `true/false` or `on/off`, case-insensitively, or the integer 0 or 1.
constexpr Value ParseBoolean(Text text) {
  using internal::EqualsLowercase;
  if (EqualsLowercase(text, "y") || EqualsLowercase(text, "yes") || EqualsLowercase(text, "true") ||
      EqualsLowercase(text, "on")) {
    return {1};
  }
  if (EqualsLowercase(text, "n") || EqualsLowercase(text, "no") || EqualsLowercase(text, "false") ||
      EqualsLowercase(text, "off")) {
    return {0};
  }
  const Value number = ParseInteger(text);
  return number.key == 0 || number.key == 1 ? number : Value{kUnreadable};
}

// Returns "n", "m" or "y" for any representation of a tristate, or else empty text.
constexpr Text GetTristateName(Text text) {
  if (internal::EqualsLowercase(text, "m")) return "m";
  const std::int64_t key = ParseBoolean(text).key;
  if (key == kUnreadable) return {};
  return key == 1 ? "y" : "n";
}

}  // namespace espalier

#endif  // ESPALIER_NUMBER_H_
