#include "trainer/measure/journal/drift.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/text.h"
#include "trainer/measure/metrics.h"

namespace espalier {
namespace {

using proto::Measurement;
using proto::Metric;

// A noisy metric has drifted if it changed by more than `factor` and by more than `min_difference`.
struct DriftTolerance {
  double factor = 1.5;
  double min_difference = 0;
};

DriftTolerance GetDriftTolerance(const Metric& metric) {
  // Machine load can nearly double a time, and process startup varies by milliseconds.
  if (IsTime(metric)) return {2, 0.02};
  // Libraries and the launcher contribute a few megabytes of peak memory.
  return {.min_difference = metric.source() == Metric::MEMORY ? 8e6 : 0};
}

bool HasMetricDrifted(const proto::MeasurementSpec& spec, int index, const Measurement& recorded,
                      const std::vector<Measurement>& remeasurements) {
  const Metric& metric = spec.metrics(index);
  const double recorded_mean = recorded.means(index);
  const double first_mean = remeasurements[0].means(index);
  // The recorded deviation is the maximum over all metrics, so with several metrics it does not
  // show whether this one is deterministic.
  const bool may_be_exact =
      IsSize(metric) ||
      (metric.source() == Metric::OUTPUT && (recorded.deviation() == 0 || spec.metrics_size() > 1));
  if (may_be_exact && std::ranges::all_of(remeasurements, [&](const Measurement& current) {
        return current.means(index) == first_mean;
      }))
    return first_mean != recorded_mean;
  const DriftTolerance tolerance = GetDriftTolerance(metric);
  return std::ranges::all_of(remeasurements, [&](const Measurement& measurement) {
    const double current = measurement.means(index);
    return (current > recorded_mean) == (first_mean > recorded_mean) &&
           std::abs(current - recorded_mean) >
               std::max(
                   tolerance.min_difference,
                   (tolerance.factor - 1) * std::min(std::abs(current), std::abs(recorded_mean)));
  });
}

}  // namespace

std::string FindDrift(const proto::MeasurementSpec& spec, const Measurement& recorded,
                      const std::vector<Measurement>& remeasurements) {
  const auto count_status = [&](Measurement::Status status) {
    return std::ranges::count(remeasurements, status, &Measurement::status);
  };
  if (count_status(Measurement::FAILED) == std::ssize(remeasurements))
    return "it now fails (" + remeasurements[0].output_tail() + ")";
  if (count_status(Measurement::OK) < std::ssize(remeasurements)) return "";
  for (int i = 0; i < std::min(spec.metrics_size(), recorded.means_size()); ++i) {
    if (HasMetricDrifted(spec, i, recorded, remeasurements))
      return absl::StrCat("its ", spec.metrics(i).name(), " was ", FormatNumber(recorded.means(i)),
                          ", and is now ", FormatNumber(remeasurements[0].means(i)));
  }
  return "";
}

}  // namespace espalier
