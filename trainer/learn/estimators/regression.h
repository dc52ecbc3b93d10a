// Fits one regression of a metric: a tally, a Gaussian process, or their sum.

#ifndef ESPALIER_TRAINER_LEARN_ESTIMATORS_REGRESSION_H_
#define ESPALIER_TRAINER_LEARN_ESTIMATORS_REGRESSION_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "model/estimator.h"
#include "trainer/learn/gaussian_process/gaussian_process.h"
#include "trainer/learn/linear/terms.h"
#include "trainer/learn/row_keys.h"

namespace espalier {

// With more features, a kernel has more weights than the rows can determine. A tally is then fitted
// to all features, and the process to its residuals on the most important features.
inline constexpr int kMaxKernelFeatures = 64;

// The encoded configurations that the regressions of all metrics share. The constructor's arguments
// must outlive it.
struct RegressionDesign {
  RegressionDesign(const std::vector<OptionValues>& measured, const EncodedData& encoded);

  const EncodedData& data;
  RowKeys keys;
  TermColumns terms;
  proto::Estimators axes;  // Only `axes` is set, with one axis per feature.
};

struct MetricSample {
  const RegressionDesign& design;
  // Both vectors are indexed by row.
  const std::vector<double>& metric;
  std::vector<double> prior = {};  // An older model's estimates; may be empty.
  uint64_t seed = 0;
};

struct RegressionForm {
  double power = 1;  // If it is not 1, the metric and the prior must be positive.
  bool has_tally = false;
  bool has_process = true;  // Without a tally, the process uses the prior as its trend.
};

struct FittedRegression {
  proto::Regression regression;
  double prior_slope = 0;  // The coefficient of the transformed prior, which `regression` omits.
  KernelSettings kernel = {};
  int decimals = 0;  // Set only for a tally without a process.
};

// Fits a regression to `rows`, which must be in ascending order. If `kernel` is not null, it is
// used instead of fitting a kernel, and must come from the same `form`, without a tally.
FittedRegression FitRegression(const MetricSample& sample, const RegressionForm& form,
                               const std::vector<int>& rows,
                               const KernelSettings* kernel = nullptr);

// Rounds the unit of `regression` up to a multiple of 10^-decimals, so that a device can compute
// the same estimate in integers, and returns decimals, which is 0 if `is_integer` is true.
int RoundUnitToDecimals(bool is_integer, proto::Regression& regression);

// Returns the predicted metric, with the power transform inverted, for each of `rows`.
std::vector<double> PredictMetric(const MetricSample& sample, const FittedRegression& fitted,
                                  const std::vector<int>& rows);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_ESTIMATORS_REGRESSION_H_
