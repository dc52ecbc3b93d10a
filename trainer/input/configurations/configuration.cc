#include "trainer/input/configurations/configuration.h"

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "base/text.h"
#include "trainer/input/configurations/document.h"

namespace espalier {
namespace {

absl::Status MakeSettingLineError(const std::string& path, absl::string_view text, size_t line) {
  auto lines = absl::StrSplit(text, '\n');
  const absl::string_view line_text =
      ToView(TrimBlanks(ToText(*std::next(lines.begin(), line - 1))));
  if (!IsUtf8Text(line_text)) return MakeEncodingError(path, line);
  if (absl::StrContains(line_text, '\r')) {
    return InvalidArgumentError("%s:%d: lines end with CR alone; save the file with LF or CRLF",
                                path, line);
  }
  if (absl::StartsWith(line_text, "/*") && !absl::StrContains(line_text, "*/")) {
    return InvalidArgumentError("%s:%d: this comment is never closed with */", path, line);
  }
  if (absl::StartsWith(line_text, "#") && !absl::StrContains(line_text, '"')) {
    return InvalidArgumentError(
        "%s:%d: unsupported directive %s; a header may have plain #define and #undef "
        "lines, but no #include, and none under an #if. `cc -E -dM` resolves those",
        path, line, QuoteString(line_text));
  }
  return InvalidArgumentError(
      "%s:%d: cannot read %s; a line is NAME=VALUE, NAME=\"TEXT\" or a # comment", path, line,
      QuoteString(line_text));
}

// Copies `input`, with padding, into `configuration.texts` and returns a view of the copy.
absl::string_view StoreText(absl::string_view input, Configuration& configuration) {
  configuration.texts.push_back(std::make_shared<const std::string>(
      absl::StrCat(input, std::string(Configuration::kPadding, ' '))));
  return {configuration.texts.back()->data(), input.size()};
}

absl::StatusOr<Configuration> ParseLines(const std::string& text, const std::string& path) {
  constexpr size_t kTypicalLineBytes = 24;
  Configuration configuration;
  const absl::string_view stored_text = StoreText(text, configuration);
  configuration.settings.reserve(stored_text.size() / kTypicalLineBytes);
  SettingReader reader(ToText(stored_text));
  for (Setting setting; reader.ReadSetting(setting);) configuration.settings.push_back(setting);
  if (reader.failed()) return MakeSettingLineError(path, stored_text, reader.line());
  configuration.extent = reader.resolved() ? Extent::kResolved : Extent::kFile;
  return configuration;
}

// Sections are unordered, so names without a Kconfig prefix are sorted last. Such a name can
// conflict only with its prefixed form.
Configuration ToConfiguration(std::vector<Entry> entries) {
  const auto lacks_prefix = [](const Entry& entry) {
    return !HasKconfigPrefix(ToText(entry.name));
  };
  std::ranges::stable_sort(
      entries, {}, [&](const Entry& entry) { return std::pair(lacks_prefix(entry), entry.line); });
  std::string concatenated;
  for (Entry& entry : entries) {
    if (entry.form == Form::kString) absl::StrReplaceAll({{"\\", "\\\\"}}, &entry.value);
    absl::StrAppend(&concatenated, entry.name, entry.value);
  }
  Configuration configuration = {{}, Extent::kFile};
  Text remaining = ToText(StoreText(concatenated, configuration));
  for (const Entry& entry : entries) {
    configuration.settings.push_back(
        {.name = remaining.GetPrefix(entry.name.size()),
         .value = remaining.DropPrefix(entry.name.size()).GetPrefix(entry.value.size()),
         .form = entry.form,
         .lacks_prefix = lacks_prefix(entry),
         .line = static_cast<uint32_t>(entry.line)});
    remaining = remaining.DropPrefix(entry.name.size() + entry.value.size());
  }
  return configuration;
}

absl::StatusOr<Configuration> ParseAllSections(const std::string& text, const std::string& path) {
  if (absl::StrContains(text, '\0')) return MakeEncodingError(path, 1);
  absl::StatusOr<Configuration> lines = ParseLines(text, path);
  const Syntax syntax = DetectSyntax(text, path, lines.ok());
  if (syntax == Syntax::kLines) return lines;
  ASSIGN_OR_RETURN(const Document document, ReadDocument(text, syntax, path));
  return ToConfiguration(document.entries());
}

absl::Status SelectSection(const std::string& section, const std::string& path,
                           Configuration& configuration) {
  const std::string prefix = section + ".";
  std::set<std::string> sections;
  std::vector<Setting> selected;
  for (Setting setting : configuration.settings) {
    absl::string_view name = ToView(setting.name);
    if (absl::StrContains(name, '.')) sections.emplace(name.substr(0, name.rfind('.')));
    if (!absl::ConsumePrefix(&name, prefix)) continue;
    setting.name = ToText(name);
    setting.lacks_prefix = false;
    selected.push_back(setting);
  }
  if (selected.empty())
    return NotFoundError(
        "%s has no section %s; it has %s", path, QuoteString(section),
        sections.empty() ? "none" : FormatList({sections.begin(), sections.end()}));
  configuration.settings = std::move(selected);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> ReadConfigurationText(const std::string& path) {
  return ReadText(path == "-" ? "/dev/stdin" : path, kMaxConfigBytes);
}

absl::StatusOr<Configuration> ReadConfiguration(const std::string& path,
                                                const std::string& section) {
  ASSIGN_OR_RETURN(const std::string text, ReadConfigurationText(path));
  return ParseConfiguration(text, path, section);
}

absl::StatusOr<Configuration> ParseConfiguration(const std::string& text, const std::string& path,
                                                 const std::string& section) {
  ASSIGN_OR_RETURN(Configuration configuration, ParseAllSections(text, path));
  if (!section.empty()) RETURN_IF_ERROR(SelectSection(section, path, configuration));
  return configuration;
}

void AddSetting(absl::string_view name, absl::string_view value, Form form,
                Configuration& configuration) {
  const Text stored_text = ToText(StoreText(absl::StrCat(name, value), configuration));
  configuration.settings.push_back(
      {stored_text.GetPrefix(name.size()), stored_text.DropPrefix(name.size()), form});
}

absl::Status ParseSetting(const std::string& text, Configuration& configuration) {
  Setting setting;
  if (absl::StrContains(text, '\n') || !SettingReader(ToText(text)).ReadSetting(setting))
    return InvalidArgumentError("%s %s: write NAME=VALUE", FormatParameter("set"),
                                QuoteString(text));
  AddSetting(ToView(setting.name), ToView(setting.value), setting.form, configuration);
  return absl::OkStatus();
}

std::string GetUnescapedValue(const Setting& setting) {
  std::string text;
  UnescapeValue(setting, [&](char c) { text += c; });
  return text;
}

}  // namespace espalier
