#include "trainer/measure/around/kconfig_file.h"

#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "trainer/input/configurations/document.h"

namespace espalier {

absl::StatusOr<KconfigFile> KconfigFile::ParseText(std::string text, const std::string& path) {
  if (DetectSyntax(text, path) != Syntax::kLines)
    return InvalidArgumentError("%s is not a .config, which Kconfig needs", path);
  KconfigFile file;
  ASSIGN_OR_RETURN(file.configuration_, ParseConfiguration(text, path));
  if (file.configuration_.settings.empty()) return InvalidArgumentError("%s sets no option", path);
  std::map<std::string, absl::string_view> settings;
  for (const Setting& setting : file.configuration_.settings) {
    if (setting.form == Form::kMacro)
      return InvalidArgumentError("%s is a header, and a .config is needed", path);
    if (setting.is_alias) continue;
    const std::string name(ToView(setting.name));
    settings[name] = ToView(setting.value);
    file.values_[name] = setting.form == Form::kString ? absl::StrCat("\"", settings[name], "\"")
                                                       : std::string(settings[name]);
  }
  std::string canonical_text;
  for (const auto& [name, value] : settings)
    absl::StrAppend(&canonical_text, name, "=", value, "\n");
  for (const uint32_t seed : {0, 1})
    absl::StrAppend(&file.digest_,
                    absl::Hex(HashText(ToText(canonical_text), seed), absl::kZeroPad8));
  file.text_ = std::move(text);
  return file;
}

absl::StatusOr<KconfigFile> KconfigFile::LoadFile(const std::string& path) {
  ASSIGN_OR_RETURN(std::string text, ReadText(path, kMaxConfigBytes));
  return ParseText(std::move(text), path);
}

// Removes the existing line of each changed option, because some dialects use the first of two
// assignments. Also removes deprecated aliases, which would revert the changes.
std::string KconfigFile::ApplyChanges(const Assignments& changes) const {
  std::set<uint32_t> dropped_lines;
  for (const Setting& setting : configuration_.settings) {
    if (setting.is_alias || changes.contains(std::string(ToView(setting.name))))
      dropped_lines.insert(setting.line);
  }
  std::string text;
  uint32_t line_number = 0;
  for (const absl::string_view line : absl::StrSplit(text_, '\n')) {
    ++line_number;
    // ESP-IDF writes this marker before a line whose value is a default.
    const bool is_default_marker =
        absl::StartsWith(line, "# default:") && dropped_lines.contains(line_number + 1);
    if (!dropped_lines.contains(line_number) && !is_default_marker)
      absl::StrAppend(&text, line, "\n");
  }
  for (const auto& [name, value] : changes) {
    if (value.empty()) continue;
    text += value == "n" ? absl::StrCat("# ", name, " is not set\n")
                         : absl::StrCat(name, "=", value, "\n");
  }
  return text;
}

}  // namespace espalier
