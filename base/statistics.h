// The mean and the variance of a series of numbers.

#ifndef ESPALIER_BASE_STATISTICS_H_
#define ESPALIER_BASE_STATISTICS_H_

#include <vector>

namespace espalier {

using NumberSeries = std::vector<double>;

// Returns the arithmetic mean of `values`, which must not be empty.
double ComputeMean(const NumberSeries& values);
// Returns the sample variance of `values`, or 0 for a single value.
double ComputeVariance(const NumberSeries& values);

}  // namespace espalier

#endif  // ESPALIER_BASE_STATISTICS_H_
