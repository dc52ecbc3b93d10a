// Flattens a JSON, YAML, TOML or INI configuration file into a list of entries with dotted names.

#ifndef ESPALIER_TRAINER_INPUT_CONFIGURATIONS_DOCUMENT_H_
#define ESPALIER_TRAINER_INPUT_CONFIGURATIONS_DOCUMENT_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "espalier/setting.h"

namespace espalier {

// Input limits, documented in docs/input.md.
inline constexpr size_t kMaxDocumentBytes = size_t{4} << 20;
inline constexpr size_t kMaxEntries = 200'000;
// Each name includes its sections' names, so the entries can be larger than the file.
inline constexpr size_t kMaxEntryBytes = 8 * kMaxDocumentBytes;
inline constexpr int kMaxSectionDepth = 32;

enum class Syntax { kLines, kJson, kYaml, kToml, kIni };

struct Entry {
  std::string name;        // A list's first element is named like `server.ports.0`.
  std::string value = {};  // Unquoted and unescaped. Empty with Form::kBare means no value.
  Form form = Form::kBare;
  int line = 1;
  // The byte range of the value, including quotes, counted from after any byte order mark. Both are
  // 0 if the range is unknown.
  size_t begin = 0;
  size_t end = 0;
};

class Document {
 public:
  explicit Document(std::string path) : path_(std::move(path)) {}

  const std::string& path() const { return path_; }
  const std::vector<Entry>& entries() const { return entries_; }

  // Appends `entry`. Fails if the entries exceed the limit on their count or total size.
  absl::Status AddEntry(Entry entry);
  // Returns the error for exceeding that limit at `line`.
  absl::Status MakeSizeError(int line) const;
  // Returns the error for nesting deeper than kMaxSectionDepth at `line`.
  absl::Status MakeDepthError(int line) const;

 private:
  std::string path_;
  std::vector<Entry> entries_;
  size_t entry_bytes_ = 0;
};

// Returns "section.key", or `key` if `section` is empty.
std::string JoinNames(absl::string_view section, absl::string_view key);

// Return the Form of a quoted and of an unquoted `value`.
Form ClassifyQuotedValue(absl::string_view value);
Form ClassifyUnquotedValue(absl::string_view value);

// Detects the syntax from the extension of `path`, or else from the first line of `text` that is
// neither `key=value` nor a comment. Set `is_line_syntax` to skip that scan if `text` is known to
// parse as such lines.
Syntax DetectSyntax(absl::string_view text, const std::string& path, bool is_line_syntax = false);

// Parses `text` in `syntax`, which must not be kLines. Fails if a name has two different values.
absl::StatusOr<Document> ReadDocument(absl::string_view text, Syntax syntax,
                                      const std::string& path);

// The parsers that ReadDocument calls. `text` must have no byte order mark.
absl::Status ReadJson(absl::string_view text, Document& document);
absl::Status ReadYaml(absl::string_view text, Document& document);
absl::Status ReadToml(absl::string_view text, Document& document);
absl::Status ReadIni(absl::string_view text, Document& document);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_CONFIGURATIONS_DOCUMENT_H_
