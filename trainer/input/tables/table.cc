#include "trainer/input/tables/table.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/parallel.h"
#include "model/model.h"

namespace espalier {

std::optional<Setting> Column::setting(size_t code) const {
  if (!from_files()) return Setting{ToText(name), ToText(texts[code])};
  if ((tags[code] & ~kLacksPrefixTag) == kOmittedTag) return std::nullopt;
  return Setting{ToText(name), ToText(texts[code]),
                 static_cast<Form>((tags[code] & ~kLacksPrefixTag) - 1),
                 (tags[code] & kLacksPrefixTag) != 0, is_alias};
}

int Column::FindRow(uint32_t code) const {
  int row = 0;
  while (row + 1 < codes.size() && codes[row] != code) ++row;
  return row;
}

const Column* Table::FindColumn(absl::string_view name) const {
  const auto found =
      std::ranges::find_if(columns, [&](const Column& column) { return column.name == name; });
  return found == columns.end() ? nullptr : &*found;
}

std::vector<std::string> Table::GetColumnNames() const {
  return columns | std::views::transform(&Column::name) | std::ranges::to<std::vector>();
}

std::string Table::FormatRowLocation(int row) const { return absl::StrCat(path, ":", lines[row]); }

std::string Table::ResolveCellPath(absl::string_view cell) const {
  std::string relative(cell);
  std::ranges::replace(relative, '\\', '/');
  return std::filesystem::path(path).parent_path() / relative;
}

void Table::RetainRows(const std::vector<int>& rows) {
  results.reset();
  if (rows.size() == lines.size()) return;
  RunParallelLoop(static_cast<int>(columns.size()), [&](int index) {
    Column& column = columns[index];
    TextPool texts;
    PackedCodes codes;
    std::vector<Tag> tags;
    std::vector<int> new_codes(column.texts.size(), -1);
    for (const int row : rows) {
      int& code = new_codes[column.codes[row]];
      if (code < 0) {
        code = texts.size();
        texts.AppendText(column.cell(row));
        if (column.from_files()) tags.push_back(column.tags[column.codes[row]]);
      }
      codes.AppendCode(code);
    }
    column.texts = std::move(texts);
    column.codes = std::move(codes);
    column.tags = std::move(tags);
    column.original_texts = {};
  });
  RetainElements(rows, lines);
  if (!extents.empty()) RetainElements(rows, extents);
}

void CellEncoder::AppendCell(absl::string_view text, std::optional<Tag> tag, Column& column) {
  const auto [entry, is_new] = codes_.try_emplace({std::string(text), tag}, codes_.size());
  if (is_new) column.texts.AppendText(text);
  if (is_new && tag) column.tags.push_back(*tag);
  column.codes.AppendCode(entry->second);
}

TableWriter::TableWriter(std::string path, const std::vector<std::string>& names)
    : table_{std::move(path)}, encoders_(names.size()) {
  for (const std::string& name : names) table_.columns.push_back({name});
}

void TableWriter::AppendRow(const std::vector<std::string>& cells) {
  table_.lines.push_back(table_.row_count() + 2);  // Line 1 is the header.
  for (size_t i = 0; i < cells.size(); ++i)
    encoders_[i].AppendCell(cells[i], std::nullopt, table_.columns[i]);
}

bool IsMetadataColumn(const Column& column) {
  if (column.is_result) return true;
  if (column.name != kDrawColumn) return column.name == kOutputTailColumn;
  return std::ranges::all_of(column.texts.view(), [](absl::string_view text) {
    return text.empty() || std::ranges::contains(kDrawNames, text);
  });
}

std::vector<Draw> ReadDraws(const Table& table) {
  if (table.results) return table.results->draws;
  std::vector<Draw> draws(table.row_count(), Draw::kUniform);
  const Column* column = table.FindColumn(kDrawColumn);
  if (column == nullptr || column->is_result || !IsMetadataColumn(*column)) return draws;
  for (int row = 0; row < table.row_count(); ++row) {
    if (!column->cell(row).empty())
      draws[row] =
          static_cast<Draw>(std::ranges::find(kDrawNames, column->cell(row)) - kDrawNames.begin());
  }
  return draws;
}

bool IsMissingNumber(absl::string_view text) {
  constexpr std::array<absl::string_view, 8> kMissingTokens = {"",    "-",    "?",   "na",
                                                               "n/a", "#n/a", "nan", "null"};
  return text.size() <= 4 && std::ranges::any_of(kMissingTokens, [&](absl::string_view token) {
           return absl::EqualsIgnoreCase(text, token);
         });
}

bool IsErrorCell(absl::string_view text) {
  if (absl::StartsWith(text, "Err:5")) return text.size() == 7;
  return absl::StartsWith(text, "#") &&
         (text.back() == '!' || text.back() == '?' ||
          (text.size() > 2 && text.find_first_not_of('#') == absl::string_view::npos));
}

}  // namespace espalier
