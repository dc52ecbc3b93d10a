// Reads a table from a file, detecting the format from its first bytes.

#ifndef ESPALIER_TRAINER_INPUT_TABLES_TABLE_FILE_H_
#define ESPALIER_TRAINER_INPUT_TABLES_TABLE_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "trainer/input/tables/table.h"

namespace espalier {

// Reads delimited text, a packed table, hyperfine or Google Benchmark results, or SPL Conqueror
// XML. If `config_column` is not empty, reads the configuration files that it lists, unless the
// table was packed with them.
absl::StatusOr<Table> ReadTable(const std::string& path, const std::string& config_column = "");

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_TABLES_TABLE_FILE_H_
