// Options, the keys that encode their values, and tests on those keys.

#ifndef ESPALIER_MODEL_OPTION_H_
#define ESPALIER_MODEL_OPTION_H_

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include "base/text.h"
#include "espalier/format.h"
#include "espalier/reading.h"
#include "espalier/text.h"
#include "espalier/value.h"

namespace espalier {

// The file format indexes options, tests, tallies and graph nodes with 16 bits.
inline constexpr int kMaxIndexCount = 0xFFFF;

// A configuration option and its measured domain. Each value is encoded as an ordered 64-bit key.
struct Option {
  std::string name;
  OptionKind kind = OptionKind::kBoolean;
  // The minimum and the maximum measured key, excluding kAbsent.
  int64_t min = 0;
  int64_t max = 1;
  std::vector<std::string> categories = {};
  bool hexadecimal = false;
  bool may_be_absent = false;
  bool always_listed = false;  // Every measured file without a banner had a line for it.
  // The index of the Boolean option that was on exactly when the measured files listed this one, or
  // -1.
  int parent = -1;

  bool operator==(const Option&) const = default;
};

// Adapts an Option to the interface that the runtime's ReadValue takes.
struct Domain {
  OptionKind kind() const { return option.kind; }
  bool is_hexadecimal() const { return option.hexadecimal; }
  bool may_be_absent() const { return option.may_be_absent; }
  size_t category_count() const { return option.categories.size(); }
  Text category(size_t index) const { return ToText(option.categories[index]); }

  const Option& option;
};

// A predicate on the key of an option, or on the sum of a tally.
struct Test {
  TestKind kind = TestKind::kAbove;
  int operand = 0;  // The index of an option, or of a tally for kTallyAbove.
  int64_t limit = 0;
  std::vector<int> categories = {};  // For kInSet, ascending.

  auto operator<=>(const Test&) const = default;  // NOLINT(modernize-use-nullptr)
};

// One value of one option.
struct Level {
  int option = 0;
  int64_t key = 0;
};

// Returns the number that `key` encodes; the inverse of Value::Real.
double RealFromKey(int64_t key);

// Formats `key` as the value of `option` that a user would write.
std::string FormatKey(const Option& option, int64_t key);

// Returns whether `test` is well formed for `option`. Its limit may be outside the measured range,
// as a constraint's can be.
bool IsValidTest(const Test& test, const Option& option);

// Returns whether `key` passes `test`, which is not a tally test.
bool PassesTest(const Test& test, int64_t key);

}  // namespace espalier

#endif  // ESPALIER_MODEL_OPTION_H_
