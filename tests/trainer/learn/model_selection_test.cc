// Tests the selection among cross-validated candidates, and its accuracy estimate.

#include "trainer/learn/model_selection.h"
#include "base/parallel.h"
#include "doctest/doctest.h"
#include "tests/support/property.h"
#include "tests/support/switches.h"

namespace espalier {
namespace {

class SelectionFixture {
 public:
  SelectionFixture() {
    problem.folds =
        MakeFolds(data.matrix, problem.targets.labels, MakeIndexRange(dataset.row_count()), {}, 0);
    problem.is_singleton.resize(dataset.row_count());
    problem.base_rate = ComputeBaseRate(problem.targets, problem.folds.rows);
  }

  // Returns a candidate that is 99% confident on every row and correct with probability `accuracy`.
  Candidate MakeNoisyCandidate(double accuracy) {
    Candidate candidate = {{Strategy::kClassification}, {}};
    for (const int row : problem.folds.held_out)
      candidate.scores.push_back(ToScore(
          (problem.targets.labels[row] > 0) == (random.DrawUniform() < accuracy) ? 0.99 : 0.01));
    return candidate;
  }

  Random random{1};
  Dataset dataset = MakeTestDataset(
      MakeSwitchTable(DrawSwitches(random, 12, 200), 12, [](Switches row) { return row % 2; }),
      "t < 1");
  EncodedData data = EncodeOptions(dataset.options, dataset.values, dataset.row_count());
  std::vector<std::vector<int>> choices;
  Problem problem = {dataset.options, choices, data, dataset.unmeasured,
                     MakeTargets(dataset.outcomes, dataset.objectives[0].clauses)};
};

TEST_CASE_FIXTURE(SelectionFixture,
                  "the best candidate is selected, and its interval contains its true accuracy") {
  const Selection selection = SelectModel(
      problem, {MakeNoisyCandidate(0.6), MakeNoisyCandidate(0.95), MakeNoisyCandidate(0.7)},
      Strategy::kAuto);
  CHECK(selection.winner == 1);
  CHECK(selection.beats_baseline);
  CHECK(selection.confusion.ComputeBalancedAccuracy().low < 0.95);
  CHECK(selection.confusion.ComputeBalancedAccuracy().high > 0.95);
}

TEST_CASE_FIXTURE(SelectionFixture,
                  "the best of 300 random candidates is not better than baseline") {
  std::vector<Candidate> candidates(300);
  for (Candidate& candidate : candidates) candidate = MakeNoisyCandidate(0.5);
  const Selection selection = SelectModel(problem, candidates, Strategy::kAuto);
  CHECK_FALSE(selection.beats_baseline);
  CHECK(selection.confusion.ComputeBalancedAccuracy().value < 0.55);
}

}  // namespace

}  // namespace espalier
