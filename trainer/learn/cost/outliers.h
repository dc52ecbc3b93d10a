// Attributes builds with outlying estimation errors to options.
//
// Options such as logging, assertions and optimization change the size of nearly every feature. A
// few builds do not determine these interactions, and the per-option variances do not cover them.

#ifndef ESPALIER_TRAINER_LEARN_COST_OUTLIERS_H_
#define ESPALIER_TRAINER_LEARN_COST_OUTLIERS_H_

#include <map>
#include <vector>

namespace espalier {

// The error of a build under costs that were fitted without it.
struct BuildError {
  double error = 0;
  double deviation = 0;              // The predicted standard deviation, up to a common factor.
  std::vector<int> changed_options;  // The options that differ from the base.
};

// Returns the additional margin for each option whose builds are mostly outliers, by option index.
std::map<int, double> ComputeOutlierMargins(std::vector<BuildError> builds);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_COST_OUTLIERS_H_
