#include "trainer/measure/campaign_dataset.h"

#include <ranges>

#include "base/status.h"
#include "trainer/measure/metrics.h"
#include "trainer/measure/results.h"
#include "trainer/space/space_dataset.h"

namespace espalier {
namespace {

Dimension GetSourceDimension(const proto::Metric& metric) {
  if (metric.source() == proto::Metric::OUTPUT) return Dimension::kNone;
  return IsTime(metric) ? Dimension::kSeconds : Dimension::kBytes;
}

}  // namespace

absl::StatusOr<Dataset> MakeCampaignDataset(Table table, const proto::MeasurementSpec& spec,
                                            const std::vector<Objective>& objectives,
                                            const ColumnRoles& roles, const Space* space,
                                            uint64_t seed) {
  ASSIGN_OR_RETURN(Dataset dataset,
                   space != nullptr
                       ? MakeDatasetInSpace(std::move(table), objectives, roles, *space, seed)
                       : MakeDataset(std::move(table), objectives, roles));
  std::vector<std::string> unused_metrics;
  for (const auto& [index, name] : std::views::enumerate(GetMetricColumns(spec))) {
    if (!dataset.outcomes.metrics.contains(name)) {
      unused_metrics.push_back(name);
    } else if (MetricUnit& unit = dataset.outcomes.units[name];
               unit.dimension == Dimension::kNone) {
      unit.dimension =
          GetSourceDimension(spec.metrics(static_cast<int>(index) % spec.metrics_size()));
    }
  }
  dataset.waived.append_range(unused_metrics);
  if (space != nullptr && !unused_metrics.empty())
    dataset.notes.insert(dataset.notes.begin(), DescribeUnnamedColumns(unused_metrics));
  return dataset;
}

}  // namespace espalier
