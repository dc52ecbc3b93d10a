// Finds the parts that are arrays whose length is an integer option.
//
// The size of such a part is its length times the element size, which other options may change. An
// additive model fits that product poorly, especially where both factors are large.

#ifndef ESPALIER_TRAINER_LEARN_COST_ARRAYS_H_
#define ESPALIER_TRAINER_LEARN_COST_ARRAYS_H_

#include <cstdint>
#include <vector>

#include "trainer/input/dataset.h"
#include "trainer/learn/cost/literals.h"

namespace espalier {

// An integer option that may be the length of an array.
struct ArrayLength {
  std::vector<int64_t> values;  // Indexed by LiteralRows row; 0 if absent or negative.
  // (literal, increment) pairs. The value is the sum of the increments whose literals hold; literal
  // -1 always holds.
  std::vector<std::pair<int, double>> steps;
};

// Returns the options that could be array lengths. `rows` maps rows of `literals` to dataset rows.
std::vector<ArrayLength> FindArrayLengths(const Dataset& dataset, const std::vector<int>& rows,
                                          const LiteralRows& literals);

// `sizes` has a part's size for each build in `present`. If the part is an array, divides `sizes`
// by its length and returns that element of `lengths`. Otherwise returns null and leaves `sizes` as
// is.
const ArrayLength* DivideByLength(const std::vector<ArrayLength>& lengths, const Bits& present,
                                  std::vector<float>& sizes);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_COST_ARRAYS_H_
