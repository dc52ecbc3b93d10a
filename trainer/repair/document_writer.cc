#include "trainer/repair/document_writer.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/quoting.h"
#include "base/status.h"
#include "base/text.h"
#include "espalier/number.h"
#include "re2/re2.h"
#include "trainer/repair/boolean_literals.h"

namespace espalier {
namespace {

bool IsPlainScalar(absl::string_view text) {
  return !text.empty() && absl::ascii_isalnum(text[0]) && !absl::EqualsIgnoreCase(text, "null") &&
         std::ranges::all_of(
             text, [](char c) { return absl::ascii_isalnum(c) || absl::StrContains("_-.+/", c); });
}

// Returns whether a parser would convert the unquoted `category` to another value or type, as it
// does for `3.10`, `010`, `off` and dates. `old` is the text that it replaces: a Boolean may
// replace a Boolean, and a number with an exponent may replace a number.
bool IsConvertedWhenUnquoted(const std::string& category, const std::string& old) {
  if (RE2::FullMatch(category, R"(-?(0|[1-9]\d{0,14})(\.(0|\d*[1-9]))?)")) return false;
  if (RE2::FullMatch(category, R"(-?[1-9](\.\d+)?[eE][-+]?\d+)"))
    return ClassifyUnquotedValue(old) != Form::kNumber;
  if (FindBooleanLiterals(category))
    return FindBooleanLiterals(old) != FindBooleanLiterals(category);
  return RE2::FullMatch(category, R"([-+]?[.\d][-+._\deE]*|[-+]?0[xob]\w+)");
}

std::string GetSectionPrefix(const std::string& name) {
  return name.substr(0, name.rfind('.') + 1);
}

class DocumentEditor {
 public:
  DocumentEditor(absl::string_view text, Syntax syntax) : text_(text), syntax_(syntax) {}

  const std::string& text() const { return text_; }

  absl::Status ApplyChange(const std::string& name, const proto::Change& change) {
    ASSIGN_OR_RETURN(const Document before, ReadDocument(text_, syntax_, "it"));
    const auto entry = std::ranges::find(before.entries(), name, &Entry::name);
    const bool is_present = entry != before.entries().end();
    const std::string old = is_present ? text_.substr(entry->begin, entry->end - entry->begin) : "";
    const std::string value = GetNewValue(change, is_present ? entry->value : "");
    if (!is_present) {
      InsertEntry(name, FormatScalar(value, change, ""), before);
    } else if (entry->end > 0) {
      text_.replace(entry->begin, old.size(), FormatScalar(value, change, old));
    }
    std::map<std::string, std::string> expected = CollectValues(before);
    expected[name] = value;
    const absl::StatusOr<Document> after = ReadDocument(text_, syntax_, "it");
    if (after.ok() && CollectValues(*after) == expected) return absl::OkStatus();
    return UnimplementedError(
        "%s cannot be set without touching something else in the file; omit -o and apply the "
        "changes manually",
        QuoteString(name));
  }

 private:
  static std::map<std::string, std::string> CollectValues(const Document& document) {
    std::map<std::string, std::string> values;
    for (const Entry& entry : document.entries()) values[entry.name] = entry.value;
    return values;
  }

  static std::string GetNewValue(const proto::Change& change, const std::string& old) {
    return change.is_switch() ? FindBooleanLiterals(old).value_or(
                                    BooleanLiterals{"false", "true"})[change.to() == "on" ? 1 : 0]
                              : change.to();
  }

  // Formats `value` with the quoting style of `old`, or unquoted if the syntax allows it.
  std::string FormatScalar(const std::string& value, const proto::Change& change,
                           const std::string& old) const {
    const bool is_literal =
        value == "true" || value == "false" ||
        (ParseReal(ToText(value)).key != kUnreadable && !value.starts_with("0x"));
    if (old.starts_with('\'') && !absl::StrContains(value, '\'')) return "'" + value + "'";
    if (old.starts_with('"')) return QuoteJsonString(value);
    if (syntax_ == Syntax::kIni) return value;
    if (change.is_string() && IsConvertedWhenUnquoted(value, old)) return QuoteJsonString(value);
    const bool may_be_plain = syntax_ == Syntax::kYaml
                                  ? IsPlainScalar(value) || is_literal
                                  : is_literal && (!change.is_string() || !old.empty());
    return may_be_plain ? value : QuoteJsonString(value);
  }

  // Inserts `name` after the last entry of its section, copying that entry's layout.
  void InsertEntry(const std::string& name, const std::string& value, const Document& document) {
    const std::string key = name.substr(GetSectionPrefix(name).size());
    const Entry* last = nullptr;
    for (const Entry& entry : document.entries()) {
      if (GetSectionPrefix(entry.name) == GetSectionPrefix(name) &&
          entry.end > (last != nullptr ? last->end : 0))
        last = &entry;
    }
    if (last == nullptr) {
      if (syntax_ == Syntax::kJson)
        text_.insert(text_.find('{') + 1, absl::StrCat(QuoteJsonString(name), ": ", value,
                                                       document.entries().empty() ? "" : ", "));
      return;
    }
    const size_t line_start = text_.rfind('\n', last->begin) + 1;
    const std::string last_key = last->name.substr(GetSectionPrefix(name).size());
    std::string line_prefix = text_.substr(line_start, last->begin - line_start);
    const size_t key_offset = line_prefix.rfind(last_key);
    if (key_offset == std::string::npos) return;
    if (syntax_ == Syntax::kJson) {
      text_.insert(
          last->end,
          absl::StrCat(
              ", ",
              QuoteJsonString(absl::StrContains(line_prefix, QuoteJsonString(last->name)) ? name
                                                                                          : key),
              ": ", value));
    } else if (absl::StrContains(line_prefix, '{')) {
      text_.insert(
          last->end,
          absl::StrCat(", ", key, line_prefix.substr(key_offset + last_key.size()), value));
    } else {
      const char* line_ending = absl::StrContains(text_, "\r\n") ? "\r\n" : "\n";
      text_.insert(
          std::min(text_.size(), text_.find_first_of("\r\n", last->end)),
          absl::StrCat(line_ending, line_prefix.replace(key_offset, last_key.size(), key), value));
    }
  }

  std::string text_;
  Syntax syntax_;
};

}  // namespace

absl::StatusOr<std::string> ApplyDocumentChanges(absl::string_view text, Syntax syntax,
                                                 const proto::FixResult& fix,
                                                 const std::string& section) {
  const absl::string_view body = StripByteOrderMark(text);
  DocumentEditor editor(body, syntax);
  for (const proto::Change& change : fix.changes())
    RETURN_IF_ERROR(editor.ApplyChange(JoinNames(section, change.option()), change));
  return absl::StrCat(text.substr(0, text.size() - body.size()), editor.text());
}

}  // namespace espalier
