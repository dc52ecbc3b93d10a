#include "trainer/input/configurations/document.h"

#include <filesystem>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/status.h"
#include "base/text.h"
#include "espalier/number.h"

namespace espalier {
namespace {

// Fails if a name has two different values, which is more often a mistake than an override.
absl::Status ValidateDuplicateKeys(const Document& document) {
  absl::flat_hash_map<absl::string_view, const Entry*> first_entries;
  for (const Entry& entry : document.entries()) {
    const Entry* first = first_entries.try_emplace(entry.name, &entry).first->second;
    if (first->value != entry.value)
      return InvalidArgumentError("%s:%d: %s has another value on line %d; remove one",
                                  document.path(), entry.line, QuoteString(entry.name),
                                  first->line);
  }
  return absl::OkStatus();
}

absl::Status ReadEntries(absl::string_view text, Syntax syntax, Document& document) {
  if (syntax == Syntax::kJson) return ReadJson(text, document);
  if (syntax == Syntax::kYaml) return ReadYaml(text, document);
  return syntax == Syntax::kToml ? ReadToml(text, document) : ReadIni(text, document);
}

// Chooses between TOML and INI. TOML strings are quoted, so a file that is valid in both has the
// same meaning in both.
Syntax DetectSectionedSyntax(absl::string_view text) {
  Document document("");
  return text.size() <= kMaxDocumentBytes && ReadToml(text, document).ok() ? Syntax::kToml
                                                                           : Syntax::kIni;
}

}  // namespace

absl::Status Document::AddEntry(Entry entry) {
  entry_bytes_ += entry.name.size() + entry.value.size();
  if (entries_.size() == kMaxEntries || entry_bytes_ > kMaxEntryBytes)
    return MakeSizeError(entry.line);
  entries_.push_back(std::move(entry));
  return absl::OkStatus();
}

absl::Status Document::MakeSizeError(int line) const {
  return ResourceExhaustedError(
      "%s:%d: the file has more than the limit of %d values, or of %d MiB of names and values",
      path_, line, kMaxEntries, kMaxEntryBytes >> 20);
}

absl::Status Document::MakeDepthError(int line) const {
  return ResourceExhaustedError("%s:%d: sections are nested deeper than the limit of %d", path_,
                                line, kMaxSectionDepth);
}

std::string JoinNames(absl::string_view section, absl::string_view key) {
  return absl::StrCat(section, section.empty() ? "" : ".", key);
}

// A quoted "n", "m" or "y" is bare, because JSON can write a tristate only as a string.
Form ClassifyQuotedValue(absl::string_view value) {
  return internal::IsListed(ToText(value), "|n|m|y|") ? Form::kBare : Form::kString;
}

Form ClassifyUnquotedValue(absl::string_view value) {
  return internal::ScanDecimal(ToText(value)).is_valid ? Form::kNumber : Form::kBare;
}

Syntax DetectSyntax(absl::string_view text, const std::string& path, bool is_line_syntax) {
  const std::string extension = absl::AsciiStrToLower(
      std::filesystem::path(std::string(absl::StripSuffix(path, ".gz"))).extension().string());
  if (extension == ".yaml" || extension == ".yml") return Syntax::kYaml;
  if (absl::StartsWith(absl::StripLeadingAsciiWhitespace(StripByteOrderMark(text)), "{"))
    return Syntax::kJson;
  if (extension == ".toml") return Syntax::kToml;
  if (is_line_syntax) return Syntax::kLines;
  SettingReader reader(ToText(text));
  bool is_first_setting = true;
  for (Setting setting; reader.ReadSetting(setting);) is_first_setting = false;
  if (!reader.failed()) return Syntax::kLines;
  if (extension == ".ini") return Syntax::kIni;
  auto lines = absl::StrSplit(StripByteOrderMark(text), '\n');
  const absl::string_view line =
      absl::StripAsciiWhitespace(*std::next(lines.begin(), reader.line() - 1));
  if (absl::StartsWith(line, "[") && absl::StrContains(line, ']'))
    return DetectSectionedSyntax(StripByteOrderMark(text));
  if (absl::StartsWith(line, ";")) return Syntax::kIni;

  const bool is_yaml =
      absl::StartsWith(line, "---") || absl::EndsWith(line, ":") || absl::StrContains(line, ": ");
  return is_first_setting && is_yaml ? Syntax::kYaml : Syntax::kLines;
}

absl::StatusOr<Document> ReadDocument(absl::string_view text, Syntax syntax,
                                      const std::string& path) {
  if (syntax != Syntax::kJson && text.size() > kMaxDocumentBytes)
    return ResourceExhaustedError("%s is larger than the limit of %d MiB", path,
                                  kMaxDocumentBytes >> 20);
  if (!IsUtf8Text(text)) return MakeEncodingError(path, 1);
  if (absl::StrContains(text, '\r') && !absl::StrContains(text, '\n') && syntax != Syntax::kJson)
    return InvalidArgumentError("%s: lines end with CR alone; save the file with LF or CRLF", path);
  Document document(path);
  RETURN_IF_ERROR(ReadEntries(StripByteOrderMark(text), syntax, document));
  RETURN_IF_ERROR(ValidateDuplicateKeys(document));
  return document;
}

}  // namespace espalier
