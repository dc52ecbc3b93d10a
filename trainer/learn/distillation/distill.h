// The `distilled` strategy: knowledge distillation of stronger models (teachers) into a single tree
// (the student).

#ifndef ESPALIER_TRAINER_LEARN_DISTILLATION_DISTILL_H_
#define ESPALIER_TRAINER_LEARN_DISTILLATION_DISTILL_H_

#include <vector>

#include "trainer/learn/candidate.h"
#include "trainer/learn/importance.h"
#include "trainer/learn/problem.h"

namespace espalier {

// Returns up to two candidates, the more reliable one first: a tree over the options, fitted to
// unmeasured configurations that tree ensembles and Gaussian processes have labeled, and a tree
// over tallies. `problem` must have folds and must outlive the candidates.
std::vector<Candidate> BuildDistilledCandidates(const Problem& problem,
                                                const Hyperparameters& hyperparameters,
                                                const Importances& importances, SizeLimit limit);

// Returns, for each configuration in `problem.unmeasured`, the teachers' probability that it is
// acceptable.
std::vector<float> PredictUnmeasuredProbabilities(const Problem& problem);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_DISTILLATION_DISTILL_H_
