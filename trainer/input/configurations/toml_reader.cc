// Implements ReadToml with the toml++ library.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/messages.h"
#include "base/status.h"
#include "toml++/toml.h"
#include "trainer/input/configurations/document.h"

namespace espalier {
namespace {

// toml++ limits the nesting of values, but not the number of components in a dotted key. This
// bounds that number by counting the dots since the last `=`, `,` or newline. After a quote, `=`
// and
// `,` may be inside a key, so only a newline resets the count.
absl::Status ValidateKeyDepth(absl::string_view text, const Document& document) {
  constexpr int kMaxDotCount = 200;
  int line = 1;
  int dot_count = 0;
  bool line_has_quote = false;
  for (const char c : text) {
    line += c == '\n' ? 1 : 0;
    line_has_quote = c != '\n' && (line_has_quote || c == '"' || c == '\'');
    if (c == '\n' || (!line_has_quote && (c == '=' || c == ','))) dot_count = 0;
    dot_count += c == '.' ? 1 : 0;
    if (dot_count > kMaxDotCount) return document.MakeDepthError(line);
  }
  return absl::OkStatus();
}

class TomlFlattener {
 public:
  TomlFlattener(absl::string_view text, Document& document) : text_(text), document_(document) {
    for (size_t offset = 0; offset < text.size(); ++offset) {
      if (offset == 0 || text[offset - 1] == '\n')
        line_starts_.push_back(character_offsets_.size());
      if ((text[offset] & 0xC0) != 0x80)
        character_offsets_.push_back(static_cast<uint32_t>(offset));
    }
  }

  absl::Status FlattenNode(const std::string& name, const toml::node& node, int depth) {
    const auto line = static_cast<int>(node.source().begin.line);
    if (depth > kMaxSectionDepth) return document_.MakeDepthError(line);
    if (const toml::table* table = node.as_table()) {
      for (const auto& [key, member] : *table)
        RETURN_IF_ERROR(FlattenNode(JoinNames(name, std::string(key.str())), member, depth + 1));
      return absl::OkStatus();
    }
    if (const toml::array* list = node.as_array()) {
      for (size_t i = 0; i < list->size(); ++i)
        RETURN_IF_ERROR(FlattenNode(JoinNames(name, absl::StrCat(i)), (*list)[i], depth + 1));
      return absl::OkStatus();
    }
    Entry entry = {name,
                   "",
                   Form::kBare,
                   line,
                   GetByteOffset(node.source().begin),
                   GetByteOffset(node.source().end)};
    // The source text is used, so that the version 3.10 does not become 3.1.
    entry.value =
        absl::StrReplaceAll(text_.substr(entry.begin, entry.end - entry.begin), {{"_", ""}});
    if (node.is_integer()) entry.value = absl::StrCat(node.as_integer()->get());
    if (node.is_number()) entry.form = Form::kNumber;
    if (node.is_string()) entry.form = ClassifyQuotedValue(entry.value = node.as_string()->get());
    return document_.AddEntry(std::move(entry));
  }

 private:
  // Converts `position`, whose column counts code points, to a byte offset in `text_`.
  size_t GetByteOffset(const toml::source_position& position) const {
    const size_t character = position.line == 0 || position.line > line_starts_.size()
                                 ? character_offsets_.size()
                                 : line_starts_[position.line - 1] + position.column - 1;
    return character < character_offsets_.size() ? character_offsets_[character] : text_.size();
  }

  absl::string_view text_;
  Document& document_;
  std::vector<uint32_t> character_offsets_;  // The byte offset of each code point.
  std::vector<size_t> line_starts_;          // The index of each line's first code point.
};

}  // namespace

absl::Status ReadToml(absl::string_view text, Document& document) {
  RETURN_IF_ERROR(ValidateKeyDepth(text, document));
  try {
    return TomlFlattener(text, document)
        .FlattenNode("", toml::parse(std::string_view(text.data(), text.size())), 0);
  } catch (const toml::parse_error& error) {
    return InvalidArgumentError("%s:%d: this is not valid TOML: %s", document.path(),
                                error.source().begin.line,
                                EscapeControlCharacters(std::string(error.description())));
  }
}

}  // namespace espalier
