// Infers the Boolean formula over options that determines which builds contain a part.

#ifndef ESPALIER_TRAINER_LEARN_COST_PRESENCE_H_
#define ESPALIER_TRAINER_LEARN_COST_PRESENCE_H_

#include <cstdint>
#include <vector>

#include "trainer/learn/cost/literals.h"

namespace espalier {

// A formula that is consistent with the builds, and its probability.
struct Presence {
  LiteralFormula formula;
  double probability = 1;
};

struct PresenceQuery {
  const Bits& present;                    // The builds that contain the part.
  std::vector<int> likely_literals = {};  // Probable conjuncts, such as those of the part's file.
  int max_samples = 1;                    // Number of alternative formulas to sample.
  uint64_t seed = 0;
};

// Returns formulas for `query.present`. Each is a short conjunction; for a shared part, it also has
// a disjunction of the part's users. If no formula fits, the probabilities sum to the part's
// frequency.
std::vector<Presence> InferPresence(const LiteralRows& literals, const PresenceQuery& query);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_COST_PRESENCE_H_
