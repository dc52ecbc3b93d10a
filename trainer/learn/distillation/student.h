// Grows the student: a single tree that approximates the teachers' verdicts.

#ifndef ESPALIER_TRAINER_LEARN_DISTILLATION_STUDENT_H_
#define ESPALIER_TRAINER_LEARN_DISTILLATION_STUDENT_H_

#include <cstdint>
#include <vector>

#include "trainer/learn/cutoff.h"
#include "trainer/learn/tree/grower.h"

namespace espalier {

struct SoftLabels {
  const Matrix& x;
  std::vector<int> rows;
  std::vector<float> probabilities;  // Indexed by row of `x`.
  Cutoff cutoff;
  // The minimum reduction in total expected verdict cost that justifies a leaf.
  double leaf_penalty = 0;
  GrowOptions limits = {};  // The maximum depth, minimum split size and seed.
};

// Returns a tree with at most `max_leaves` leaves, whose values are probabilities. If `max_leaves`
// is small and the greedy tree exceeds it, a local search regrows each subtree from randomized
// first splits and keeps the best.
Tree GrowStudent(const SoftLabels& labels, int max_leaves);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_DISTILLATION_STUDENT_H_
