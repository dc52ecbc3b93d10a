// Evaluates a model's estimators, each a weighted blend of tallies and Gaussian processes.
//
//   const Estimates estimates = model.estimators.EstimateMetrics(MakeKeyLookup(values));

#ifndef ESPALIER_MODEL_ESTIMATOR_H_
#define ESPALIER_MODEL_ESTIMATOR_H_

#include <memory>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"

#include "model/kernel.h"
#include "model/option.h"
#include "model/tally.h"
#include "schema/estimator.pb.h"

namespace espalier {

// A view of a configuration: maps an option index to its key.
using KeyLookup = absl::FunctionRef<int64_t(int)>;

// Returns a function from an option index to its key in `values`, which must outlive it.
inline auto MakeKeyLookup(const std::vector<Value>& values) {
  return [&values](int option) { return values[option].key; };
}

using OptionTests = google::protobuf::RepeatedPtrField<proto::OptionTest>;

proto::OptionTest ToProto(const Test& test, bool is_negated = false);
Test FromProto(const proto::OptionTest& test);

bool PassesAllTests(const OptionTests& tests, KeyLookup keys);

// Returns the bin of `key` on `axis`, interpolated between two bins for an unmeasured number, or -1
// for an unmeasured category.
float ComputeAxisPosition(const proto::Axis& axis, int64_t key);

std::vector<Value> ToValues(const proto::Reference& reference);

// Returns `value` raised to `power`, or its logarithm if `power` is 0, as in the Box-Cox transform.
double ApplyPowerTransform(double value, double power);

// Evaluates one stored regression repeatedly. `estimators` and `regression` must outlive it.
class Regressor {
 public:
  Regressor(const proto::Estimators& estimators, const proto::Regression& regression);

  const proto::Regression& regression() const { return *regression_; }

  // Returns the total weight of the satisfied terms: all of them, or those that test an option of
  // `levels`.
  double SumWeights(KeyLookup keys) const;
  double SumWeights(KeyLookup keys, std::span<const Level> levels) const;
  // Returns the Gaussian process's component. `positions` has an element for each axis of the
  // estimators.
  double EvaluateGaussianProcess(std::span<const float> positions) const;
  // Returns the prediction on the transformed scale, from the results of the two functions above.
  double CombineComponents(double weight, double process) const;
  // Clamps `sum` to the trained range and inverts the power transform.
  double ToMetric(double sum) const;

 private:
  const proto::Regression* regression_;
  Kernel kernel_;
  // Sorted pairs of an option index and the index of a formula that tests it.
  std::vector<std::pair<int, int>> formulas_;
};

// The estimate and the 90% margin of each metric, by metric index.
struct Estimates {
  double operator[](int metric) const { return values[metric]; }

  absl::InlinedVector<double, 8> values;
  absl::InlinedVector<double, 8> margins;  // On the scale of proto::Estimator::margin.
};

// The estimators of all metrics of a model. Copies share the stored message.
class Estimators {
 public:
  Estimators() : Estimators(proto::Estimators()) {}
  // `stored` must be valid; see metadata.h.
  explicit Estimators(proto::Estimators stored);

  const proto::Estimators& stored() const { return *stored_; }
  int size() const { return stored_->per_metric_size(); }
  const proto::Estimator& operator[](int metric) const { return stored_->per_metric(metric); }
  // Returns the index of `metric`, or -1.
  int FindMetric(absl::string_view metric) const;

  // Returns the ascending indices of the options that an estimate needs a value for.
  const std::vector<int>& options() const { return options_; }

  Estimates EstimateMetrics(KeyLookup keys) const;

  // The two steps of EstimateMetrics, for callers that cache intermediate results.
  using Positions = absl::InlinedVector<float, 128>;
  Positions ComputePositions(KeyLookup keys) const;
  // Blends the predictions that `compute_sum` returns. The margins exclude the options' variances.
  Estimates BlendRegressions(KeyLookup keys,
                             absl::FunctionRef<double(const Regressor&)> compute_sum) const;

  // Returns the first failure cause whose tests `keys` passes, or null.
  const proto::FailureCause* FindFailureCause(KeyLookup keys) const;

 private:
  std::shared_ptr<const proto::Estimators> stored_;  // `regressors_` point into it.
  std::vector<int> options_;
  std::vector<std::vector<Regressor>> regressors_;  // By metric index.
};

// A 90% interval around a value.
struct IntervalEstimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

// Returns the interval of `margin` around `value`, which is multiplicative if `estimator` is
// relative.
IntervalEstimate MakeIntervalEstimate(const proto::Estimator& estimator, double value,
                                      double margin);

// Returns the variance that changing `option` adds to `estimator`'s squared margin, or null if it
// adds none.
const proto::OptionVariance* FindOptionVariance(const proto::Estimator& estimator, int option);

// Converts the terms of `regression`, whose power is 1 or 0, to a tally.
Tally ToTally(const proto::Estimator& estimator, const proto::Regression& regression);

}  // namespace espalier

#endif  // ESPALIER_MODEL_ESTIMATOR_H_
