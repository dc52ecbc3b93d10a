// A variable order for model counting, chosen so that a formula decomposes early into components.

#ifndef ESPALIER_TRAINER_SPACE_COUNTING_BRANCHING_ORDER_H_
#define ESPALIER_TRAINER_SPACE_COUNTING_BRANCHING_ORDER_H_

#include <vector>

#include "trainer/space/solving/cnf.h"

namespace espalier {

// Returns a rank for each variable; lower ranks are branched on first. The ranks come from nested
// dissection of a tree decomposition (Korhonen and Järvisalo, CP 2021).
std::vector<int> RankVariables(const std::vector<Literals>& clauses, int variable_count);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_COUNTING_BRANCHING_ORDER_H_
