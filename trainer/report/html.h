// HTML fragments with automatic escaping, and the components that the report pages share.

#ifndef ESPALIER_TRAINER_REPORT_HTML_H_
#define ESPALIER_TRAINER_REPORT_HTML_H_

#include <initializer_list>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace espalier {

class Html {
 public:
  Html() = default;
  // NOLINTBEGIN(google-explicit-constructor): implicit conversion escapes all plain text.
  Html(const std::string& text);
  Html(const char* text) : Html(std::string(text)) {}
  Html(double number);
  Html(int number) : markup_(std::to_string(number)) {}
  // NOLINTEND(google-explicit-constructor)

  // Replaces $0 to $9 in `pattern` with `arguments`. `pattern` is trusted markup and is not
  // escaped.
  static Html FormatMarkup(absl::string_view pattern, std::initializer_list<Html> arguments = {});

  Html& operator+=(const Html& other) {
    markup_ += other.markup_;
    return *this;
  }
  const std::string& markup() const { return markup_; }

 private:
  std::string markup_;
};

// Returns a complete HTML document with inline CSS and JavaScript.
std::string RenderPage(const std::string& title, const Html& body);

// Returns a left-aligned bar that fills |`fraction`| of its cell. Negative values have another
// color.
Html RenderBar(double fraction);

// Returns `body` under the heading `title` and the explanatory paragraph `note`.
Html RenderSection(const std::string& title, const std::string& note, const Html& body);

// Returns `text` in bold, in the color of `verdict`: "accept", "reject" or "unknown".
Html RenderBadge(const std::string& verdict, const std::string& text);

// Returns a table in which each row's first cell is a row header. On a narrow screen, the other
// cells are prefixed with their column names. A long table shows its first rows and a "Show all"
// button.
Html RenderTable(const std::vector<std::string>& header,
                 const std::vector<std::vector<Html>>& rows);

// Like RenderTable, but with a search box, labeled `label`, that filters the rows.
Html RenderSearchableTable(const std::string& label, const std::vector<std::string>& header,
                           const std::vector<std::vector<Html>>& rows);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_REPORT_HTML_H_
