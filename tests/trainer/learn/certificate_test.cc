// Tests the holdout split and the statistical certification of a cutoff.

#include "trainer/learn/certificate.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/random.h"
#include "doctest/doctest.h"
#include "tests/support/property.h"
#include "tests/support/temporary_directory.h"

namespace espalier {
namespace {

// Returns `count` trials with uniform, calibrated probabilities, so the safety at cutoff c is (1 +
// c) / 2.
std::vector<LabeledPrediction> DrawTrials(Random& random, int count) {
  std::vector<LabeledPrediction> trials(count);
  for (LabeledPrediction& trial : trials) {
    trial.probability = random.DrawUniform();
    trial.acceptable = random.DrawUniform() < trial.probability;
  }
  return trials;
}

TEST_CASE("25% to 50% of the rows are held out, disjoint from the training rows") {
  CheckProperty(30, [](Random& random, int size) {
    const int row_count = 600 + 50 * size;
    const RowSplit split = RequireValue(
        SplitHeldOutRows(row_count, 0.3 + random.DrawUniform() / 2, 0.95, random.DrawBits()));
    std::vector<int> all_rows;
    std::ranges::merge(split.training, split.held_out, std::back_inserter(all_rows));
    return all_rows == MakeIndexRange(row_count) && std::ssize(split.held_out) >= row_count / 4 &&
           std::ssize(split.held_out) <= (row_count + 1) / 2;
  });
  CHECK(SplitHeldOutRows(100, 0.5, 0.95, 0).status().code() ==
        absl::StatusCode::kFailedPrecondition);
}

TEST_CASE("over 90% of runs are certified, and at most 5% certify an unsafe cutoff") {
  constexpr int kRuns = 200;
  Random random(1);
  int certified_count = 0;
  int unsafe_count = 0;
  for (int run = 0; run < kRuns; ++run) {
    const std::vector<LabeledPrediction> out_of_fold = DrawTrials(random, 2000);
    const absl::StatusOr<CertifiedCutoff> result =
        CertifyCutoff(out_of_fold, DrawTrials(random, 1000), 0.8);
    certified_count += result.ok() ? 1 : 0;
    unsafe_count += result.ok() && (1 + result->cutoff) / 2 < 0.8 ? 1 : 0;
  }
  CHECK(certified_count > kRuns * 9 / 10);
  CHECK(unsafe_count <= kRuns / 20);
}

}  // namespace
}  // namespace espalier
