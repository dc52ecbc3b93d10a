// Enumerates levels (values or value intervals of options) and the set of rows that has each.

#ifndef ESPALIER_TRAINER_LEARN_LEVELS_H_
#define ESPALIER_TRAINER_LEARN_LEVELS_H_

#include <array>
#include <vector>

#include "base/bits.h"
#include "model/model.h"
#include "trainer/learn/tree/encoding.h"

namespace espalier {

// The rows of a level are bits() XOR `flip_mask`. For a flag, bits() is the matrix column itself.
struct LevelRows {
  const Bits& bits() const { return flag_bits != nullptr ? *flag_bits : owned_bits; }

  KeyInterval interval;
  int feature = 0;
  const Bits* flag_bits = nullptr;
  uint64_t flip_mask = 0;
  Bits owned_bits = {};
  int row_count = 0;
};

// Returns a level for each value of a switch, a category, or a number with at most `max_values`
// values. For every number, also returns its lowest and highest quarter and half, and whether it is
// absent. The result points into `data`.
std::vector<LevelRows> FindLevels(const EncodedData& data, int max_values);

// Returns a guard that makes the verdict unknown for configurations within all of `intervals`.
Guard MakeIntervalGuard(const std::vector<Option>& options,
                        const std::vector<KeyInterval>& intervals);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_LEVELS_H_
