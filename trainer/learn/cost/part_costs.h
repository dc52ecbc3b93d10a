// Learns the costs of options from the parts of each build.
//
// A size is the sum of thousands of parts, each of which depends on few options, so far fewer
// builds than options suffice. The steps are: group the parts that occur in the same builds; infer
// a presence formula per group (presence.h); regress each part's size on the literals (sizes.h);
// sum the results by formula; and fit the residuals of the totals (totals.h).

#ifndef ESPALIER_TRAINER_LEARN_COST_PART_COSTS_H_
#define ESPALIER_TRAINER_LEARN_COST_PART_COSTS_H_

#include <cstdint>
#include <vector>

#include "trainer/input/parts.h"
#include "trainer/learn/cost/arrays.h"
#include "trainer/learn/cost/literals.h"

namespace espalier {

struct PartsSample {
  const Parts& parts;
  // The index in `parts.rows` of each LiteralRows row. The first is the base.
  const std::vector<int>& rows;
  size_t max_tests = 0;  // Total over all formulas.
  uint64_t seed = 0;
  bool records_parts = false;  // Whether to fill Costs::parts, which UpdateCosts needs.
  std::vector<ArrayLength> lengths = {};
};

Costs FitCostsFromParts(const LiteralRows& literals, const PartsSample& sample);

// Prunes `costs` to `sample.max_tests`, fits the residuals of the totals, and sets the variances.
void CompleteCosts(const LiteralRows& literals, const PartsSample& sample, Costs& costs);

// Returns the sum of the part sizes of each row.
std::vector<double> ComputePartTotals(const PartsSample& sample);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_COST_PART_COSTS_H_
