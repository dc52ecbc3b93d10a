#include "trainer/measure/results.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/status.h"
#include "model/model.h"
#include "trainer/measure/metrics.h"

namespace espalier {
namespace {

using proto::Measurement;

// Returns the mean for each of GetMetricColumns, or NaN if its workload failed. Times are rounded
// to microseconds, because further digits are noise.
std::vector<double> GetMeans(const Campaign& campaign, const proto::MeasurementTarget& target) {
  std::vector<double> means;
  for (int workload = 0; workload < campaign.spec.workloads_size(); ++workload) {
    const Measurement& measurement =
        *campaign.journal.FindMeasurement(MakeJournalKey(target.values()), workload);
    for (const auto& [i, metric] : std::views::enumerate(campaign.spec.metrics())) {
      const double mean =
          i < measurement.means_size() ? measurement.means()[static_cast<int>(i)] : NAN;
      means.push_back(IsTime(metric) ? std::round(mean * 1e6) / 1e6 : mean);
    }
  }
  return means;
}

bool IsUnstable(const Campaign& campaign, const proto::MeasurementTarget& target) {
  const std::string key = MakeJournalKey(target.values());
  return std::ranges::any_of(
      std::views::iota(0, campaign.spec.workloads_size()), [&](int workload) {
        const Measurement& measurement = *campaign.journal.FindMeasurement(key, workload);
        return measurement.status() == Measurement::OK &&
               measurement.deviation() >= campaign.spec.deviation();
      });
}

std::vector<std::string> GetOptionNames(const proto::MeasurementSpec& spec) {
  return spec.options() | std::views::transform(&proto::Parameter::name) |
         std::ranges::to<std::vector>();
}

std::vector<std::string> MakeResultsHeader(const proto::MeasurementSpec& spec, bool has_draws) {
  std::vector<std::string> names = GetOptionNames(spec);
  if (has_draws) names.emplace_back(kDrawColumn);
  names.append_range(GetMetricColumns(spec));
  names.insert(names.end(), {"status", kOutputTailColumn});
  return names;
}

}  // namespace

std::vector<std::string> GetMetricColumns(const proto::MeasurementSpec& spec) {
  std::vector<std::string> names;
  for (const proto::Workload& workload : spec.workloads()) {
    for (const proto::Metric& metric : spec.metrics())
      names.push_back(metric.name() + (spec.workloads_size() > 1 ? "_" + workload.name() : ""));
  }
  return names;
}

absl::Status CheckUniqueColumns(const proto::MeasurementSpec& spec) {
  std::set<std::string> seen;
  for (const std::string& name : MakeResultsHeader(spec, false)) {
    if (seen.insert(name).second) continue;
    return InvalidArgumentError(
        "the result would have two columns named %s; remove it from the configurations, or give "
        "the metric or workload another NAME=",
        QuoteString(name));
  }
  return absl::OkStatus();
}

Table CollectResults(const Campaign& campaign, const std::vector<proto::MeasurementTarget>& targets,
                     std::vector<Draw> draws, const std::string& path) {
  const std::vector<std::string> metrics = GetMetricColumns(campaign.spec);
  TableWriter writer(path, GetOptionNames(campaign.spec));
  RunResults results = {.draws = std::move(draws)};
  for (const proto::MeasurementTarget& target : targets) {
    writer.AppendRow({target.values().begin(), target.values().end()});
    results.statuses.push_back(campaign.GetOverallMeasurement(target).status() == Measurement::OK
                                   ? RunStatus::kOk
                                   : RunStatus::kFailed);
    for (const auto& [metric, mean] : std::views::zip(metrics, GetMeans(campaign, target)))
      results.metrics[metric].push_back(mean);
  }
  Table table = writer.table();
  table.results = std::move(results);
  return table;
}

Results TabulateResults(const Campaign& campaign,
                        const std::vector<proto::MeasurementTarget>& targets,
                        const std::vector<Draw>& draws) {
  TableWriter writer("the measurements", MakeResultsHeader(campaign.spec, !draws.empty()));
  Results results;
  for (size_t row = 0; row < targets.size(); ++row) {
    if (!campaign.GetPendingWorkloads(targets[row]).empty()) continue;
    std::vector<std::string> fields(targets[row].values().begin(), targets[row].values().end());
    if (!draws.empty()) fields.emplace_back(kDrawNames[static_cast<int>(draws[row])]);
    for (const double mean : GetMeans(campaign, targets[row]))
      fields.push_back(std::isnan(mean) ? "" : FormatNumber(mean));
    const Measurement& overall = campaign.GetOverallMeasurement(targets[row]);
    constexpr std::array kStatuses = {"ok", "failed", "timeout"};
    fields.insert(fields.end(), {kStatuses[overall.status()], overall.output_tail()});
    writer.AppendRow(fields);
    results.failed_count += overall.status() == Measurement::FAILED ? 1 : 0;
    results.timeout_count += overall.status() == Measurement::TIMEOUT ? 1 : 0;
    if (IsUnstable(campaign, targets[row]))
      results.unstable_lines.push_back(absl::StrCat(writer.table().lines.back()));
  }
  results.table = writer.table();
  return results;
}

}  // namespace espalier
