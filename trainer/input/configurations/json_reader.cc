// Implements ReadJson: parses with protobuf, and finds each value's location in a separate scan.

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/status.h"
#include "base/text.h"
#include "google/protobuf/struct.pb.h"
#include "trainer/input/configurations/document.h"
#include "trainer/input/json.h"

namespace espalier {
namespace {

using Json = google::protobuf::Value;

// Finds the line and byte range of each scalar, which the protobuf parser does not report.
// ScanLocations requires text that has been parsed successfully.
class JsonLocationScanner {
 public:
  explicit JsonLocationScanner(absl::string_view text) : text_(text) {}

  // Fails if the text has over kMaxEntries values, without allocating memory. Each comma adds a
  // scalar, or an empty array or object.
  absl::Status ValidateValueCount(const Document& document) const {
    size_t value_count = 1;
    for (size_t offset = 0; offset < text_.size(); offset = FindTokenEnd(offset)) {
      if (text_[offset] == ',' && ++value_count > kMaxEntries)
        return document.MakeSizeError(
            1 + static_cast<int>(std::ranges::count(text_.substr(0, offset), '\n')));
    }
    return absl::OkStatus();
  }

  absl::flat_hash_map<std::string, Entry> ScanLocations() && {
    for (size_t offset = 0; offset < text_.size();) {
      const char c = text_[offset];
      const size_t end = FindTokenEnd(offset);
      line_ += c == '\n' ? 1 : 0;
      if (c == '{' || c == '[') {
        section_stack_.push_back({GetCurrentName(), c == '[' ? 0 : -1});
      } else if ((c == '}' || c == ']') && !section_stack_.empty()) {
        section_stack_.pop_back();
      } else if (c == ',' && !section_stack_.empty()) {
        section_stack_.back().index += section_stack_.back().index < 0 ? 0 : 1;
        section_stack_.back().key.reset();
      } else if (!absl::StrContains(": \t\r\n", c) && !section_stack_.empty()) {
        HandleScalarToken(offset, end);
      }
      offset = end;
    }
    return std::move(locations_);
  }

 private:
  struct Section {
    std::string name;
    int index = -1;  // The current element's index in an array; -1 in an object.
    std::optional<absl::string_view> key = {};
  };

  size_t FindTokenEnd(size_t offset) const {
    if (text_[offset] != '"' && text_[offset] != '\'')
      return std::max(offset + 1,
                      std::min(text_.size(), text_.find_first_of("{}[],: \t\r\n", offset)));
    size_t end = offset + 1;
    while (end < text_.size() && text_[end] != text_[offset]) end += text_[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text_.size());
  }

  std::string GetCurrentName() const {
    if (section_stack_.empty()) return "";
    const Section& section = section_stack_.back();
    return JoinNames(section.name, section.index >= 0 ? absl::StrCat(section.index)
                                                      : std::string(section.key.value_or("")));
  }

  void HandleScalarToken(size_t offset, size_t end) {
    if (section_stack_.back().index >= 0 || section_stack_.back().key) {
      locations_[GetCurrentName()] = {"", "", Form::kBare, line_, offset, end};
      return;
    }
    const size_t quote_length =
        (text_[offset] == '"' || text_[offset] == '\'') && end - offset > 1 ? 1 : 0;
    section_stack_.back().key =
        text_.substr(offset + quote_length, end - offset - 2 * quote_length);
  }

  absl::string_view text_;
  int line_ = 1;
  std::vector<Section> section_stack_;
  absl::flat_hash_map<std::string, Entry> locations_;
};

struct JsonFlattener {
  absl::Status FlattenValue(const std::string& name, const Json& value) const {
    // A protobuf map is unordered, so the members are sorted by key.
    std::map<std::string, const Json*> members;
    for (const auto& member : value.struct_value().fields()) members[member.first] = &member.second;
    for (const auto& [key, member] : members)
      RETURN_IF_ERROR(FlattenValue(JoinNames(name, key), *member));
    for (int i = 0; i < value.list_value().values_size(); ++i)
      RETURN_IF_ERROR(FlattenValue(JoinNames(name, absl::StrCat(i)), value.list_value().values(i)));
    if (value.has_struct_value() || value.has_list_value()) return absl::OkStatus();
    const auto location = locations.find(name);
    Entry entry = location == locations.end() ? Entry() : location->second;
    entry.name = name;
    entry.value = FormatJsonScalar(value);
    if (value.kind_case() == Json::kStringValue) entry.form = ClassifyQuotedValue(entry.value);
    if (value.kind_case() == Json::kNumberValue) entry.form = Form::kNumber;
    if (std::abs(value.number_value()) >= 0x1p53 && std::abs(value.number_value()) <= 0x1p64)
      return InvalidArgumentError(
          "%s:%d: %s is too large for an exact JSON number; put it in quotes", document.path(),
          entry.line, QuoteString(name));
    return document.AddEntry(std::move(entry));
  }

  const absl::flat_hash_map<std::string, Entry>& locations;
  Document& document;
};

}  // namespace

absl::Status ReadJson(absl::string_view text, Document& document) {
  RETURN_IF_ERROR(JsonLocationScanner(text).ValidateValueCount(document));
  ASSIGN_OR_RETURN(const Json root, ParseJsonObject(text, document.path()));
  return JsonFlattener{JsonLocationScanner(text).ScanLocations(), document}.FlattenValue("", root);
}

}  // namespace espalier
