#include "trainer/inference/estimates/summary.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "trainer/inference/estimates/attribution.h"
#include "trainer/inference/estimates/number_format.h"

namespace espalier {

void SummarizeEstimators(const Model& model, proto::ModelResult& result) {
  const proto::Estimators& estimators = model.estimators.stored();
  for (const proto::Estimator& estimator : estimators.per_metric()) {
    const auto convert_error = [&](double stored) {
      return estimator.is_relative() ? std::expm1(stored) : stored;
    };
    proto::EstimatorSummary& summary = *result.add_estimators();
    summary.set_metric(estimator.metric());
    summary.set_rows(estimator.row_count());
    summary.set_is_relative(estimator.is_relative());
    summary.set_mean_error(convert_error(estimator.mean_error()));
    if (estimator.variances().empty() || estimator.has_held_out_margin())
      summary.set_margin(convert_error(estimator.has_held_out_margin() ? estimator.held_out_margin()
                                                                       : estimator.margin()));
    summary.set_is_informative(estimator.is_informative());
    summary.set_is_tally(estimator.has_decimals());
    summary.set_used_prior(estimator.used_prior());
  }
  for (const proto::FailureCause& cause : estimators.failure_causes()) {
    proto::FailureSummary& summary = *result.add_failures();
    summary.set_condition(FormatFailureCause(model, cause));
    summary.set_rows(cause.row_count());
    summary.set_failed(cause.failed_count());
  }
}

std::string FormatEstimatorErrors(const proto::EstimatorSummary& summary,
                                  const proto::MetricUnit& unit) {
  const auto format_error = [&](double value) {
    return summary.is_relative() ? absl::StrFormat("%.*f%%", value < 0.01 ? 2 : 1, 100 * value)
                                 : FormatShortMetricValue(value, unit, 3);
  };
  return absl::StrCat("off by ", format_error(summary.mean_error()), " on average, and within ",
                      format_error(summary.margin()), " nine times in ten");
}

}  // namespace espalier
