#include "trainer/input/tables/option_domain.h"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "espalier/number.h"
#include "trainer/input/configurations/configuration.h"
#include "trainer/input/tables/blank_cells.h"

namespace espalier {
namespace {

// The setting for each of a column's texts; nullopt if the option is unset or does not apply.
using Settings = std::vector<std::optional<Setting>>;

Settings GetColumnSettings(const Column& column) {
  const std::vector<uint8_t> blanks = FindBlanks(column);
  Settings settings(column.texts.size());
  for (int code = 0; code < column.texts.size(); ++code) {
    settings[code] = column.setting(code);
    if (blanks[code] != 0 || (column.from_files() && settings[code] && IsUnset(*settings[code])))
      settings[code].reset();
  }
  return settings;
}

template <typename Predicate>
bool AllSettingsSatisfy(const Settings& settings, Predicate predicate) {
  return std::ranges::all_of(settings,
                             [&](const auto& setting) { return !setting || predicate(*setting); });
}

// In a configuration file, 0 and 1 are numbers, except in a C header, where they are Booleans.
bool IsSwitch(const Column& column, const Setting& setting) {
  return setting.form != Form::kString && ParseBoolean(setting.value).key != kUnreadable &&
         (!column.from_files() || setting.form == Form::kMacro ||
          !absl::ascii_isdigit(setting.value[0]));
}

// An integer that overflows 64 bits would lose digits if parsed as a double.
bool OverflowsInt64(const Setting& setting) {
  const Text text = setting.value;
  return text.size() > 18 && std::all_of(text.begin() + 1, text.end(), absl::ascii_isdigit) &&
         ParseInteger(text).key == kUnreadable;
}

// If any value from the files is clearly hexadecimal, digit-only values are hexadecimal too.
bool IsHexadecimal(const Column& column, const Settings& settings) {
  return column.from_files() && !AllSettingsSatisfy(settings, [](const Setting& setting) {
           return CanBeHexadecimal(setting)
                      ? std::ranges::none_of(setting.value, absl::ascii_isalpha)
                      : !HasHexadecimalPrefix(setting.value);
         });
}

// Parses each of `settings` as a value of `option`, and sets the option's range. Returns nullopt if
// any value fails to parse.
std::optional<TypedColumn> ParseOptionKeys(Option option, const Settings& settings) {
  std::vector<int64_t> keys;
  keys.reserve(settings.size());
  for (const std::optional<Setting>& setting : settings) {
    keys.push_back(
        (setting ? ReadValue(Domain{option}, *setting) : AbsentValue(Domain{option})).key);
    if (keys.back() == kUnreadable) return std::nullopt;
  }
  option.min = INT64_MAX;
  option.max = INT64_MIN;
  for (const int64_t key : keys) {
    if (key == kAbsent) continue;
    option.min = std::min(option.min, key);
    option.max = std::max(option.max, key);
  }
  return TypedColumn{std::move(option), {std::move(keys)}};
}

std::optional<TypedColumn> ParseNumberColumn(const Column& column, const Settings& settings,
                                             Option option) {
  if (column.is_text || !AllSettingsSatisfy(settings, [](const Setting& setting) {
        return setting.form != Form::kString && !OverflowsInt64(setting);
      }))
    return std::nullopt;
  option.kind = OptionKind::kInteger;
  option.hexadecimal = IsHexadecimal(column, settings);
  if (std::optional<TypedColumn> typed = ParseOptionKeys(option, settings)) return typed;
  option.kind = OptionKind::kReal;
  option.hexadecimal = false;
  return ParseOptionKeys(option, settings);
}

// Returns the sorted categories. Equal integers, such as `20` and `20.0`, share the shortest label.
std::vector<std::string> CollectCategories(const Settings& settings) {
  std::set<std::string> categories;
  std::map<int64_t, std::string> labels_by_number;
  for (const std::optional<Setting>& setting : settings) {
    if (!setting) continue;
    const std::string label = GetUnescapedValue(*setting);
    const int64_t number =
        setting->form == Form::kString ? kUnreadable : ParseInteger(setting->value).key;
    if (number == kUnreadable) {
      categories.insert(label);
      continue;
    }
    std::string& shortest = labels_by_number.try_emplace(number, label).first->second;
    if (std::pair(label.size(), label) < std::pair(shortest.size(), shortest)) shortest = label;
  }
  categories.insert_range(std::views::values(labels_by_number));
  return {categories.begin(), categories.end()};
}

// In a table, a switch that does not always apply is typed as a tristate: on, off or absent.
std::optional<TypedColumn> ParseSwitchColumn(const Column& column, const Settings& settings,
                                             Option option) {
  // In a configuration file, a switch that is omitted or unset is off, rather than absent.
  const bool has_implicit_off = column.from_files() && std::exchange(option.may_be_absent, false);
  if (!option.may_be_absent && AllSettingsSatisfy(settings, [&](const Setting& setting) {
        return IsSwitch(column, setting);
      }))
    return ParseOptionKeys(option, settings);
  if (!AllSettingsSatisfy(settings, [&](const Setting& setting) {
        return IsSwitch(column, setting) || (setting.value == "m" && setting.form != Form::kString);
      }))
    return std::nullopt;
  std::set<std::string> states;
  if (has_implicit_off) states.insert("n");
  for (const std::optional<Setting>& setting : settings) {
    if (setting) states.emplace(ToView(GetTristateName(setting->value)));
  }
  option.kind = OptionKind::kTristate;
  option.categories = {states.begin(), states.end()};
  return ParseOptionKeys(option, settings);
}

absl::Status MakeCategoryLimitError(const Table& table, const Column& column) {
  int code = 0;
  while (code + 1 < column.texts.size() &&
         ParseReal(ToText(column.texts[code])).key != kUnreadable) {
    ++code;
  }
  return ResourceExhaustedError(
      "%s: %s holds text, such as %s, in more than the limit of %d different "
      "values; correct it, or leave the column out with %s",
      table.FormatRowLocation(column.FindRow(code)), QuoteString(column.name),
      QuoteString(column.texts[code]), kMaxCategories,
      FormatListParameter("ignore", {column.name}));
}

absl::StatusOr<TypedColumn> ParseCategoryColumn(const Table& table, const Column& column,
                                                const Settings& settings, Option option) {
  if (column.texts.size() > kMaxDistinctTexts) return MakeCategoryLimitError(table, column);
  for (int code = 0; code < column.texts.size(); ++code) {
    if (!IsUtf8Text(column.texts[code]))
      return MakeEncodingError(table.path, table.lines[column.FindRow(code)]);
  }
  option.kind = OptionKind::kCategory;
  option.categories = CollectCategories(settings);
  if (option.categories.size() > kMaxCategories) return MakeCategoryLimitError(table, column);
  return *ParseOptionKeys(std::move(option), settings);
}

bool IsAlwaysListed(const Table& table, const Column& column) {
  if (!column.from_files() || !std::ranges::contains(table.extents, Extent::kFile)) return false;
  for (int row = 0; row < table.row_count(); ++row) {
    if (table.extents[row] == Extent::kFile && column.tags[column.codes[row]] == kOmittedTag)
      return false;
  }
  return true;
}

}  // namespace

OptionValues OptionValues::SelectRows(const std::vector<int>& rows) const {
  OptionValues selected;
  std::vector<int> new_codes(keys.size(), -1);
  for (const int row : rows) {
    int& code = new_codes[codes[row]];
    if (code < 0) {
      code = static_cast<int>(selected.keys.size());
      selected.keys.push_back((*this)[row]);
    }
    selected.codes.AppendCode(code);
  }
  return selected;
}

bool ContainsVersionNumbers(const Column& column) {
  if (column.texts.size() > kMaxCategories) return false;
  std::set<absl::string_view> majors_with_minor_ten;
  std::set<absl::string_view> majors_with_one_digit_minor;
  for (const absl::string_view text : column.texts.view()) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(text, absl::MaxSplits('.', 1));
    const auto [major, minor] = parts;
    if (major.empty() && minor.empty()) continue;
    if (ParseInteger(ToText(major)).key < 1) return false;
    if (minor == "10") majors_with_minor_ten.insert(major);
    if (minor.size() == 1) majors_with_one_digit_minor.insert(major);
  }
  return std::ranges::any_of(majors_with_minor_ten, [&](absl::string_view major) {
    return majors_with_one_digit_minor.contains(major);
  });
}

absl::StatusOr<TypedColumn> InferColumnType(const Table& table, Column& column) {
  const Settings settings = GetColumnSettings(column);
  const Option option = {
      .name = column.name,
      .may_be_absent = !std::ranges::all_of(settings, &std::optional<Setting>::has_value),
      .always_listed = IsAlwaysListed(table, column)};
  std::optional<TypedColumn> typed = ParseSwitchColumn(column, settings, option);
  if (!typed) typed = ParseNumberColumn(column, settings, option);
  if (!typed) {
    ASSIGN_OR_RETURN(typed, ParseCategoryColumn(table, column, settings, option));
  }
  typed->values.codes = std::move(column.codes);
  column.texts = {};
  return *std::move(typed);
}

}  // namespace espalier
