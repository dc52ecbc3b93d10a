// Generates pools of plausible unmeasured configurations for the teachers to label.

#ifndef ESPALIER_TRAINER_LEARN_DISTILLATION_POOL_H_
#define ESPALIER_TRAINER_LEARN_DISTILLATION_POOL_H_

#include <cstdint>
#include <vector>

#include "trainer/input/dataset.h"
#include "trainer/learn/tree/encoding.h"

namespace espalier {

struct Pool {
  // The rows of the input data, followed by the new configurations.
  EncodedData data;
  // The row of each distinct drawn configuration, in ascending order. It may be an input row.
  std::vector<int> drawn_rows;
  // Set by MakePoolFromConfigurations: the row of each input configuration.
  std::vector<int> input_rows = {};
  bool is_exhaustive = false;  // True if the pool covers nearly the entire space.
};

// Draws up to about `count` distinct configurations, one option at a time, with the value
// frequencies of `rows`. Two values are not combined if they never co-occur in `rows` although
// independent values would be expected to. This preserves one-hot groups and implications.
// `choices` lists the known one-hot groups.
Pool DrawPool(const EncodedData& data, const std::vector<int>& rows,
              const std::vector<std::vector<int>>& choices, int count, uint64_t seed);

// Returns the pool of the configurations in `unmeasured`. A missing or invalid key is replaced by
// the key of a random element of `rows`.
Pool MakePoolFromConfigurations(const EncodedData& data, const std::vector<int>& rows,
                                const std::vector<OptionValues>& unmeasured, uint64_t seed);

// Returns a pool of up to about `count` configurations, taken from the space of `dataset` if it has
// one, and otherwise drawn with the distribution of its rows. The pool is smaller if there are many
// features, and empty if there are thousands.
Pool MakePoolForDataset(const Dataset& dataset, const EncodedData& data,
                        const std::vector<std::vector<int>>& choices, int count, uint64_t seed);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_DISTILLATION_POOL_H_
