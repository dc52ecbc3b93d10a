// Reads a table's options from configurations, one per row.

#ifndef ESPALIER_TRAINER_INPUT_TABLES_CONFIG_COLUMN_H_
#define ESPALIER_TRAINER_INPUT_TABLES_CONFIG_COLUMN_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "trainer/input/configurations/configuration.h"
#include "trainer/input/tables/table.h"

namespace espalier {

// Returns the configuration of a row, as parsed from one text. It is called concurrently.
using ConfigurationLoader = absl::FunctionRef<absl::StatusOr<Configuration>(int row)>;

// Appends to `table` one column per option in the rows' configurations, in order of first
// appearance.
absl::Status AddConfigColumns(ConfigurationLoader load_configuration, Table& table);

// Replaces the column `name`, which holds paths relative to the table's directory, with the options
// in those files.
absl::Status ExpandConfigColumn(const std::string& name, Table& table);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_TABLES_CONFIG_COLUMN_H_
