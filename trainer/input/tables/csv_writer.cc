#include "trainer/input/tables/csv_writer.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace espalier {

bool IsSpreadsheetFormula(absl::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of('\'')));
  if (text.empty()) return false;
  if (text[0] == '=' || text[0] == '@') return true;
  return (text[0] == '+' || text[0] == '-') && text.find_first_of("(|!") != absl::string_view::npos;
}

std::string FormatCsvField(absl::string_view text) {
  const bool is_formula = IsSpreadsheetFormula(text);
  if (!is_formula && !absl::StartsWith(text, "#") &&
      text.find_first_of(",;\t\"\r\n") == absl::string_view::npos &&
      absl::StripAsciiWhitespace(text) == text) {
    return std::string(text);
  }
  return absl::StrCat(is_formula ? "\"'" : "\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

std::string FormatCsvLine(const std::vector<std::string>& fields) {
  return absl::StrJoin(fields | std::views::transform(FormatCsvField), ",") + "\n";
}

std::string ToCsv(const Table& table) {
  std::vector<std::string> fields = table.GetColumnNames();
  std::string csv = FormatCsvLine(fields);
  for (int row = 0; row < table.row_count(); ++row) {
    for (size_t i = 0; i < fields.size(); ++i) fields[i] = std::string(table.columns[i].cell(row));
    csv += FormatCsvLine(fields);
  }
  return csv;
}

}  // namespace espalier
