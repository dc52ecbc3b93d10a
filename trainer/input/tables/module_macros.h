// Recovers tristate options from C headers, in which `X=m` is written as the macro X_MODULE.

#ifndef ESPALIER_TRAINER_INPUT_TABLES_MODULE_MACROS_H_
#define ESPALIER_TRAINER_INPUT_TABLES_MODULE_MACROS_H_

#include "trainer/input/tables/table.h"

namespace espalier {

// Merges each pair of columns X and X_MODULE into a tristate column X, unless a row has both on.
void MergeModuleColumns(Table& table);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_TABLES_MODULE_MACROS_H_
