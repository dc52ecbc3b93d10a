// A candidate in model selection: a training method and its out-of-fold scores.

#ifndef ESPALIER_TRAINER_LEARN_CANDIDATE_H_
#define ESPALIER_TRAINER_LEARN_CANDIDATE_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "espalier/options.h"
#include "trainer/learn/cutoff.h"
#include "trainer/learn/tree/uncalibrated_tree.h"

namespace espalier {

struct TrainingMethod {
  Strategy strategy = Strategy::kAuto;
  std::string variant = {};       // The split criterion, gap or similar setting, as text.
  int selected_option_count = 0;  // 0 if feature selection was not applied.
  int max_depth = 0;              // `max_depth` and `min_split` are 0 if they do not apply.
  int min_split = 0;
};

// The logit of an uncalibrated probability, quantized to one byte.
using Score = uint8_t;
inline constexpr int kScoreCount = 256;
inline constexpr double kScoresPerLogit = 16;
inline Score ToScore(double probability) {
  return static_cast<Score>(std::clamp(
      ComputeLogit(probability) * kScoresPerLogit + kScoreCount / 2.0, 0.0, kScoreCount - 1.0));
}
inline double ScoreToLogit(int score) {
  return (score + 0.5 - kScoreCount / 2.0) / kScoresPerLogit;
}

// Returns the minimum rows per split for a tree that will be pruned to a few thousand nodes.
inline int ComputeMinSplit(size_t row_count) {
  return std::max(2, static_cast<int>(row_count / 16'000));
}

// The constraint leaves * `leaf_cost` + tally terms <= `max_size`.
struct SizeLimit {
  // Returns the number of leaves that fit in addition to `term_count` tally terms, at least 1.
  int ComputeMaxLeaves(int term_count) const {
    return std::max(1, (max_size - term_count) / leaf_cost);
  }
  // Returns the maximum number of tally terms. A quarter of `max_size` is reserved for the tree.
  int ComputeMaxTerms() const { return std::min(max_size * 3 / 4, max_size - 2 * leaf_cost); }

  int max_size = 0;
  int leaf_cost = 1;  // 2 to count branch nodes too.
};

struct Candidate {
  TrainingMethod method;
  std::vector<Score> scores;  // Parallel to Folds::held_out.
  double size = 0;            // Number of leaves and tally terms in a typical fold.
  Calibration prior_calibration = kTreeCalibration;
  double prior_weight = 3;  // Strength of `prior_calibration`, roughly in rows near the limit.
  // True if some hyperparameters were fitted to all rows. `scores` is then optimistically biased,
  // especially when the data has no signal.
  bool saw_held_out_rows = false;
  std::function<UncalibratedTree(SizeLimit)> fit = {};  // Trains on all rows.
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_CANDIDATE_H_
