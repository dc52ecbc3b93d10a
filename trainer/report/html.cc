#include "trainer/report/html.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/messages.h"
#include "trainer/report/assets.h"

namespace espalier {

Html::Html(const std::string& text)
    : markup_(absl::StrReplaceAll(
          EscapeControlCharacters(text),
          {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}})) {}

Html::Html(double number) : markup_(absl::StrFormat("%.1f", number)) {}

Html Html::FormatMarkup(absl::string_view pattern, std::initializer_list<Html> arguments) {
  Html html;
  for (size_t offset = 0; offset < pattern.size(); ++offset) {
    if (pattern[offset] == '$' && arguments.size() > 0) {
      html += arguments.begin()[pattern[++offset] - '0'];
    } else {
      html.markup_ += pattern[offset];
    }
  }
  return html;
}

std::string RenderPage(const std::string& title, const Html& body) {
  return Html::FormatMarkup(
             R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>$0</title>
<style>$1</style>
<main>
<h1>$0</h1>
$2
</main>
<script>$3</script>
</html>
)",
             {title, Html::FormatMarkup(kPageStyle), body, Html::FormatMarkup(kPageScript)})
      .markup();
}

Html RenderBar(double fraction) {
  return Html::FormatMarkup(
      R"(<span class="bar$0" style="width:$1%"></span>)",
      {fraction < 0 ? " negative" : "", 100 * std::min(1.0, std::abs(fraction))});
}

Html RenderSection(const std::string& title, const std::string& note, const Html& body) {
  return Html::FormatMarkup("<div><h3>$0</h3><p class=\"note\">$1</p>\n$2</div>\n",
                            {title, note, body});
}

Html RenderBadge(const std::string& verdict, const std::string& text) {
  return Html::FormatMarkup(R"(<b class="$0">$1</b>)", {verdict, text});
}

Html RenderTable(const std::vector<std::string>& header,
                 const std::vector<std::vector<Html>>& rows) {
  Html header_cells;
  for (const std::string& name : header)
    header_cells += Html::FormatMarkup(
        "<th>$0</th>",
        {Html::FormatMarkup(absl::StrReplaceAll(Html(name).markup(), {{"+", "<wbr>+"}}))});
  Html body_rows;
  for (const std::vector<Html>& row : rows) {
    Html cells;
    for (size_t i = 0; i < row.size(); ++i)
      cells += Html::FormatMarkup(i == 0 ? "<th>$0</th>" : R"(<td data-name="$1">$0</td>)",
                                  {row[i], header[i]});
    body_rows += Html::FormatMarkup("<tr>$0</tr>\n", {cells});
  }
  return Html::FormatMarkup("<table><thead><tr>$0</tr></thead>\n<tbody>$1</tbody></table>\n",
                            {header_cells, body_rows});
}

Html RenderSearchableTable(const std::string& label, const std::vector<std::string>& header,
                           const std::vector<std::vector<Html>>& rows) {
  return Html::FormatMarkup(
      R"(<div class="controls"><input type="search" placeholder="$0" aria-label="$0"><output></output></div>$1)",
      {label, RenderTable(header, rows)});
}

}  // namespace espalier
