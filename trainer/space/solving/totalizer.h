// Encodes the comparison of an integer sum with a limit as a totalizer (Bailleux and Boufkhad,
// 2003; with weights, Joshi, Martins and Manquinho, 2015). Unlike an adder network, this encoding
// keeps model counting tractable.

#ifndef ESPALIER_TRAINER_SPACE_SOLVING_TOTALIZER_H_
#define ESPALIER_TRAINER_SPACE_SOLVING_TOTALIZER_H_

#include <cstdint>
#include <map>
#include <vector>

#include "trainer/space/solving/cnf.h"

namespace espalier {

// Maps each possible value of an integer to its condition. Exactly one condition is true.
using Addend = std::map<int64_t, Formula>;

struct SumComparison {
  Formula at_least;      // sum >= limit
  Formula greater_than;  // sum > limit
};

// Compares the sum of `addends` with `limit`. Requires at least one addend, and that no sum of
// their values and `limit` overflow.
SumComparison EncodeSumComparison(Cnf& cnf, const std::vector<Addend>& addends, int64_t limit);

// Compares the number of true `literals` with `limit`.
SumComparison EncodeCountComparison(Cnf& cnf, const Literals& literals, int64_t limit);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_SOLVING_TOTALIZER_H_
