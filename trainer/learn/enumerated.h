// Detects datasets that enumerate their configurations, so that no generalization is needed.

#ifndef ESPALIER_TRAINER_LEARN_ENUMERATED_H_
#define ESPALIER_TRAINER_LEARN_ENUMERATED_H_

#include "trainer/input/dataset.h"

namespace espalier {

enum class Coverage {
  kSample,              // A sample of a larger space.
  kEveryConfiguration,  // Every combination of the options' values was measured.
  kFewConfigurations,   // A few configurations, each run several times; only these are relevant.
};

// Returns how `dataset` covers its space. Unless the result is kSample, a model can be a lookup
// table that returns the measured verdict of each configuration.
Coverage ClassifyCoverage(const Dataset& dataset);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_ENUMERATED_H_
