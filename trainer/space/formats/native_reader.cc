// Reads the native space format: a text proto of schema/space.proto.

#include <algorithm>
#include <cmath>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/messages.h"
#include "base/status.h"
#include "base/text.h"
#include "espalier/number.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"
#include "re2/re2.h"
#include "schema/space.pb.h"
#include "trainer/space/formats/applicability.h"
#include "trainer/space/formats/expression.h"
#include "trainer/space/formats/readers.h"

namespace espalier {
namespace {

using google::protobuf::TextFormat;

struct FirstErrorCollector : google::protobuf::io::ErrorCollector {
#if GOOGLE_PROTOBUF_VERSION < 4022000
  void AddError(int line, int column, const std::string& message) override {
#else
  void RecordError(int line, int column, absl::string_view message) override {
#endif
    if (text.empty())
      text = absl::StrCat(line + 1, ":", column + 1, ": ", EscapeControlCharacters(message));
  }

  std::string text;
};

absl::StatusOr<std::vector<double>> ListNumericValues(const proto::SpaceOption& input) {
  if (!std::ranges::all_of(input.numbers(), [](double number) { return std::isfinite(number); })) {
    return InvalidArgumentError("its numbers must be finite");
  }
  if (!input.has_range()) return std::vector(input.numbers().begin(), input.numbers().end());
  const proto::Range& range = input.range();
  if (!range.has_min() || !range.has_max() || (range.has_step() && range.has_factor())) {
    return InvalidArgumentError("its range needs a min, a max, and at most one of step and factor");
  }
  return GenerateRange(range.min(), range.max(), [&](double number) {
    return range.has_factor() ? number * range.factor()
                              : number + (range.has_step() ? range.step() : 1);
  });
}

bool IsWide(const proto::Range& range) {
  constexpr double kMaxMagnitude = 0x1p52;
  const auto is_integer = [](double number) {
    return number == std::round(number) && std::abs(number) < kMaxMagnitude;
  };
  return range.has_min() && is_integer(range.min()) && is_integer(range.max()) &&
         range.min() < range.max() && !range.has_step() && !range.has_factor() &&
         (range.has_scale() || range.max() - range.min() >= kMaxOptionValues);
}

// Returns representative values for a wide range, few enough for a sample to include each: equal
// steps for a linear scale, or powers of two and their midpoints for a log scale. Each of
// `required_values` is added with its predecessor, so that its interval contains only itself.
std::vector<double> SelectRepresentativeValues(const proto::Range& range,
                                               const std::set<int64_t>& required_values) {
  constexpr int kLinearStepCount = 32;
  constexpr double kMaxMidpointRatio = 0x1p24;
  std::vector<double> numbers = {range.min(), range.max()};
  for (int step = 1; range.scale() == proto::Range::linear && step < kLinearStepCount; ++step)
    numbers.push_back(
        std::round(std::lerp(range.min(), range.max(), 1.0 * step / kLinearStepCount)));
  for (int64_t power = 1;
       range.scale() == proto::Range::log && static_cast<double>(power) < range.max(); power *= 2) {
    numbers.push_back(static_cast<double>(power));
    if (range.max() <= kMaxMidpointRatio * std::max(1.0, range.min()))
      numbers.push_back(std::floor(1.5 * static_cast<double>(power)));
  }
  for (const int64_t number : required_values)
    numbers.insert(numbers.end(), {static_cast<double>(number) - 1, static_cast<double>(number)});
  std::erase_if(numbers,
                [&](double number) { return number < range.min() || number > range.max(); });
  return numbers;
}

absl::Status ReadOptionArguments(const proto::SpaceOption& input, SpaceOption& option) {
  const bool has_switch = input.on_size() + input.off_size() > 0;
  if (has_switch && (!option.is_boolean() || input.arguments_size() > 0)) {
    return InvalidArgumentError(
        "`on` and `off` are for a Boolean, and `arguments` for the other kinds");
  }
  if (!has_switch && input.arguments_size() + input.spelling_size() == 0) return absl::OkStatus();
  option.arguments.resize(option.size());
  if (has_switch)
    option.arguments = {{input.off().begin(), input.off().end()},
                        {input.on().begin(), input.on().end()}};
  for (int value = 0; value < option.size(); ++value) {
    for (const std::string& argument : input.arguments()) {
      option.arguments[value].push_back(
          absl::StrReplaceAll(argument, {{"{}", option.values[value]}}));
    }
  }
  for (const proto::Spelling& spelling : input.spelling()) {
    const int value = option.FindValue(spelling.value());
    if (value < 0)
      return InvalidArgumentError("its `spelling` names %s, which is not one of its values",
                                  QuoteString(spelling.value()));
    option.arguments[value].assign_range(spelling.arguments());
  }
  return absl::OkStatus();
}

absl::StatusOr<SpaceOption> ReadOption(const proto::SpaceOption& input,
                                       std::set<int64_t> required_values) {
  SpaceOption option = {input.name()};
  const bool is_number = input.has_range() || input.numbers_size() > 0;
  if ((input.has_range() && input.numbers_size() > 0) || (is_number && input.values_size() > 0)) {
    return InvalidArgumentError("specify only one of `values`, `numbers` and `range`");
  }
  if (input.range().has_scale() &&
      (!IsWide(input.range()) ||
       (input.range().scale() == proto::Range::log && input.range().min() < 0)))
    return InvalidArgumentError(
        "a `scale` requires an integer range without step or factor, and `log` requires a "
        "non-negative min");
  if (IsWide(input.range())) {
    if (input.has_default_()) required_values.insert(ParseInteger(ToText(input.default_())).key);
    option =
        MakeNumericOption(input.name(), SelectRepresentativeValues(input.range(), required_values));
    option.is_wide = true;
  } else if (is_number) {
    ASSIGN_OR_RETURN(std::vector<double> numbers, ListNumericValues(input));
    option = MakeNumericOption(input.name(), std::move(numbers));
  } else if (input.values_size() > 0) {
    option = {input.name(), OptionKind::kCategory, {input.values().begin(), input.values().end()}};
  }
  std::set<std::string> seen;
  for (const std::string& value : option.values) {
    if (absl::StripAsciiWhitespace(value).empty()) {
      return InvalidArgumentError(
          "an empty value is indistinguishable from a missing one in a table; name it, and give it "
          "a `spelling`");
    }
    if (!seen.insert(value).second)
      return InvalidArgumentError("it has the value %s twice", QuoteString(value));
  }
  if (input.has_default_()) {
    option.default_value = option.FindValue(input.default_());
    if (option.default_value < 0)
      return InvalidArgumentError("its default, %s, is not one of its values",
                                  QuoteString(input.default_()));
  }
  RETURN_IF_ERROR(ReadOptionArguments(input, option));
  return option;
}

// Text format requires quotes around a string, but users write `default: 4` and `default: true`.
std::string QuoteDefaultValues(absl::string_view text) {
  std::string quoted(text);
  RE2::GlobalReplace(
      &quoted, R"(("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|#.*)|(\bdefault\s*:\s*)([\w.+-]+))",
      "\\1\\2\x01\\3\x02");
  return absl::StrReplaceAll(quoted, {{"\x01\x02", ""}, {"\x01", "\""}, {"\x02", "\""}});
}

absl::Status BuildSpace(const proto::Space& input, const TextFormat::ParseInfoTree& locations,
                        Space& space) {
  // A bracketed list has one source location for all its elements.
  const auto get_location = [&](const char* name, int index) {
    const auto* field = proto::Space::descriptor()->FindFieldByName(name);
    const int line = locations.GetLocation(field, index).line;
    return line < 0 ? space.path : absl::StrCat(space.path, ":", line + 1);
  };
  for (int i = 0; i < input.option_size(); ++i) {
    const std::string& name = input.option(i).name();
    absl::StatusOr<SpaceOption> option = ReadOption(
        input.option(i),
        space.required_values.contains(name) ? space.required_values[name] : std::set<int64_t>());
    RETURN_IF_ERROR(PrependLocation(
        absl::StrCat(get_location("option", i), ": option ", QuoteString(name)), option.status()));
    RETURN_IF_ERROR(space.AddOption(*std::move(option), get_location("option", i)).status());
  }
  for (int i = 0; i < input.option_size(); ++i) {
    if (input.option(i).has_when())
      RETURN_IF_ERROR(AddCondition(i, input.option(i).when(), get_location("option", i), space));
  }
  for (int i = 0; i < input.constraint_size(); ++i)
    RETURN_IF_ERROR(AddConstraint(input.constraint(i), get_location("constraint", i), {}, space));
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadNativeSpace(absl::string_view text, Space& space) {
  FirstErrorCollector error;
  TextFormat::ParseInfoTree locations;
  TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.WriteLocationsTo(&locations);
  proto::Space input;
  if (!parser.ParseFromString(QuoteDefaultValues(text), &input))
    return InvalidArgumentError("%s:%s", space.path, error.text);
  // A wide option needs a value at each constant that it is compared with. The first pass collects
  // those constants, and a second pass runs if it found new ones.
  Space second_pass = space;
  absl::Status status = BuildSpace(input, locations, space);
  if (space.required_values == second_pass.required_values) return status;
  second_pass.required_values = space.required_values;
  return BuildSpace(input, locations, space = second_pass);
}

}  // namespace espalier
