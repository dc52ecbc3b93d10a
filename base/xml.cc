#include "base/xml.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/status.h"

namespace espalier {

absl::Status XmlFile::ParseText(absl::string_view text, const std::string& path) {
  path_ = path;
  for (size_t offset = 0; (offset = text.find('\n', offset)) != absl::string_view::npos; ++offset) {
    line_ends_.push_back(static_cast<ptrdiff_t>(offset));
  }
  const pugi::xml_parse_result result = document_.load_buffer(
      text.data(), text.size(), pugi::parse_default | pugi::parse_trim_pcdata);
  if (result) return absl::OkStatus();
  return InvalidArgumentError("%s:%d: this is not valid XML: %s", path,
                              GetLineAtOffset(result.offset), result.description());
}

int XmlFile::GetLineAtOffset(ptrdiff_t offset) const {
  return 1 + static_cast<int>(std::ranges::lower_bound(line_ends_, offset) - line_ends_.begin());
}

std::string XmlFile::FormatLocation(pugi::xml_node node) const {
  return absl::StrCat(path_, ":", GetLine(node));
}

absl::Status XmlFile::MakeUnsupportedError(pugi::xml_node node) const {
  return UnimplementedError("%s: <%s> in <%s> is not supported", FormatLocation(node),
                            EscapeControlCharacters(node.name()),
                            EscapeControlCharacters(node.parent().name()));
}

std::string GetElementText(pugi::xml_node node) {
  std::string text;
  for (const pugi::xml_node child : node) text += child.value();
  return text;
}

std::vector<pugi::xml_node> GetChildElements(pugi::xml_node parent) {
  std::vector<pugi::xml_node> elements;
  for (const pugi::xml_node child : parent) {
    if (child.type() == pugi::node_element) elements.push_back(child);
  }
  return elements;
}

}  // namespace espalier
