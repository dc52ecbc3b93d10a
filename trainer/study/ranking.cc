#include "trainer/study/ranking.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>

#include "trainer/study/statistics.h"

namespace espalier {
namespace {

// The scores of each strategy or sampler. Lower is better.
using ScoresByName = std::map<std::string, NumberSeries>;

// Sets `winner` to the competitor that maximizes `get_score(scores)`, and tests it against each
// other one with `compute_p_value(scores, other_scores)`.
template <typename GetScore, typename ComputePValue>
void FindWinner(const ScoresByName& competitors, GetScore get_score, ComputePValue compute_p_value,
                proto::Winner& winner) {
  const auto& [name, scores] = *std::ranges::max_element(
      competitors, {}, [&](const auto& competitor) { return get_score(competitor.second); });
  winner.set_name(name);
  for (const auto& [competitor, other_scores] : competitors) {
    if (competitor == name) continue;
    const double p = compute_p_value(scores, other_scores);
    winner.set_p(std::max(winner.p(), p));
    if (p >= kSignificance) winner.add_tied_with(competitor);
  }
  winner.set_is_significant(winner.tied_with().empty());
}

}  // namespace

void AddStrategyWinners(int split_count, proto::StudyResult& result) {
  // All limits use the same splits, so each split's scores are summed over the limits.
  std::map<std::tuple<std::string, std::string, double>, ScoresByName> comparisons;
  for (const proto::StrategyCell& cell : result.strategies()) {
    NumberSeries& scores =
        comparisons[{cell.workload(), cell.metric(), cell.training_share()}][cell.strategy()];
    scores.resize(split_count);
    // A split without a score at this limit is imputed with the mean of the other splits.
    for (int i = 0; i < std::ssize(scores); ++i)
      scores[i] -= i < cell.splits() ? cell.accuracies(i) : cell.balanced_accuracy();
  }
  for (const auto& [key, competitors] : comparisons) {
    proto::Winner& winner = *result.add_winners();
    winner.set_workload(std::get<0>(key));
    winner.set_metric(std::get<1>(key));
    winner.set_training_share(std::get<2>(key));
    winner.set_by("specialization");
    FindWinner(
        competitors, [](const NumberSeries& scores) { return -ComputeMean(scores); },
        RunPairedTTest, winner);
  }
}

void AddSamplerWinners(proto::StudyResult& result) {
  std::map<std::tuple<std::string, std::string, int>, ScoresByName> comparisons;
  for (const proto::SamplingCell& cell : result.samplers()) {
    comparisons[{cell.metric(), "error", cell.t()}][cell.sampler()].append_range(cell.errors());
    comparisons[{cell.metric(), "specialization", cell.t()}][cell.sampler()].append_range(
        cell.accuracies() | std::views::transform(std::negate()));
  }
  for (const auto& [key, competitors] : comparisons) {
    proto::Winner& winner = *result.add_winners();
    winner.set_metric(std::get<0>(key));
    winner.set_by(std::get<1>(key));
    winner.set_t(std::get<2>(key));
    const auto groups = competitors | std::views::values | std::ranges::to<std::vector>();
    const NumberSeries pooled = groups | std::views::join | std::ranges::to<NumberSeries>();
    const bool groups_differ = RunKruskalWallisTest(groups) < kSignificance;
    FindWinner(
        competitors,
        [&](const NumberSeries& scores) { return RunMannWhitneyTest(scores, pooled).a12; },
        [&](const NumberSeries& scores, const NumberSeries& other_scores) {
          return groups_differ ? RunMannWhitneyTest(scores, other_scores).p : 1;
        },
        winner);
  }
}

}  // namespace espalier
