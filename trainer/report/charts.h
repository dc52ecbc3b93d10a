// Renders the report's charts as inline SVG.

#ifndef ESPALIER_TRAINER_REPORT_CHARTS_H_
#define ESPALIER_TRAINER_REPORT_CHARTS_H_

#include "schema/estimator.pb.h"
#include "schema/results.pb.h"
#include "trainer/report/html.h"

namespace espalier {

// Returns a histogram of `distribution`, with a line at the limit of `clause`.
Html RenderDistributionChart(const proto::Distribution& distribution, const proto::Clause& clause,
                             const proto::MetricUnit& unit);

// Returns a scatter plot of held-out estimates against their measurements.
Html RenderHeldOutChart(const proto::Estimator& estimator);

// Returns the trade-off point of `record` with the lowest cutoff that is at least `min_cutoff`, or
// null if there is none.
const proto::TradeOff* FindTradeOffPoint(const proto::TrainingRecord& record, double min_cutoff);

// Returns the curve of safety against flexibility, with the selected cutoff marked.
Html RenderTradeOffChart(const proto::TrainingRecord& record);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_REPORT_CHARTS_H_
