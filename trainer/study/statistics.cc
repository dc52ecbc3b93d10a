#include "trainer/study/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "boost/math/special_functions/beta.hpp"

namespace espalier {
namespace {

double GetSampleSize(const NumberSeries& values) { return static_cast<double>(values.size()); }

struct RankSums {
  NumberSeries sums;  // Rank sum of each group. Tied values get their mean rank.
  double value_count = 0;
  double tie_correction = 1;  // The factor by which ties reduce the variance of the ranks.
};

RankSums ComputeRankSums(const std::vector<NumberSeries>& groups) {
  std::vector<std::pair<double, size_t>> pooled;
  for (size_t group = 0; group < groups.size(); ++group) {
    for (const double value : groups[group]) pooled.emplace_back(value, group);
  }
  std::ranges::sort(pooled);
  RankSums ranks = {NumberSeries(groups.size()), static_cast<double>(pooled.size())};
  for (size_t first = 0, end = 1; first < pooled.size(); first = end++) {
    while (end < pooled.size() && pooled[end].first == pooled[first].first) ++end;
    for (size_t i = first; i < end; ++i)
      ranks.sums[pooled[i].second] += static_cast<double>(first + end + 1) / 2;
    const auto tie_count = static_cast<double>(end - first);
    ranks.tie_correction -=
        (std::pow(tie_count, 3) - tie_count) / (std::pow(ranks.value_count, 3) - ranks.value_count);
  }
  return ranks;
}

// Returns the cumulative distribution function of the F distribution at `ratio`.
double ComputeFCdf(double ratio, double numerator_df, double denominator_df) {
  if (!(ratio >= 0 && numerator_df > 0 && denominator_df > 0)) return NAN;
  return boost::math::ibeta(numerator_df / 2, denominator_df / 2,
                            1 / (1 + denominator_df / (numerator_df * ratio)));
}

}  // namespace

double RunKruskalWallisTest(const std::vector<NumberSeries>& groups) {
  const RankSums ranks = ComputeRankSums(groups);
  double rank_sum_of_squares = 0;
  for (size_t i = 0; i < groups.size(); ++i)
    rank_sum_of_squares +=
        GetSampleSize(groups[i]) *
        std::pow(ranks.sums[i] / GetSampleSize(groups[i]) - (ranks.value_count + 1) / 2, 2);
  if (ranks.tie_correction <= 0) return NAN;
  return boost::math::gamma_q(
      static_cast<double>(groups.size() - 1) / 2,
      6 * rank_sum_of_squares /
          (ranks.value_count * (ranks.value_count + 1) * ranks.tie_correction));
}

MannWhitneyResult RunMannWhitneyTest(const NumberSeries& first, const NumberSeries& second) {
  const RankSums ranks = ComputeRankSums({first, second});
  const double pair_count = GetSampleSize(first) * GetSampleSize(second);
  const double u_statistic =
      ranks.sums[1] - GetSampleSize(second) * (GetSampleSize(second) + 1) / 2;
  const double z = (u_statistic - pair_count / 2 - 0.5) /
                   std::sqrt(pair_count * (ranks.value_count + 1) * ranks.tie_correction / 12);
  return {std::erfc(z / std::sqrt(2.0)) / 2, u_statistic / pair_count};
}

double RunPairedTTest(const NumberSeries& first, const NumberSeries& second) {
  const auto differences =
      std::views::zip_transform(std::minus(), first, second) | std::ranges::to<NumberSeries>();
  if (differences.size() < 2 || std::abs(ComputeMean(differences)) < 1e-12) return 1;
  if (ComputeVariance(differences) == 0) return 0;
  // The square of t has the F distribution.
  const double t_squared = std::pow(ComputeMean(differences), 2) * GetSampleSize(differences) /
                           ComputeVariance(differences);
  return ComputeFCdf(1 / t_squared, GetSampleSize(differences) - 1, 1);
}

double RunLeveneTest(const std::vector<NumberSeries>& groups) {
  NumberSeries pooled;
  double within_sum_of_squares = 0;
  for (NumberSeries group : groups) {
    std::ranges::sort(group);
    const double median = std::midpoint(group[(group.size() - 1) / 2], group[group.size() / 2]);
    for (double& value : group) pooled.push_back(value = std::abs(value - median));
    within_sum_of_squares += ComputeVariance(group) * (GetSampleSize(group) - 1);
  }
  const double between_sum_of_squares =
      std::max(0.0, ComputeVariance(pooled) * (GetSampleSize(pooled) - 1) - within_sum_of_squares);
  const auto group_count = static_cast<double>(groups.size());
  return ComputeFCdf(within_sum_of_squares / (GetSampleSize(pooled) - group_count) /
                         (between_sum_of_squares / (group_count - 1)),
                     GetSampleSize(pooled) - group_count, group_count - 1);
}

double RunFTest(const NumberSeries& first, const NumberSeries& second) {
  return ComputeFCdf(ComputeVariance(first) / ComputeVariance(second), GetSampleSize(first) - 1,
                     GetSampleSize(second) - 1);
}

}  // namespace espalier
