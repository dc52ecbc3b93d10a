// A parsed XML document that reports the line numbers of its elements.

#ifndef ESPALIER_BASE_XML_H_
#define ESPALIER_BASE_XML_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "pugixml.hpp"

namespace espalier {

class XmlFile {
 public:
  absl::Status ParseText(absl::string_view text, const std::string& path);

  pugi::xml_node root() const { return document_.document_element(); }
  int GetLine(pugi::xml_node node) const { return GetLineAtOffset(node.offset_debug()); }
  // Returns the path and the line of `node`: "model.xml:12".
  std::string FormatLocation(pugi::xml_node node) const;

  // Returns the error for an unsupported element `node` that cannot safely be ignored.
  absl::Status MakeUnsupportedError(pugi::xml_node node) const;

 private:
  int GetLineAtOffset(ptrdiff_t offset) const;

  std::string path_;
  std::vector<ptrdiff_t> line_ends_;
  pugi::xml_document document_;
};

// Returns the concatenated text children of `node`, which comments may have split.
std::string GetElementText(pugi::xml_node node);

// Returns the child elements of `parent`, without comments and text.
std::vector<pugi::xml_node> GetChildElements(pugi::xml_node parent);

}  // namespace espalier

#endif  // ESPALIER_BASE_XML_H_
