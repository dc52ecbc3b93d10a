// Renders the report's sections on estimates: errors, headroom and option costs.

#ifndef ESPALIER_TRAINER_REPORT_ESTIMATES_SECTION_H_
#define ESPALIER_TRAINER_REPORT_ESTIMATES_SECTION_H_

#include "model/model.h"
#include "model/objective.h"
#include "schema/results.pb.h"
#include "trainer/report/html.h"

namespace espalier {

// Returns one section per estimated metric.
Html RenderEstimateSections(const Model& model, const proto::ModelResult& result);

// Returns the unit of `metric`, or a dimensionless unit if it has no estimator.
const proto::MetricUnit& GetMetricUnit(const Estimators& estimators, const std::string& metric);

// Formats `clauses` with rounded limits, such as "size <= 1.5 MiB and time < 13.8 ms".
std::string FormatBudget(const Estimators& estimators, const std::vector<Clause>& clauses);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_REPORT_ESTIMATES_SECTION_H_
