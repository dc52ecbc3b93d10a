// Greedy decision tree induction (CART), used by every strategy.

#ifndef ESPALIER_TRAINER_LEARN_TREE_GROWER_H_
#define ESPALIER_TRAINER_LEARN_TREE_GROWER_H_

#include <cstdint>
#include <span>
#include <vector>

#include "model/model.h"
#include "trainer/learn/tree/histogram.h"
#include "trainer/learn/tree/matrix.h"
#include "trainer/learn/tree/tree.h"

namespace espalier {

struct GrowOptions {
  Criterion criterion = Criterion::kSquaredError;
  int max_depth = kMaxDepth;
  int min_split = 2;  // The minimum row count of a node that is split.
  // If below 1, each node evaluates only this random fraction of its candidate splits.
  double split_fraction = 1;
  int sampling_depth = kMaxDepth;  // Nodes at this depth or deeper ignore `split_fraction`.
  uint64_t seed = 0;
};

// Grows a greedy tree that predicts `targets[row]` for `rows`, which must not be empty. Targets
// must be finite. They are quantized to 16-bit integer levels, and requantized in any node that
// spans few levels. Integer sums are exact, so the tree does not depend on the thread count or the
// instruction set.
Tree GrowTree(const Matrix& x, std::span<const int> rows, std::span<const double> targets,
              const GrowOptions& options);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_TREE_GROWER_H_
