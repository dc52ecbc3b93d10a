#include "trainer/repair/config_writer.h"

#include <optional>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/quoting.h"
#include "base/status.h"
#include "base/text.h"
#include "espalier/setting.h"
#include "trainer/input/configurations/configuration.h"
#include "trainer/repair/boolean_literals.h"
#include "trainer/repair/document_writer.h"

namespace espalier {
namespace {

// The syntax conventions of a line-based configuration file.
struct FileStyle {
  BooleanLiterals booleans = {"0", "1"};
  bool has_macros = false;
  bool has_derived_macros = false;
  bool uses_not_set_comments = false;
  std::string prefix = {};
};

FileStyle DetectFileStyle(absl::string_view text) {
  FileStyle style;
  SettingReader reader(ToText(text));
  for (Setting setting; reader.ReadSetting(setting);) {
    style.has_macros |= setting.form == Form::kMacro;
    if (const auto booleans = FindBooleanLiterals(ToView(setting.value));
        booleans && (*booleans)[0] != "0" && setting.form != Form::kString)
      style.booleans = *booleans;
    style.prefix = std::string(setting.name.data(),
                               setting.name.size() - StripKconfigPrefix(setting.name).size());
  }
  style.has_derived_macros = reader.has_derived_macros();
  style.uses_not_set_comments =
      style.booleans[0] == "n" && (reader.resolved() || absl::StrContains(text, " is not set"));
  return style;
}

// Returns `line` with `change` applied. `line` has no newline, and is empty if the file lacks the
// option.
std::string RewriteLine(const std::string& line, const proto::Change& change,
                        const FileStyle& style) {
  Setting old;
  SettingReader(ToText(line)).ReadSetting(old);
  const bool is_quoted = old.form == Form::kString;
  const bool is_bare = !HasKconfigPrefix(ToText(change.option()));
  const std::string name = is_bare && (line.empty() || style.has_macros)
                               ? style.prefix + change.option()
                               : change.option();
  const bool is_off = change.to() == (change.is_switch() ? "off" : "n");
  std::string value = change.to();
  if (change.is_switch())
    value = (is_quoted ? std::nullopt : FindBooleanLiterals(ToView(old.value)))
                .value_or(style.booleans)[is_off ? 0 : 1];
  if (style.has_macros && is_off) return absl::StrCat("#undef ", name);
  if (style.has_macros && change.is_switch()) value = "1";
  if (style.has_macros && (value == "y" || value == "m"))
    return absl::StrCat("#define ", name, value == "m" ? "_MODULE 1" : " 1");
  if (is_off && style.uses_not_set_comments && !absl::StrContains(line, " #"))
    return absl::StrCat("# ", name, " is not set");
  const bool has_old_value = !line.empty() && old.value.data() >= line.data() &&
                             old.value.data() <= line.data() + line.size();
  if ((is_quoted && !change.is_switch()) ||
      (change.is_string() && (value.empty() || (!has_old_value && style.booleans[0] == "n") ||
                              absl::StrContains(value, " #"))))
    value = QuoteKconfigString(value);
  if (!has_old_value)
    return absl::StrCat(style.has_macros ? "#define " : "", name, style.has_macros ? " " : "=",
                        value);
  const size_t quote_length = is_quoted ? 1 : 0;
  return std::string(line).replace(old.value.data() - line.data() - quote_length,
                                   old.value.size() + 2 * quote_length, value);
}

}  // namespace

absl::StatusOr<std::string> ApplyChanges(absl::string_view text, const std::string& path,
                                         const proto::FixResult& fix, const std::string& section) {
  if (const Syntax syntax = DetectSyntax(text, path); syntax != Syntax::kLines)
    return ApplyDocumentChanges(text, syntax, fix, section);
  const FileStyle style = DetectFileStyle(text);
  if (style.has_derived_macros)
    return UnimplementedError(
        "its generator derives other macros from the options; fix the .config that it was made "
        "from");
  const char* carriage_return = absl::StrContains(text, "\r\n") ? "\r" : "";
  std::vector<std::string> lines = absl::StrSplit(text, '\n');
  for (proto::Change change : fix.changes()) {
    change.set_option(JoinNames(section, change.option()));
    if (change.has_line()) {
      std::string& line = lines[change.line() - 1];
      const bool has_carriage_return = absl::EndsWith(line, "\r");
      line =
          RewriteLine(line.substr(0, line.size() - (has_carriage_return ? 1 : 0)), change, style) +
          (has_carriage_return ? "\r" : "");
      continue;
    }
    if (!lines.back().empty()) lines.emplace_back();
    lines.back() = RewriteLine("", change, style) + carriage_return;
    lines.emplace_back();
  }
  // ESP-IDF may reset a value whose line is below this marker, as the user did not set it.
  for (size_t index = lines.size() - 1; index > 0; --index) {
    if (absl::StripAsciiWhitespace(lines[index - 1]) == "# default:" &&
        std::ranges::contains(fix.changes(), static_cast<int>(index) + 1, &proto::Change::line))
      lines.erase(lines.begin() + index - 1);
  }
  return absl::StrJoin(lines, "\n");
}

}  // namespace espalier
