#include "base/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace espalier {

double ComputeMean(const NumberSeries& values) {
  // Summing differences from the first value makes the mean of equal values exact.
  return values[0] +
         std::accumulate(values.begin(), values.end(), 0.0, [&](double sum, double value) {
           return sum + (value - values[0]);
         }) / static_cast<double>(values.size());
}

double ComputeVariance(const NumberSeries& values) {
  const double mean = ComputeMean(values);
  double squares = 0;
  for (const double value : values) squares += std::pow(value - mean, 2);
  return squares / std::max(1.0, static_cast<double>(values.size()) - 1);
}

}  // namespace espalier
