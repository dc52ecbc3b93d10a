// Normalizes locale-specific decimal marks and thousands separators.

#ifndef ESPALIER_TRAINER_INPUT_TABLES_NUMBER_LOCALE_H_
#define ESPALIER_TRAINER_INPUT_TABLES_NUMBER_LOCALE_H_

#include "trainer/input/tables/table.h"

namespace espalier {

// Rewrites `1.234,5`, `1,234.5` and `1 234,5` as `1234.5`. A column's decimal mark is inferred from
// its cells, or else from the other columns, or else is the comma if `delimiter` is ';'. An
// ambiguous `1,234` is left unchanged, so it does not parse as a number.
void NormalizeNumbers(char delimiter, Table& table);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_TABLES_NUMBER_LOCALE_H_
