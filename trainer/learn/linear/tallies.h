// Fits tallies that estimate the metric: one for all rows, or one for each side of the best split.

#ifndef ESPALIER_TRAINER_LEARN_LINEAR_TALLIES_H_
#define ESPALIER_TRAINER_LEARN_LINEAR_TALLIES_H_

#include <vector>

#include "model/model.h"
#include "trainer/learn/problem.h"

namespace espalier {

struct TallyFit {
  std::vector<Tally> tallies;
  std::vector<std::vector<int64_t>> sums;  // Indexed by tally, then by row.
  std::vector<float> margins;              // The predicted margin of each row.
};

// Returns one TallyFit per fold and a last one for all rows, each with at most `max_terms` terms,
// or an empty vector if no form applies. The form is selected by held-out loss: additive or
// multiplicative option costs, with or without a split, or the count of enabled options.
std::vector<TallyFit> FitTallies(const Problem& problem, int max_terms);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_LINEAR_TALLIES_H_
