#include "trainer/input/tables/conqueror_table.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/messages.h"
#include "base/status.h"
#include "base/xml.h"
#include "model/model.h"

namespace espalier {
namespace {

class ConquerorTableReader {
 public:
  explicit ConquerorTableReader(const XmlFile& file)
      : file_(file),
        separator_(file.root().attribute("separator").as_string(",")),
        decimal_mark_(file.root().attribute("decimalDelimiter").as_string(".")),
        has_explicit_delimiters_(!file.root().attribute("separator").empty() ||
                                 !file.root().attribute("decimalDelimiter").empty()) {}

  absl::StatusOr<Table> ReadRows(const std::string& path) && {
    table_.path = path;
    for (const pugi::xml_node row : file_.root().children("row")) {
      table_.lines.push_back(file_.GetLine(row));
      for (const pugi::xml_node data : row.children("data")) ReadData(data);
      if (table_.columns.size() > kMaxColumns || table_.row_count() > kMaxRows) {
        return ResourceExhaustedError("%s exceeds the limit of %d columns or %d rows", path,
                                      kMaxColumns, kMaxRows);
      }
    }
    for (size_t column = 0; column < table_.columns.size(); ++column)
      PadColumn(column, table_.row_count());
    return std::move(table_);
  }

 private:
  struct ColumnState {
    const char* default_text = "";
    CellEncoder encoder = {};
  };

  void ReadData(pugi::xml_node data) {
    // The attribute's name varies between files, so it is read by position.
    const absl::string_view name = data.first_attribute().value();
    const absl::string_view text = data.child_value();
    if (name != "Configuration" && name != "BinaryOptions" && name != "Variable Features" &&
        name != "NumericOptions") {
      SetCell(
          name,
          FormatMean(text, absl::EqualsIgnoreCase(data.parent().first_attribute().value(), "true")),
          "");
      return;
    }
    for (const std::string& item : SplitOptionList(text)) {
      const std::pair<absl::string_view, absl::string_view> name_value = absl::StrSplit(item, ';');
      const bool is_switch = name_value.second.empty();
      SetCell(absl::StripAsciiWhitespace(name_value.first),
              is_switch ? "1" : absl::StripAsciiWhitespace(name_value.second),
              is_switch ? "0" : "");
    }
  }

  // Splits `text` at commas, except decimal marks such as the first comma in `a;0,5,b;2`.
  static std::vector<std::string> SplitOptionList(absl::string_view text) {
    std::vector<std::string> items;
    for (const absl::string_view item : absl::StrSplit(text, ',', absl::SkipWhitespace())) {
      if (!items.empty() && absl::StrContains(items.back(), ';') &&
          std::ranges::all_of(item, absl::ascii_isdigit)) {
        absl::StrAppend(&items.back(), ".", item);
      } else {
        items.emplace_back(item);
      }
    }
    return items;
  }

  // Returns the mean of the numbers in `text`, or `text` itself if it is not numeric. As in SPL
  // Conqueror, `100,5` is one number unless the file or the row declares that commas separate
  // repeated measurements.
  std::string FormatMean(absl::string_view text, bool has_repeats) const {
    if (!has_explicit_delimiters_ && !has_repeats && std::ranges::count(text, ',') == 1 &&
        !absl::StrContains(text, '.'))
      return FormatMean(absl::StrReplaceAll(text, {{",", "."}}), true);
    double sum = 0;
    int count = 0;
    for (const absl::string_view item : absl::StrSplit(
             text, separator_ == decimal_mark_ ? ";" : separator_, absl::SkipWhitespace())) {
      double number = 0;
      if (!absl::SimpleAtod(absl::StrReplaceAll(item, {{decimal_mark_, "."}}), &number))
        return std::string(text);
      sum += number;
      ++count;
    }
    return count == 0 ? "" : FormatNumber(sum / count);
  }

  void SetCell(absl::string_view name, absl::string_view text, const char* default_text) {
    const auto [entry, is_new] = column_indices_.try_emplace(name, table_.columns.size());
    if (is_new) {
      table_.columns.push_back({std::string(name)});
      states_.push_back({default_text});
    }
    PadColumn(entry->second, table_.row_count() - 1);
    if (table_.columns[entry->second].codes.size() < table_.row_count())
      AppendCell(entry->second, text);
  }

  void PadColumn(size_t column, int row_count) {
    while (table_.columns[column].codes.size() < row_count)
      AppendCell(column, states_[column].default_text);
  }

  void AppendCell(size_t index, absl::string_view text) {
    states_[index].encoder.AppendCell(text, std::nullopt, table_.columns[index]);
  }

  const XmlFile& file_;
  std::string separator_;
  std::string decimal_mark_;
  bool has_explicit_delimiters_;
  Table table_;
  absl::flat_hash_map<std::string, size_t> column_indices_;
  std::vector<ColumnState> states_;  // One per column.
};

}  // namespace

absl::StatusOr<Table> ReadConquerorTable(absl::string_view text, const std::string& path) {
  XmlFile file;
  RETURN_IF_ERROR(file.ParseText(text, path));
  if (absl::string_view(file.root().name()) != "results") {
    return InvalidArgumentError("%s is XML, but not SPL Conqueror's measurements (<results>)",
                                path);
  }
  return ConquerorTableReader(file).ReadRows(path);
}

}  // namespace espalier
