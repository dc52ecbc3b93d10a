// Finds the rows that cross-validation must count as unknown.

#ifndef ESPALIER_TRAINER_LEARN_SINGLETON_ROWS_H_
#define ESPALIER_TRAINER_LEARN_SINGLETON_ROWS_H_

#include <cstdint>
#include <vector>

#include "trainer/input/dataset.h"

namespace espalier {

// Returns 1 for each row with a value that a model trained on all other rows would report as never
// measured, and 0 for the others.
std::vector<uint8_t> FindSingletonRows(const Dataset& dataset);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_SINGLETON_ROWS_H_
