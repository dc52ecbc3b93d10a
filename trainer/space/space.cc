#include "trainer/space/space.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/status.h"
#include "base/vectors.h"
#include "espalier/number.h"
#include "model/model.h"

namespace espalier {

int SpaceOption::FindValue(absl::string_view text) const {
  if (is_boolean()) {
    const int64_t key = ParseBoolean(ToText(text)).key;
    return key == kUnreadable ? -1 : static_cast<int>(key);
  }
  const auto parse_key = [](absl::string_view value) { return ParseReal(ToText(value)).key; };
  const int64_t target_key = parse_key(text);
  if (is_number()) {
    const auto it = std::ranges::lower_bound(values, target_key, {}, parse_key);
    return it != values.end() && parse_key(*it) == target_key
               ? static_cast<int>(it - values.begin())
               : -1;
  }
  auto it = std::ranges::find_if(values, [&](const std::string& value) { return value == text; });
  // As in the runtime, 20.0 matches the category 20, but 3.10 does not match 3.1.
  const auto parse_integer = [](absl::string_view value) {
    return ParseInteger(ToText(value)).key;
  };
  if (it == values.end() && parse_integer(text) != kUnreadable)
    it = std::ranges::find(values, parse_integer(text), parse_integer);
  return it == values.end() ? -1 : static_cast<int>(it - values.begin());
}

int SpaceOption::FindRepresentativeValue(absl::string_view text) const {
  if (!is_wide) return FindValue(text);
  const auto parse_key = [](absl::string_view value) { return ParseInteger(ToText(value)).key; };
  const auto it = std::ranges::lower_bound(values, parse_key(text), {}, parse_key);
  return it == values.end() || parse_key(text) < parse_key(values[0])
             ? -1
             : static_cast<int>(it - values.begin());
}

int64_t SpaceOption::GetIntervalWidth(int value) const {
  return is_wide && value > 0
             ? ParseInteger(ToText(values[value])).key - ParseInteger(ToText(values[value - 1])).key
             : 1;
}

std::string SpaceOption::FormatAssignment(int value) const {
  const char* on_or_off = value == 0 ? "off" : "on";
  return absl::StrCat(EscapeControlCharacters(name), " is ",
                      is_boolean() ? on_or_off : EscapeControlCharacters(values[value]));
}

absl::StatusOr<int> Space::AddOption(SpaceOption option, const std::string& location) {
  const int index = static_cast<int>(options_.size());
  if (index == kMaxSpaceOptions) {
    return ResourceExhaustedError("%s: the space has more than the limit of %d options", location,
                                  kMaxSpaceOptions);
  }
  if (option.name.empty()) return InvalidArgumentError("%s: an option has no name", location);
  if (!IsUtf8Text(option.name) || !std::ranges::all_of(option.values, IsUtf8Text)) {
    return InvalidArgumentError("%s: this is not UTF-8 text; save the file as UTF-8", location);
  }
  if (option.values.empty() || option.size() > kMaxOptionValues) {
    return InvalidArgumentError("%s: option %s has %d values; expected 1 to %d", location,
                                QuoteString(option.name), option.size(), kMaxOptionValues);
  }
  if (!index_by_name_.try_emplace(option.name, index).second) {
    return InvalidArgumentError("%s: a second option is named %s; rename one", location,
                                QuoteString(option.name));
  }
  index_by_stem_.try_emplace(ToView(StripKconfigPrefix(ToText(option.name))), index);
  const bool is_new = option.variable == 0;
  if (is_new) option.variable = cnf.AddVariable();
  if (is_new && !option.is_boolean()) {
    Literals values = {option.variable};
    while (values.size() < option.values.size()) values.push_back(cnf.AddVariable());
    option.origin = AddOrigin(location, QuoteString(option.name) + " has one of its values");
    cnf.RequireCardinality(values, 1, 1, {}, option.origin);
  }
  options_.push_back(std::move(option));
  if (cnf.overflowed())
    return ResourceExhaustedError("%s: the space exceeds the limit of %d variables", location,
                                  Cnf::kMaxVariables);
  return index;
}

int Space::AddOrigin(std::string location, std::string text) {
  origins.push_back({std::move(location), std::move(text)});
  return static_cast<int>(origins.size()) - 1;
}

int Space::FindOption(absl::string_view name) const {
  const auto it = index_by_name_.find(name);
  return it == index_by_name_.end() ? -1 : it->second;
}

int Space::MatchOption(absl::string_view name) const {
  if (const int exact_index = FindOption(name); exact_index >= 0) return exact_index;
  const auto it = index_by_stem_.find(ToView(StripKconfigPrefix(ToText(name))));
  return it == index_by_stem_.end() ? -1 : it->second;
}

std::vector<std::string> Space::GetOptionNames() const {
  return options_ | std::views::transform(&SpaceOption::name) | std::ranges::to<std::vector>();
}

Literals Space::GetLiterals(const Point& point) const {
  return std::views::zip_transform(&SpaceOption::literal, options_, point) |
         std::ranges::to<Literals>();
}

bool Space::IsOptionActive(int option, const Point& point) const {
  const auto contains_point = [&](const ValueSpan& span) {
    return point[span.option] >= span.first && point[span.option] <= span.last;
  };
  return std::ranges::none_of(options_[option].inactive_conditions,
                              [&](const std::vector<ValueSpan>& spans) {
                                return std::ranges::all_of(spans, contains_point);
                              });
}

void Space::ApplySubstitutions(Point& point) const {
  for (int i = 0; i < std::ssize(point); ++i) {
    if (point[i] >= options_[i].size() && options_[i].default_value >= 0)
      point[i] = options_[i].default_value;
    if (!IsOptionActive(i, point)) point[i] = options_[i].inactive_value;
  }
}

Literals Space::GetSelectionLiterals() const {
  Literals selections;
  for (const SpaceOption& option : options_) {
    for (int value = option.is_boolean() ? 1 : 0; value < option.size(); ++value) {
      selections.push_back(option.literal(value));
    }
  }
  return selections;
}

SpaceOption MakeNumericOption(std::string name, std::vector<double> numbers) {
  SortAndDeduplicate(numbers);
  SpaceOption option = {std::move(name), OptionKind::kInteger, {}};
  for (const double number : numbers) {
    if (number != std::round(number)) option.kind = OptionKind::kReal;
    option.values.push_back(FormatNumber(number));
  }
  return option;
}

double RoundToPrecision(double number, double magnitude) {
  const double scale = std::pow(10, 12 - std::ceil(std::log10(magnitude)));
  return scale > 1 && std::isfinite(scale) ? std::round(number * scale) / scale + 0.0 : number;
}

absl::StatusOr<std::vector<double>> GenerateRange(
    double min, double max, const std::function<absl::StatusOr<double>(double)>& get_next) {
  if (!std::isfinite(min) || !std::isfinite(max) || min > max) {
    return InvalidArgumentError("its range, %g to %g, is empty or not finite", min, max);
  }
  std::vector<double> numbers;
  for (double number = min; number <= max;) {
    if (numbers.size() == kMaxOptionValues) {
      return ResourceExhaustedError("it has more than the limit of %d values; use a larger step",
                                    kMaxOptionValues);
    }
    numbers.push_back(number);
    ASSIGN_OR_RETURN(const double unrounded, get_next(number));
    number = RoundToPrecision(unrounded, std::max(std::abs(unrounded), std::abs(number)));
    if (!(number > numbers.back())) {
      return InvalidArgumentError("its step goes from %g to %g, but the values must increase",
                                  numbers.back(), number);
    }
  }
  return numbers;
}

}  // namespace espalier
