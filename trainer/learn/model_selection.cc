#include "trainer/learn/model_selection.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/parallel.h"
#include "base/random.h"
#include "base/vectors.h"
#include "trainer/learn/linear/logistic.h"

namespace espalier {
namespace {

// Each block is out of bag about 37 times, which estimates a rate to under a percentage point.
constexpr int kResampleCount = 100;
// Number of standard errors by which a model must beat the constant baseline.
constexpr double kMinSignificance = 2;

using ScoreCounts = std::array<std::array<int, 2>, kScoreCount>;

// Platt's scaling, with the base rate's logit in place of a free intercept.
Calibration FitCalibration(const ScoreCounts& counts, const Candidate& candidate,
                           double base_rate) {
  LogisticData data;
  for (int score = 0; score < kScoreCount; ++score) {
    const auto [negatives, positives] = counts[score];
    if (negatives + positives > 0)
      data.AddObservations(std::array{ScoreToLogit(score), ComputeLogit(base_rate)}, positives,
                           negatives + positives);
  }
  const std::vector<double> weights = FitLogisticRegression(
      data,
      {.means = {candidate.prior_calibration.slope, candidate.prior_calibration.base_rate_weight},
       .ridge_weight = candidate.prior_weight});
  // A nonpositive slope means that the scores have no signal, so predict the base rate.
  return weights[0] > 0 ? Calibration{weights[0], weights[1]} : Calibration{0, 1};
}

// Returns the Brier score with the classes reweighted so that the cutoff maps to 0.5. It ranks
// candidates like the misclassification cost does, with less variance.
double ComputeRowLoss(double probability, bool acceptable, const Cutoff& cutoff) {
  const double c = std::clamp(cutoff.reject_below, 0.001, 0.999);
  const double p = ReweightProbability(probability, c);
  return acceptable ? (1 - c) * (1 - p) * (1 - p) : c * p * p;
}

struct CandidateLoss {
  double SumLosses() const { return std::accumulate(losses.begin(), losses.end(), 0.0); }

