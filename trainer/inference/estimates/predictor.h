// Estimates metrics, with intervals, for configurations that the measurements support.

#ifndef ESPALIER_TRAINER_INFERENCE_ESTIMATES_PREDICTOR_H_
#define ESPALIER_TRAINER_INFERENCE_ESTIMATES_PREDICTOR_H_

#include <cmath>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/estimator.h"
#include "schema/results.pb.h"
#include "trainer/inference/model_evaluator.h"
#include "trainer/inference/table_check.h"

namespace espalier {

// The amount that changing `option` adds to each metric.
struct ChangeCost {
  int option = 0;
  std::vector<double> values;
};

// Each row's evaluation is an accept, or the reason that the row has no estimate.
struct TableEstimates : TableEvaluations {
  // Row-major, one per row and metric. kNoEstimate in a row whose evaluation is not an accept.
  std::vector<IntervalEstimate> estimates;
};

inline constexpr IntervalEstimate kNoEstimate = {NAN, NAN, NAN};

class Predictor {
 public:
  // `evaluator` must outlive the predictor. A model without estimators yields no estimates.
  explicit Predictor(const ModelEvaluator& evaluator) : evaluator_(&evaluator) {}

  const Estimators& estimators() const { return evaluator_->model().estimators; }

  // Makes later predictions report the difference from `old`. Fails if `old` has no estimate.
  absl::Status SetBaseline(const Configuration& old);

  // Returns an accept if `bound` has an estimate, and otherwise the reason that it has none.
  Evaluation CheckSupport(const BoundConfiguration& bound) const;

  // The methods that take `values` require that CheckSupport accepts them.

  Estimates EstimateMetrics(const std::vector<Value>& values) const;

  // Returns the cost of each option that differs between `old` and `values`: the mean of its effect
  // when applied first and when applied last. This splits the interaction of two changes equally
  // between them.
  std::vector<ChangeCost> ComputeChangeCosts(const std::vector<Value>& old,
                                             const std::vector<Value>& values) const;

  // Returns the estimates with the headroom to each profile's limits and, if a baseline is set, the
  // cost of each change.
  proto::PredictResult PredictMetrics(const std::vector<Value>& values) const;

  // These accept any input. An unsupported configuration gets a reason instead of estimates.
  proto::PredictResult PredictMetrics(const Configuration& configuration) const;
  absl::StatusOr<TableEstimates> PredictMetrics(const Table& table, bool absent_is_off) const;

  // Returns the result for `row` of `table`, without headroom or costs.
  proto::PredictResult ToResult(const TableEstimates& table, int row) const;

 private:
  using Intervals = absl::InlinedVector<IntervalEstimate, 8>;

  // Returns each metric's interval or, if a baseline is set, the interval of its difference from
  // the baseline.
  Intervals ComputeIntervals(const std::vector<Value>& values, const Estimates& estimates) const;
  proto::MetricEstimate ToProto(int metric, const IntervalEstimate& interval) const;
  proto::PredictResult MakeUnsupportedResult(const Evaluation& evaluation) const;

  const ModelEvaluator* evaluator_;

  std::vector<Value> old_values_;  // Empty unless a baseline is set.
  Intervals old_intervals_;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_ESTIMATES_PREDICTOR_H_
