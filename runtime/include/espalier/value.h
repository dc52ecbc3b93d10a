// The input and output types of a check: option values, verdicts, decisions and estimates.

#ifndef ESPALIER_VALUE_H_
#define ESPALIER_VALUE_H_

#include <cstddef>
#include <cstdint>

namespace espalier {

enum class OptionKind : std::uint8_t {
  kBoolean,
  kTristate,
  kCategory,
  kInteger,
  kReal,
};

constexpr bool HasCategories(OptionKind kind) {
  return kind == OptionKind::kTristate || kind == OptionKind::kCategory;
}

// Every value is encoded as an order-preserving 64-bit key. The three lowest keys are sentinels.
// This one means that the caller has not set the option.
constexpr std::int64_t kNotGiven = -0x7FFFFFFFFFFFFFFF - 1;
// The text could not be parsed as the option's kind.
constexpr std::int64_t kUnreadable = kNotGiven + 1;
// The option is inactive: a resolved .config file omits it, or its table cell is blank.
constexpr std::int64_t kAbsent = kNotGiven + 2;
// A category that was never measured.
constexpr std::int64_t kOtherCategory = -1;

// The value of one option. The default is "not provided", which is distinct from off.
struct Value {
  std::int64_t key = kNotGiven;

  static constexpr Value Boolean(bool is_on) { return {is_on ? 1 : 0}; }
  // Also takes a category index. For a real option, a nonzero `number` makes the verdict unknown.
  static constexpr Value Integer(std::int64_t number) {
    return {number > kAbsent ? number : kUnreadable};
  }
  // `bits` is the representation of an IEEE 754 double.
  static constexpr Value RealBits(std::uint64_t bits) {
    const auto magnitude = static_cast<std::int64_t>(bits << 1 >> 1);
    if (magnitude >> 52 == 0x7FF) return {kUnreadable};  // Infinite, or NaN.
    return {bits >> 63 != 0 ? -magnitude : magnitude};
  }
  // Copies the bits of `number`, so no floating-point code is linked.
  template <typename Double>
  static Value Real(Double number) {
    static_assert(sizeof(Double) == 8 && static_cast<Double>(0.5) > 0,
                  "Value::Real takes a 64-bit double");
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < sizeof bits; ++i) {
      reinterpret_cast<unsigned char*>(&bits)[i] =
          reinterpret_cast<const unsigned char*>(&number)[i];
    }
    return RealBits(bits);
  }
};

enum class Verdict : std::uint8_t { kAccept, kReject, kUnknown };

enum class Reason : std::uint8_t {
  kRule,              // A rule accepted or rejected.
  kTooClose,          // The matching rule is too uncertain to accept or reject.
  kNoValue,           // The decision needs `option`, which has no value.
  kUnmeasuredValue,   // `option` holds a value that was never measured.
  kUnmeasuredOption,  // The text enables an unmeasured option, or misspells a name.
  kBadText,           // A line of text is not a setting.
  kBadCall,           // No model is open, no profile is selected, or a count is wrong.
  kFarFromMeasured,   // A rule accepts, but no measured configuration is similar.
  kInvalid,           // The configuration violates a constraint of the model's space.
  kStale,             // The model's stamp differs from the expected stamp.
};

struct Decision {
  Verdict verdict = Verdict::kUnknown;
  Reason reason = Reason::kBadCall;
  std::uint16_t option = 0;  // For kNoValue and kUnmeasuredValue.

  constexpr bool accepted() const { return verdict == Verdict::kAccept; }
};

// The metric is approximately `value` / 10^`decimals`, in the unit of the measurements.
struct Estimate {
  std::int64_t value = 0;
  std::uint8_t decimals = 0;
  Reason reason = Reason::kBadCall;  // kRule, or the reason why there is no estimate.

  constexpr bool known() const { return reason == Reason::kRule; }
};

}  // namespace espalier

#endif  // ESPALIER_VALUE_H_
