#include "trainer/input/tables/number_locale.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "espalier/number.h"
#include "model/model.h"
#include "model/quantity.h"

namespace espalier {
namespace {

// Returns `text` with a decimal point and no thousands separators, or nullopt if it is not a number
// under `decimal_mark`.
std::optional<std::string> NormalizeNumber(absl::string_view text, char decimal_mark) {
  if (const absl::string_view unit = text.substr(FindUnitStart(text));
      !unit.empty() && ParseUnit(unit)) {
    const absl::string_view number =
        absl::StripTrailingAsciiWhitespace(text.substr(0, FindUnitStart(text)));
    const std::optional<std::string> normalized =
        number.empty() || absl::ascii_isalpha(number.back())
            ? std::nullopt
            : NormalizeNumber(number, decimal_mark);
    return normalized ? std::optional(absl::StrCat(*normalized, text.substr(number.size())))
                      : std::nullopt;
  }
  const std::string spaced = absl::StrReplaceAll(text, {{"\u00A0", " "},
                                                        {"\u202F", " "},
                                                        {"'", " "},
                                                        {"\u2019", " "},
                                                        {"\u2212", "-"},
                                                        {decimal_mark == ',' ? "." : ",", " "}});
  const size_t mark_offset = std::min(spaced.find(decimal_mark), spaced.size());
  const size_t sign_length = spaced.starts_with('-') || spaced.starts_with('+') ? 1 : 0;
  const std::vector<std::string> groups =
      absl::StrSplit(spaced.substr(sign_length, mark_offset - sign_length), ' ');
  if (groups.size() > 1 && (groups[0].empty() || groups[0].size() > 3 || groups[0][0] == '0' ||
                            std::any_of(groups.begin() + 1, groups.end(), [](const auto& group) {
                              return group.size() != 3 ||
                                     !std::ranges::all_of(group, absl::ascii_isdigit);
                            }))) {
    return std::nullopt;
  }
  std::string normalized = spaced.substr(0, sign_length) + absl::StrJoin(groups, "");
  if (mark_offset < spaced.size()) {
    absl::StrAppend(&normalized, ".", spaced.substr(mark_offset + 1));
  }
  if (!internal::ScanDecimal(ToText(normalized)).is_valid) return std::nullopt;
  return normalized;
}

// Whether some cell parses only with a decimal point, or only with a decimal comma.
struct DecimalMarkEvidence {
  bool requires_point = false;
  bool requires_comma = false;
};

DecimalMarkEvidence CollectMarkEvidence(const Column& column) {
  DecimalMarkEvidence evidence;
  for (const absl::string_view text : column.texts.view()) {
    if (text.find_first_of(".,") == absl::string_view::npos) continue;
    const bool parses_with_point = NormalizeNumber(text, '.').has_value();
    const bool parses_with_comma = NormalizeNumber(text, ',').has_value();
    evidence.requires_point |= parses_with_point && !parses_with_comma;
    evidence.requires_comma |= parses_with_comma && !parses_with_point;
    if (evidence.requires_point && !absl::StrContains(column.texts.bytes, ',')) break;
  }
  return evidence;
}

bool HasLocaleSeparator(const Column& column) {
  return std::ranges::any_of(
      column.texts.bytes, [](signed char c) { return c == ',' || c == ' ' || c == '\'' || c < 0; });
}

// Returns '.' or ',', or 0 if the evidence is inconclusive.
char InferDecimalMark(DecimalMarkEvidence column_evidence, DecimalMarkEvidence table_evidence,
                      char delimiter) {
  if (column_evidence.requires_point != column_evidence.requires_comma)
    return column_evidence.requires_point ? '.' : ',';
  if (column_evidence.requires_point) return 0;
  // In a comma-delimited file, a quoted `1,2` may be a list, so it is no evidence for other
  // columns.
  if (delimiter == ',')
    return table_evidence.requires_point && !table_evidence.requires_comma ? '.' : 0;
  if (table_evidence.requires_point != table_evidence.requires_comma)
    return table_evidence.requires_point ? '.' : ',';
  return 0;
}

void NormalizeColumnNumbers(Column& column, char decimal_mark, char delimiter) {
  if (decimal_mark != ',' && !HasLocaleSeparator(column)) return;
  TextPool texts;
  for (const absl::string_view text : column.texts.view()) {
    std::optional<std::string> normalized =
        NormalizeNumber(text, decimal_mark == 0 ? '.' : decimal_mark);
    if (decimal_mark == 0 && absl::StrContains(text, ',')) {
      const std::optional<std::string> comma_normalized = NormalizeNumber(text, ',');
      if (comma_normalized)
        normalized = !normalized || delimiter == ';' ? comma_normalized : std::nullopt;
    }
    texts.AppendText(normalized ? *normalized : text);
  }
  if (delimiter != ';' && texts.bytes != column.texts.bytes)
    column.original_texts = std::move(column.texts);
  column.texts = std::move(texts);
}

}  // namespace

void NormalizeNumbers(char delimiter, Table& table) {
  if (std::ranges::none_of(table.columns, HasLocaleSeparator)) return;
  std::vector<DecimalMarkEvidence> column_evidence;
  DecimalMarkEvidence table_evidence;
  for (const Column& column : table.columns) {
    column_evidence.push_back(CollectMarkEvidence(column));
    table_evidence.requires_point |= column_evidence.back().requires_point;
    table_evidence.requires_comma |= column_evidence.back().requires_comma;
  }
  for (auto [column, evidence] : std::views::zip(table.columns, column_evidence))
    NormalizeColumnNumbers(column, InferDecimalMark(evidence, table_evidence, delimiter),
                           delimiter);
}

}  // namespace espalier
