// The designs of the two studies. studies.h declares the function that runs them.

#ifndef ESPALIER_STUDY_OPTIONS_H_
#define ESPALIER_STUDY_OPTIONS_H_

#include <cstdint>
#include <vector>

namespace espalier {

// Compares the learning strategies, by limit and by training set size.
struct StrategyStudy {
  std::vector<double> training_fractions = {0.1, 0.2, 0.5, 0.7};
  int split_count = 10;
  // Whether each cell uses the hyperparameters that score best on its test rows, as in the paper.
  bool tunes_on_test_rows = false;
  uint64_t seed = 0;
};

// Compares the samplers, on exhaustively measured spaces.
struct SamplingStudy {
  int seed_count = 100;
  uint64_t seed = 0;
};

}  // namespace espalier

#endif  // ESPALIER_STUDY_OPTIONS_H_
