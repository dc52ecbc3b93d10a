// Tests the assignment of rows to cross-validation folds, and the detection of singleton rows.

#include <algorithm>
#include <set>

#include "base/parallel.h"
#include "doctest/doctest.h"
#include "tests/support/property.h"
#include "tests/support/switches.h"
#include "trainer/learn/problem.h"
#include "trainer/learn/singleton_rows.h"

namespace espalier {
namespace {

double ComputeRemainder(Switches switches) { return switches % 7; }

// Returns the held-out configurations of each fold.
std::vector<std::set<Switches>> PartitionIntoFolds(const std::vector<Switches>& rows,
                                                   uint64_t seed) {
  const Dataset dataset = MakeTestDataset(MakeSwitchTable(rows, 10, ComputeRemainder), "t < 2");
  const EncodedData data = EncodeOptions(dataset.options, dataset.values, dataset.row_count());
  const Targets targets = MakeTargets(dataset.outcomes, dataset.objectives[0].clauses);
  std::vector<std::set<Switches>> held_out_sets;
  for (const Fold& fold :
       MakeFolds(data.matrix, targets.labels, MakeIndexRange(rows.size()), {}, seed).splits) {
    std::vector<int> all_rows;
    std::ranges::merge(fold.training, fold.held_out, std::back_inserter(all_rows));
    CHECK(all_rows == MakeIndexRange(rows.size()));
    held_out_sets.emplace_back();
    for (const int row : fold.held_out) held_out_sets.back().insert(rows[row]);
  }
  return held_out_sets;
}

TEST_CASE("folds partition the rows, are stratified by label, and are independent of row order") {
  CheckProperty(30, [](Random& random, int size) {
    std::vector<Switches> rows = DrawSwitches(random, 10, 60 + size);
    const uint64_t seed = random.DrawBits();
    const std::vector<std::set<Switches>> held_out_sets = PartitionIntoFolds(rows, seed);
    std::multiset<Switches> held_out;
    std::vector<int64_t> acceptable;
    for (const std::set<Switches>& held_out_set : held_out_sets) {
      held_out.insert(held_out_set.begin(), held_out_set.end());
      acceptable.push_back(std::ranges::count_if(
          held_out_set, [](Switches row) { return ComputeRemainder(row) < 2; }));
    }
    const bool is_partition = std::ranges::equal(held_out, rows);
    std::ranges::reverse(rows);
    return is_partition && std::ranges::max(acceptable) - std::ranges::min(acceptable) <= 1 &&
           PartitionIntoFolds(rows, seed) == held_out_sets;
  });
}

TEST_CASE("a row is a singleton if it has a unique category or a unique extreme number") {
  TableWriter writer("t.csv", {"lto", "cc", "threads", "t"});
  for (const auto& row : std::vector<std::vector<std::string>>{{"0", "gcc", "1", "1"},
                                                               {"0", "icc", "1", "1"},
                                                               {"0", "gcc", "3", "2"},
                                                               {"0", "clang", "4", "2"},
                                                               {"1", "clang", "4", "2"},
                                                               {"0", "gcc", "9", "2"}})
    writer.AppendRow(row);
  CHECK(FindSingletonRows(MakeTestDataset(writer.table(), "t < 2")) ==
        std::vector<uint8_t>{0, 1, 0, 0, 1, 1});
}

}  // namespace

}  // namespace espalier
