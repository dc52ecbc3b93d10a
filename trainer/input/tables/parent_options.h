// Infers each option's parent: the switch that is on exactly when the measured Kconfig files list
// the option.

#ifndef ESPALIER_TRAINER_INPUT_TABLES_PARENT_OPTIONS_H_
#define ESPALIER_TRAINER_INPUT_TABLES_PARENT_OPTIONS_H_

#include "trainer/input/dataset.h"
#include "trainer/input/tables/table.h"

namespace espalier {

// Sets Option::parent in `dataset.options`, which must correspond to `table.columns`. The columns
// must still have their tags.
void InferParentOptions(const Table& table, Dataset& dataset);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_TABLES_PARENT_OPTIONS_H_
