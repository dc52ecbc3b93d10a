// Finds mutual exclusions: pairs of levels that occur together in no row.

#ifndef ESPALIER_TRAINER_LEARN_GUARDS_EXCLUSIONS_H_
#define ESPALIER_TRAINER_LEARN_GUARDS_EXCLUSIONS_H_

#include <vector>

#include "model/model.h"
#include "trainer/learn/levels.h"
#include "trainer/learn/tree/encoding.h"

namespace espalier {

struct MutualExclusion {
  std::array<KeyInterval, 2> intervals;
  // The pair's surprisal minus the threshold from ComputeMinSurprisal.
  double significance = 0;
};

// Returns the statistically significant exclusions. Omits most that follow from two others.
std::vector<MutualExclusion> FindExclusions(const EncodedData& data);

// Returns approximately -log(p), where p is the probability that two independent levels with
// `count_a` and `count_b` of `row_count` rows are disjoint.
double ComputeSurprisal(int count_a, int count_b, int row_count);

// Returns the surprisal above which an exclusion is significant. It grows with `level_count` to
// correct for multiple comparisons.
double ComputeMinSurprisal(size_t level_count);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_GUARDS_EXCLUSIONS_H_
