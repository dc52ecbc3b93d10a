// Reads CSV and other delimited text. docs/input.md lists the supported dialects.

#ifndef ESPALIER_TRAINER_INPUT_TABLES_CSV_READER_H_
#define ESPALIER_TRAINER_INPUT_TABLES_CSV_READER_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/files.h"
#include "trainer/input/tables/table.h"

namespace espalier {

// Reads a table from `file`; `prefix` holds the bytes already read from it. The file is streamed
// through a buffer of a few megabytes.
absl::StatusOr<Table> ReadCsv(InputFile& file, absl::string_view prefix);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_TABLES_CSV_READER_H_
