// Tests the accuracy and the confidence of the blended teachers.

#include <algorithm>
#include <bit>

#include "base/parallel.h"
#include "doctest/doctest.h"
#include "tests/support/switches.h"
#include "trainer/learn/distillation/teacher_training.h"

namespace espalier {
namespace {

double ComputeTime(Switches switches) { return switches % 16 + std::popcount(switches); }

TEST_CASE("teachers predict held-out rows, with lower confidence far from the training rows") {
  Random random(0);
  const std::vector<Switches> rows = DrawSwitches(random, 10, 900);
  const Dataset dataset = MakeTestDataset(MakeSwitchTable(rows, 10, ComputeTime), "t < 12.5");
  const EncodedData data = EncodeOptions(dataset.options, dataset.values, dataset.row_count());
  const std::vector<std::vector<int>> choices;
  Problem problem = {dataset.options, choices, data, dataset.unmeasured,
                     MakeTargets(dataset.outcomes, dataset.objectives[0].clauses)};
  std::vector<int> sparse_rows = MakeIndexRange(rows.size());
  std::erase_if(sparse_rows, [&](int row) { return std::popcount(rows[row]) > 4; });
  problem.folds = MakeFolds(data.matrix, problem.targets.labels, sparse_rows, {}, 0);
  Predictions variances;
  const std::vector<Teacher> teachers = TrainTeachers(problem, data, &variances);
  const Predictions unadjusted = BlendTeachers(problem.folds, teachers);
  const Predictions adjusted = BlendTeachers(problem.folds, teachers, variances);

  const std::vector<int>& held_out = problem.folds.splits[0].held_out;
  CHECK(std::ranges::count_if(held_out, [&](int row) {
          return (unadjusted[0][row] > 0.5) != (ComputeTime(rows[row]) < 12.5);
        }) < std::ssize(held_out) / 10);
  int lowered_count = 0;
  for (size_t row = 0; row < rows.size(); ++row) {
    const float probability = unadjusted.back()[row];
    CHECK(adjusted.back()[row] <= probability);
    CHECK(adjusted.back()[row] >= std::min(probability, 0.5F));
    if (std::popcount(rows[row]) < 7 || probability < 0.6) continue;
    CHECK(adjusted.back()[row] < probability);
    ++lowered_count;
  }
  CHECK(lowered_count > 0);
}

}  // namespace

}  // namespace espalier
