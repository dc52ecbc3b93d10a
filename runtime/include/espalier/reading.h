// Converts a setting to a value of an option. This is the only conversion from text to values: the
// trainer also uses it for table cells.
//
// A `Domain` describes one option. See internal::CheckerDomain in configuration.h for the
// interface.

#ifndef ESPALIER_READING_H_
#define ESPALIER_READING_H_

#include <cstddef>
#include <cstdint>

#include "espalier/number.h"
#include "espalier/setting.h"
#include "espalier/text.h"
#include "espalier/value.h"

namespace espalier {

namespace internal {

// Returns whether the unescaped value of `setting` equals `category`.
inline bool MatchesCategory(const Setting& setting, Text category) {
  std::size_t index = 0;
  bool is_equal = true;
  UnescapeValue(setting, [&](char c) {
    is_equal = is_equal && index < category.size() && category[index] == c;
    ++index;
  });
  return is_equal && index == category.size();
}

// Returns the index of the category that equals `setting` as text, or else as an integer; or
// kOtherCategory.
template <typename Domain>
Value FindCategory(const Domain& domain, const Setting& setting) {
  for (std::size_t i = 0; i < domain.category_count(); ++i) {
    if (MatchesCategory(setting, domain.category(i))) return {static_cast<std::int64_t>(i)};
  }
  const std::int64_t number =
      setting.form == Form::kString ? kUnreadable : ParseInteger(setting.value).key;
  for (std::size_t i = 0; i < domain.category_count() && number != kUnreadable; ++i) {
    if (ParseInteger(domain.category(i)).key == number) return {static_cast<std::int64_t>(i)};
  }
  return {kOtherCategory};
}

// Parses a C integer literal. Rejects a leading zero, which is octal in C but decimal in Kconfig.
inline Value ReadMacroInteger(Text text) {
  while (!text.empty() &&
         (ToLower(text[text.size() - 1]) == 'u' || ToLower(text[text.size() - 1]) == 'l'))
    text = text.GetPrefix(text.size() - 1);
  return text.size() > 1 && text[0] == '0' && IsDigit(text[1]) ? Value{kUnreadable}
                                                               : ParseInteger(text);
}

}  // namespace internal

// Returns whether `setting` is an unquoted `n` or an unquoted empty value.
inline bool IsUnset(const Setting& setting) {
  return setting.form != Form::kString && (setting.value.empty() || setting.value == "n");
}

// Returns whether digits without `0x` in `setting` are hexadecimal for a hexadecimal option.
inline bool CanBeHexadecimal(const Setting& setting) {
  return setting.form != Form::kNumber && setting.form != Form::kMacro;
}

// Returns whether `setting` is Kconfig's `m`, which NuttX's header encodes as 2.
inline bool IsModule(const Setting& setting) {
  return internal::EqualsLowercase(setting.value, "m") ||
         (setting.form == Form::kMacro && setting.value == "2");
}

// Returns whether the value of `setting` is neither empty nor a Boolean false.
inline bool EnablesOption(const Setting& setting) {
  return !setting.value.empty() && ParseBoolean(setting.value).key != 0;
}

// Returns the value of the option when a resolved .config file omits it.
template <typename Domain>
Value AbsentValue(const Domain& domain) {
  if (domain.may_be_absent()) return {kAbsent};
  if (domain.kind() == OptionKind::kTristate) return internal::FindCategory(domain, {{}, "n"});
  return {domain.kind() == OptionKind::kBoolean ? 0 : kNotGiven};
}

// Parses `setting` as a value of the option. An empty setting yields no value.
template <typename Domain>
Value ReadValue(const Domain& domain, const Setting& setting) {
  const Text text = setting.value;
  const OptionKind kind = domain.kind();
  if (kind == OptionKind::kBoolean && text.size() == 1 && (text[0] == 'y' || text[0] == 'n'))
    return Value::Boolean(text[0] == 'y');
  if (setting.form != Form::kString && text.empty())
    return {setting.form == Form::kUnset && domain.may_be_absent() ? kAbsent : kNotGiven};
  const bool is_absent = domain.may_be_absent() && IsUnset(setting);
  switch (kind) {
    case OptionKind::kBoolean: {
      // `m` and integers other than 0 and 1 map to keys outside the measured range.
      if (IsModule(setting)) return {2};
      const Value value = ParseBoolean(text);
      return value.key != kUnreadable ? value : ParseInteger(text);
    }
    case OptionKind::kTristate:
      return internal::FindCategory(domain, {{}, IsModule(setting) ? "m" : GetTristateName(text)});
    case OptionKind::kCategory: {
      const Value value = internal::FindCategory(domain, setting);
      return is_absent && (value.key == kOtherCategory || setting.form != Form::kBare)
                 ? Value{kAbsent}
                 : value;
    }
    case OptionKind::kInteger:
      if (is_absent) return {kAbsent};
      if (setting.form == Form::kMacro) return internal::ReadMacroInteger(text);
      return domain.is_hexadecimal() && CanBeHexadecimal(setting) ? ParseHexadecimal(text)
                                                                  : ParseInteger(text);
    case OptionKind::kReal:
      break;
  }
  return is_absent ? Value{kAbsent} : ParseReal(text);
}

}  // namespace espalier

#endif  // ESPALIER_READING_H_
