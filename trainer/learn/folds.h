// Splits rows into stratified cross-validation folds.

#ifndef ESPALIER_TRAINER_LEARN_FOLDS_H_
#define ESPALIER_TRAINER_LEARN_FOLDS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "trainer/learn/tree/matrix.h"

namespace espalier {

// Each fold trains on 80% of the rows, so its model is nearly as accurate as the final one.
inline constexpr int kDefaultFolds = 5;

struct Fold {
  std::vector<int> training;  // Ascending.
  std::vector<int> held_out;  // Ascending.
  size_t offset = 0;          // Start index of `held_out` in Folds::held_out.
};

struct Folds {
  int size() const { return static_cast<int>(splits.size()); }
  // Returns the training rows of fold `fit_index`, or all rows if `fit_index` is size().
  const std::vector<int>& training_rows(int fit_index) const {
    return fit_index < size() ? splits[fit_index].training : rows;
  }

  std::vector<int> rows;  // All training rows, ascending.
  std::vector<Fold> splits = {};
  std::vector<int> held_out = {};  // The concatenated held-out rows of all folds.
  // The random block index of each element of `held_out`. The bootstrap resamples blocks.
  std::vector<int> blocks = {};
  int block_count = 0;
};

// Splits `rows` into folds stratified by `labels`. The rows must be distinct configurations; the
// assignment does not depend on their order. Returns fewer than `requested_count` folds if there
// are too few rows. If `requested_count` is nullopt, returns only as many of the kDefaultFolds
// folds as are needed to hold out kTargetHeldOutRows rows.
Folds MakeFolds(const Matrix& x, const std::vector<double>& labels, std::vector<int> rows,
                std::optional<int> requested_count, uint64_t seed);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_FOLDS_H_
