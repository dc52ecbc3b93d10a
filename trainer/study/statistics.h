// Hypothesis tests for the studies. Each returns a p-value, or NaN where that is undefined.

#ifndef ESPALIER_TRAINER_STUDY_STATISTICS_H_
#define ESPALIER_TRAINER_STUDY_STATISTICS_H_

#include <vector>

#include "base/statistics.h"

namespace espalier {

inline constexpr double kSignificance = 0.05;

// Two-sided test of the null hypothesis that the mean difference is 0. Returns 1 for fewer than two
// pairs.
double RunPairedTTest(const NumberSeries& first, const NumberSeries& second);

// Tests the null hypothesis that all `groups` have the same distribution, with tie correction.
double RunKruskalWallisTest(const std::vector<NumberSeries>& groups);

struct MannWhitneyResult {
  double p = 0;
  double a12 = 0;  // Vargha-Delaney effect size: P(first < second) + P(first = second) / 2.
};

// One-sided test whose alternative hypothesis is that `first` is lower than `second`. Uses the
// normal approximation, with tie and continuity corrections.
MannWhitneyResult RunMannWhitneyTest(const NumberSeries& first, const NumberSeries& second);

// Tests the null hypothesis that all `groups` have equal variance, using absolute deviations from
// the medians (the Brown-Forsythe variant).
double RunLeveneTest(const std::vector<NumberSeries>& groups);

// One-sided test whose alternative hypothesis is that `first` has lower variance than `second`.
double RunFTest(const NumberSeries& first, const NumberSeries& second);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_STUDY_STATISTICS_H_
