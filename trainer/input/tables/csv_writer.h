// Writes CSV that spreadsheets and ReadCsv parse identically.

#ifndef ESPALIER_TRAINER_INPUT_TABLES_CSV_WRITER_H_
#define ESPALIER_TRAINER_INPUT_TABLES_CSV_WRITER_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "trainer/input/tables/table.h"

namespace espalier {

// Returns `text`, quoted if necessary. To prevent formula injection, a formula is prefixed with an
// apostrophe, which ReadCsv removes. Numbers and flags such as -O2 are unchanged.
std::string FormatCsvField(absl::string_view text);

// Returns `fields` as one comma-separated line, including the newline.
std::string FormatCsvLine(const std::vector<std::string>& fields);

// Returns `table` as CSV with a header line.
std::string ToCsv(const Table& table);

// Returns true if a spreadsheet could evaluate `text`, after any apostrophes, as a formula.
bool IsSpreadsheetFormula(absl::string_view text);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_TABLES_CSV_WRITER_H_