  Calibration calibration;
  std::vector<double> losses;  // Indexed by block.
};

// The label of each row of Folds::held_out: 1 if it is acceptable, else 0.
using HeldOutLabels = std::vector<uint8_t>;

CandidateLoss EvaluateCandidate(const Problem& problem, const HeldOutLabels& labels,
                                const Candidate& candidate) {
  ScoreCounts counts = {};
  for (size_t i = 0; i < labels.size(); ++i) ++counts[candidate.scores[i]][labels[i]];
  CandidateLoss candidate_loss = {FitCalibration(counts, candidate, problem.base_rate),
                                  std::vector<double>(problem.folds.block_count)};
  std::array<std::array<double, 2>, kScoreCount> losses = {};
  for (int score = 0; score < kScoreCount; ++score) {
    if (counts[score][0] + counts[score][1] == 0) continue;
    const double p =
        candidate_loss.calibration.CalibrateLogit(ScoreToLogit(score), problem.base_rate);
    losses[score] = {ComputeRowLoss(p, false, problem.cutoff),
                     ComputeRowLoss(p, true, problem.cutoff)};
  }
  for (size_t i = 0; i < labels.size(); ++i) {
    candidate_loss.losses[problem.folds.blocks[i]] += losses[candidate.scores[i]][labels[i]];
  }
  return candidate_loss;
}

// For each block, the winners of the resamples in which the block was out of bag.
using OutOfBagWinners = std::vector<std::vector<size_t>>;

OutOfBagWinners BootstrapWinners(const std::vector<CandidateLoss>& candidate_losses,
                                 const std::vector<double>& penalties, uint64_t seed) {
  const size_t block_count = candidate_losses[0].losses.size();
  std::vector<float> by_block(block_count * candidate_losses.size());
  for (size_t c = 0; c < candidate_losses.size(); ++c) {
    for (size_t block = 0; block < block_count; ++block) {
      by_block[block * candidate_losses.size() + c] =
          static_cast<float>(candidate_losses[c].losses[block]);
    }
  }
  Random random(seed);
  OutOfBagWinners winners(block_count);
  for (int resample = 0; resample < kResampleCount; ++resample) {
    std::vector<float> draw_counts(block_count);
    for (size_t i = 0; i < block_count; ++i) ++draw_counts[random.DrawIndex(block_count)];
    std::vector<float> totals(penalties.begin(), penalties.end());
    for (size_t block = 0; block < block_count; ++block) {
      if (draw_counts[block] == 0) continue;
      const float* losses = &by_block[block * candidate_losses.size()];
      for (size_t c = 0; c < totals.size(); ++c) totals[c] += draw_counts[block] * losses[c];
    }
    const size_t winner = std::ranges::min_element(totals) - totals.begin();
    for (size_t block = 0; block < block_count; ++block) {
      if (draw_counts[block] == 0) winners[block].push_back(winner);
    }
  }
  return winners;
}

// Returns, for each block, the mean loss of its out-of-bag winners.
std::vector<double> ComputeCorrectedLosses(const std::vector<CandidateLoss>& candidate_losses,
                                           const OutOfBagWinners& winners) {
  std::vector<double> losses(winners.size());
  for (size_t block = 0; block < winners.size(); ++block) {
    for (const size_t winner : winners[block]) {
      losses[block] +=
          candidate_losses[winner].losses[block] / static_cast<double>(winners[block].size());
    }
  }
  return losses;
}

// Returns, for each block, the loss of always predicting the fraction of acceptable training rows.
// That is the best constant for these rows, regardless of how they were sampled.
std::vector<double> ComputeBaselineLosses(const Problem& problem, const HeldOutLabels& labels) {
  double base_rate = 0;
  for (const int row : problem.folds.rows) base_rate += problem.targets.labels[row];
  base_rate /= static_cast<double>(problem.folds.rows.size());
  std::vector<double> losses(problem.folds.block_count);
  for (size_t i = 0; i < labels.size(); ++i) {
    losses[problem.folds.blocks[i]] += ComputeRowLoss(base_rate, labels[i] != 0, problem.cutoff);
  }
  return losses;
}

struct PairedDifference {
  double total = 0;
  double standard_error = 0;  // Of `total`.
};

PairedDifference CompareLosses(const std::vector<double>& a, const std::vector<double>& b) {
  PairedDifference difference;
  double sum_of_squares = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    difference.total += a[i] - b[i];
    sum_of_squares += (a[i] - b[i]) * (a[i] - b[i]);
  }
  const auto n = static_cast<double>(a.size());
  difference.standard_error = std::sqrt(
      std::max(0.0, sum_of_squares - difference.total * difference.total / n) * n / (n - 1));
  return difference;
}

ConfusionMatrix ComputeCorrectedConfusion(const Problem& problem, const HeldOutLabels& labels,
                                          const std::vector<Candidate>& candidates,
                                          const std::vector<CandidateLoss>& candidate_losses,
                                          const OutOfBagWinners& winners,
                                          bool include_active_rows) {
  std::vector<std::vector<Verdict>> verdicts(candidate_losses.size());
  ConfusionMatrix confusion;
  for (size_t i = 0; i < labels.size(); ++i) {
    const int row = problem.folds.held_out[i];
    if (problem.targets.draws[row] == Draw::kActive && !include_active_rows) continue;
    const std::vector<size_t>& block_winners = winners[problem.folds.blocks[i]];
    for (const size_t c : block_winners) {
      for (int score = static_cast<int>(verdicts[c].size()); score < kScoreCount; ++score) {
        verdicts[c].push_back(
            problem.cutoff.GetVerdict(candidate_losses[c].calibration.CalibrateLogit(
                ScoreToLogit(score), problem.base_rate)));
      }
      confusion.AddVerdict(
          problem.is_singleton[row] != 0 ? Verdict::kUnknown : verdicts[c][candidates[c].scores[i]],
          labels[i] != 0, 1 / static_cast<double>(block_winners.size()));
    }
  }
  return confusion;
}

// The candidate with the lowest loss in a group.
struct Finalist {
  size_t index = 0;
  std::vector<double> corrected_losses;
  // The selection bias: its corrected loss minus its observed loss.
  double optimism = 0;
};

// Returns the best of the `candidates` for which `is_eligible` is true. Ties go to the smaller one.
Finalist SelectFinalist(const std::vector<Candidate>& candidates,
                        const std::vector<CandidateLoss>& candidate_losses,
                        const std::function<bool(const Candidate&)>& is_eligible, uint64_t seed) {
  std::vector<double> penalties(candidate_losses.size(), INFINITY);
  std::pair<double, double> best = {INFINITY, 0};
  Finalist finalist;
  for (size_t c = 0; c < candidate_losses.size(); ++c) {
    if (!is_eligible(candidates[c])) continue;
    penalties[c] = 0;
    if (const std::pair sort_key(candidate_losses[c].SumLosses(), candidates[c].size);
        sort_key < best) {
      best = sort_key;
      finalist.index = c;
    }
  }
  if (std::isinf(best.first)) return finalist;
  finalist.corrected_losses =
      ComputeCorrectedLosses(candidate_losses, BootstrapWinners(candidate_losses, penalties, seed));
  finalist.optimism =
      CompareLosses(finalist.corrected_losses, candidate_losses[finalist.index].losses).total;
  return finalist;
}

bool IsDistilled(const Candidate& candidate) {
  return candidate.method.strategy == Strategy::kDistilled;
}

// Returns the candidate index of the best of `finalists`. With few rows, most differences are noise
// and earlier finalists are preferred a priori. A later one wins only if it is better by a standard
// error, or if it is smaller and at most negligibly worse.
size_t SelectWinner(const Problem& problem, const std::vector<Candidate>& candidates,
                    const std::vector<Finalist>& finalists) {
  constexpr double kNegligibleFraction = 0.05;  // Of the loss; far below its standard error.
  const double negligible_row_loss =
      ComputeRowLoss(0.5, true, {}) *
      problem.cutoff.ComputeExpectedCost(problem.cutoff.reject_below);
  const Finalist* best = finalists.data();
  for (const Finalist& other : finalists) {
    const PairedDifference excess_loss =
        CompareLosses(other.corrected_losses, best->corrected_losses);
    const double loss =
        std::accumulate(best->corrected_losses.begin(), best->corrected_losses.end(), 0.0);
    const bool is_smaller = candidates[other.index].size < candidates[best->index].size;
    if (excess_loss.total + excess_loss.standard_error <
        (is_smaller ? kNegligibleFraction * loss + negligible_row_loss : 0))
      best = &other;
  }
  return best->index;
}

}  // namespace

