#include "trainer/measure/configuration_files.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/quoting.h"
#include "espalier/number.h"
#include "model/model.h"

namespace espalier {

std::string FormatTargetAsKconfig(const proto::MeasurementSpec& spec,
                                  const proto::MeasurementTarget& target) {
  std::string text;
  for (int i = 0; i < spec.options_size(); ++i) {
    const proto::Parameter& option = spec.options(i);
    const std::string name =
        StripKconfigPrefix(ToText(option.name())).size() == option.name().size()
            ? "CONFIG_" + option.name()
            : option.name();
    std::string value = absl::StrReplaceAll(target.values(i), {{"\n", " "}});
    if (value.empty()) continue;
    if (option.kind() == proto::Parameter::SWITCH)
      value = ParseBoolean(ToText(value)).key == 0 ? "n" : "y";
    // Kconfig ignores a quoted number, and a space can only declare a hexadecimal number as text.
    const bool is_hexadecimal = HasHexadecimalPrefix(ToText(value)) && value.size() > 2 &&
                                std::all_of(value.begin() + 2, value.end(), absl::ascii_isxdigit);
    const bool is_number = is_hexadecimal || (option.kind() != proto::Parameter::TEXT &&
                                              ParseInteger(ToText(value)).key != kUnreadable);
    if (value == "n") {
      absl::StrAppend(&text, "# ", name, " is not set\n");
    } else {
      absl::StrAppend(&text, name, "=",
                      value == "y" || value == "m" || is_number ? value : QuoteKconfigString(value),
                      "\n");
    }
  }
  return text;
}

std::string FormatTargetAsJson(const proto::MeasurementSpec& spec,
                               const proto::MeasurementTarget& target) {
  std::vector<std::string> members;
  for (int i = 0; i < spec.options_size(); ++i) {
    const Text text = ToText(target.values(i));
    const proto::Parameter::Kind kind = spec.options(i).kind();
    std::string value = text.empty() ? "null" : QuoteJsonString(target.values(i));
    if (kind == proto::Parameter::PLAIN && ParseReal(text).key != kUnreadable)
      value = FormatNumber(RealFromKey(ParseReal(text).key));
    if (kind == proto::Parameter::PLAIN && ParseInteger(text).key != kUnreadable)
      value = absl::StrCat(ParseInteger(text).key);
    if (kind == proto::Parameter::SWITCH && !text.empty())
      value = ParseBoolean(text).key == 0 ? "false" : "true";
    members.push_back(absl::StrCat("  ", QuoteJsonString(spec.options(i).name()), ": ", value));
  }
  return absl::StrCat("{\n", absl::StrJoin(members, ",\n"), "\n}\n");
}

}  // namespace espalier
