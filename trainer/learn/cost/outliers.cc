#include "trainer/learn/cost/outliers.h"

#include <algorithm>
#include <ranges>

namespace espalier {
namespace {

// Statistics of the builds that change one option.
struct OutlierCount {
  int excess() const { return outlier_count - inlier_count; }

  int outlier_count = 0;
  int inlier_count = 0;
  std::vector<double> errors;
};

std::map<int, OutlierCount> CountOutliers(const std::vector<BuildError>& builds, double bound) {
  std::map<int, OutlierCount> counts;
  for (const BuildError& build : builds) {
    for (const int option : build.changed_options) {
      OutlierCount& count = counts[option];
      ++(build.error > bound * build.deviation ? count.outlier_count : count.inlier_count);
      count.errors.push_back(build.error);
    }
  }
  return counts;
}

double ComputeOutlierMargin(std::vector<double> errors) {
  // An edit may enable more features than the option's measured builds did.
  constexpr double kMediansInMargin = 3;
  std::ranges::sort(errors);
  return kMediansInMargin * errors[errors.size() / 2];
}

}  // namespace

std::map<int, double> ComputeOutlierMargins(std::vector<BuildError> builds) {
  constexpr size_t kMinBuildCount = 12;
  // More than half of the builds may be outliers, so the scale is estimated from the lower
  // quartile. This multiple of it is six standard deviations of a normal distribution.
  constexpr double kQuartilesToOutlier = 20;

  if (builds.size() < kMinBuildCount) return {};
  const auto get_error_ratio = [](const BuildError& build) {
    return build.error / build.deviation;
  };
  std::ranges::sort(builds, {}, get_error_ratio);
  const double bound = kQuartilesToOutlier * get_error_ratio(builds[builds.size() / 4]);
  const std::map<int, OutlierCount> all_counts = CountOutliers(builds, bound);
  std::map<int, double> margins;
  for (const auto& [option, count] : all_counts) {
    if (count.inlier_count == 0) margins[option] = ComputeOutlierMargin(count.errors);
  }
  // Greedy cover: select the option with the largest excess of outliers, and remove its builds.
  while (true) {
    const std::map<int, OutlierCount> remaining_counts = CountOutliers(builds, bound);
    const auto get_score = [&](const auto& entry) {
      return std::pair(entry.second.excess(), all_counts.at(entry.first).excess());
    };
    const auto best = std::ranges::max_element(remaining_counts, {}, get_score);
    if (best == remaining_counts.end() || get_score(*best).first <= 0) return margins;
    margins[best->first] = ComputeOutlierMargin(all_counts.at(best->first).errors);
    std::erase_if(builds, [&](const BuildError& build) {
      return std::ranges::contains(build.changed_options, best->first);
    });
  }
}

}  // namespace espalier