Selection SelectModel(const Problem& problem, const std::vector<Candidate>& candidates,
                      Strategy requested) {
  const HeldOutLabels labels = MapElements(problem.folds.held_out, [&](int row) {
    return static_cast<uint8_t>(problem.targets.labels[row]);
  });
  std::vector<CandidateLoss> candidate_losses(candidates.size());
  RunParallelChunks(static_cast<int>(candidate_losses.size()), 16, [&](int first, int end) {
    for (int c = first; c < end; ++c)
      candidate_losses[c] = EvaluateCandidate(problem, labels, candidates[c]);
  });

  // There are hundreds of undistilled trees, so the loss of the best is biased low. They compete as
  // one finalist, with the bias-corrected loss.
  std::vector<Finalist> finalists;
  std::vector<double> penalties(candidate_losses.size(), INFINITY);
  for (size_t c = 0; c < candidate_losses.size(); ++c) {
    if (!IsDistilled(candidates[c])) continue;
    finalists.push_back({c, candidate_losses[c].losses});
    penalties[c] = 0;
  }
  if (requested != Strategy::kDistilled) {
    finalists.push_back(
        SelectFinalist(candidates, candidate_losses, std::not_fn(IsDistilled), problem.seed));
    for (size_t c = 0; c < candidate_losses.size(); ++c) {
      if (!IsDistilled(candidates[c])) penalties[c] = finalists.back().optimism;
    }
  }
  const size_t winner = SelectWinner(problem, candidates, finalists);

  const PairedDifference gain =
      CompareLosses(ComputeBaselineLosses(problem, labels),
                    SelectFinalist(candidates, candidate_losses,
                                   std::not_fn(&Candidate::saw_held_out_rows), problem.seed)
                        .corrected_losses);
  const OutOfBagWinners winners = BootstrapWinners(candidate_losses, penalties, problem.seed);
  const bool has_active_rows = std::ranges::contains(problem.targets.draws, Draw::kActive);
  return {winner, candidate_losses[winner].calibration,
          ComputeCorrectedConfusion(problem, labels, candidates, candidate_losses, winners, false),
          gain.total > kMinSignificance * gain.standard_error,
          has_active_rows ? ComputeCorrectedConfusion(problem, labels, candidates, candidate_losses,
                                                      winners, true)
                          : ConfusionMatrix()};
}

}  // namespace espalier
