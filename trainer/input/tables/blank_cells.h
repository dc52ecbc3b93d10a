// Classifies blank option cells as "not applicable" or "missing".

#ifndef ESPALIER_TRAINER_INPUT_TABLES_BLANK_CELLS_H_
#define ESPALIER_TRAINER_INPUT_TABLES_BLANK_CELLS_H_

#include <vector>

#include "trainer/input/tables/table.h"

namespace espalier {

// Returns 1 for each of `column.texts` that means that the option has no value.
std::vector<uint8_t> FindBlanks(const Column& column);

// Returns the rows in which the value of `column` is missing, in ascending order. A blank means
// "not applicable" instead if another column has a value in that row with which `column` is always
// blank. Every column of `table` must be an option.
std::vector<int> FindMissingRows(const Table& table, const Column& column);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_TABLES_BLANK_CELLS_H_
