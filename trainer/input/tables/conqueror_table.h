// Reads SPL Conqueror's XML measurement files.

#ifndef ESPALIER_TRAINER_INPUT_TABLES_CONQUEROR_TABLE_H_
#define ESPALIER_TRAINER_INPUT_TABLES_CONQUEROR_TABLE_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "trainer/input/tables/table.h"

namespace espalier {

// Returns a table with one column per metric and per option that occurs in any row. Repeated
// measurements in a cell are replaced by their mean.
absl::StatusOr<Table> ReadConquerorTable(absl::string_view text, const std::string& path);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_TABLES_CONQUEROR_TABLE_H_
