// Infers whether a column is an option, a row number, or possibly a measurement.

#ifndef ESPALIER_TRAINER_INPUT_TABLES_COLUMN_ROLES_H_
#define ESPALIER_TRAINER_INPUT_TABLES_COLUMN_ROLES_H_

#include <string>

#include "trainer/input/tables/table.h"

namespace espalier {

enum class Role { kOption, kRowNumber, kEmpty, kAmbiguous };

struct InferredRole {
  Role role = Role::kOption;
  std::string reason = {};  // For kAmbiguous: a clause to follow the column's name in the error.
};

// Returns true if `name` is typical of a row number or identifier, such as `idx` or `run_id`.
bool IsRowNumberName(const std::string& name);

// Infers the role of `column` from its name and the distribution of its values. Options have few,
// regular values; measurements have many or irregular ones.
InferredRole InferColumnRole(const Column& column, bool is_first_column);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_TABLES_COLUMN_ROLES_H_
