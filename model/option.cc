#include "model/option.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "absl/strings/str_cat.h"

namespace espalier {

double RealFromKey(int64_t key) {
  return key < 0 ? -std::bit_cast<double>(-key) : std::bit_cast<double>(key);
}

std::string FormatKey(const Option& option, int64_t key) {
  if (key == kAbsent) return "absent";
  switch (option.kind) {
    case OptionKind::kBoolean:
      return key == 0 ? "off" : "on";
    case OptionKind::kTristate:
    case OptionKind::kCategory:
      return key == kOtherCategory ? "another value" : option.categories[key];
    case OptionKind::kInteger:
      return option.hexadecimal && key >= 0 ? absl::StrCat("0x", absl::Hex(key))
                                            : absl::StrCat(key);
    case OptionKind::kReal:
      break;
  }
  return FormatNumber(RealFromKey(key));
}

bool IsValidTest(const Test& test, const Option& option) {
  if (test.kind == TestKind::kInSet) {
    return HasCategories(option.kind) && !test.categories.empty() && test.categories[0] >= 0 &&
           test.categories.back() <= option.max;
  }
  if (option.kind == OptionKind::kBoolean) return test.limit == 0;
  if (test.limit <= kAbsent)
    return test.limit == kAbsent && option.may_be_absent && !HasCategories(option.kind);
  return option.kind == OptionKind::kInteger
             ? test.limit < INT64_MAX
             : option.kind == OptionKind::kReal && std::isfinite(RealFromKey(test.limit)) &&
                   std::isfinite(RealFromKey(test.limit + 1));
}

bool PassesTest(const Test& test, int64_t key) {
  return test.kind == TestKind::kAbove ? key > test.limit
                                       : std::ranges::binary_search(test.categories, key);
}

}  // namespace espalier
