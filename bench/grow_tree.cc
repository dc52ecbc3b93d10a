// Measures the time to load a table and to grow one decision tree on it with each basic strategy.
//
//   grow_tree TABLE METRIC LIMIT THREADS MAX_DEPTH MIN_SPLIT RUNS
//
// Prints one line per step: its name, its tree's leaf count, and the duration of each run in
// seconds.

#include <chrono>
#include <cstdio>
#include <string>

#include "base/parallel.h"
#include "base/random.h"
#include "base/status.h"
#include "hwy/targets.h"
#include "trainer/input/dataset.h"
#include "trainer/input/tables/table_file.h"
#include "trainer/learn/problem.h"
#include "trainer/learn/tree/grower.h"

namespace espalier {
namespace {

// Calls `function`, which returns a leaf count, `run_count` times, and prints the line for `name`.
template <typename Function>
void TimeStep(const std::string& name, int run_count, Function function) {
  std::string seconds;
  int leaf_count = 0;
  for (int run = 0; run < run_count; ++run) {
    const auto start = std::chrono::steady_clock::now();
    leaf_count = function();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    seconds += " " + std::to_string(elapsed.count());
  }
  std::printf("%s %d%s\n", name.c_str(), leaf_count, seconds.c_str());
}

absl::Status RunBenchmark(const std::vector<std::string>& arguments) {
  SetThreadCount(std::stoi(arguments[3]));
  const std::vector<Clause> clauses = {
      {arguments[1], Comparison::kAtMost, {std::stod(arguments[2])}}};
  const auto load_dataset = [&]() -> absl::StatusOr<Dataset> {
    ASSIGN_OR_RETURN(Table table, ReadTable(arguments[0]));
    return MakeDataset(std::move(table), {{"bench", clauses}}, {{}, {"*"}});
  };
  const int run_count = std::stoi(arguments[6]);
  TimeStep("load", run_count, [&] { return load_dataset().IgnoreError(), 0; });
  ASSIGN_OR_RETURN(const Dataset dataset, load_dataset());
  const auto encode_dataset = [&] {
    return EncodeOptions(dataset.options, dataset.values, dataset.row_count());
  };
  TimeStep("encode", run_count, [&] { return encode_dataset(), 0; });
  const EncodedData data = encode_dataset();

  const Targets targets = MakeTargets(dataset.outcomes, clauses);
  double mean = 0;
  for (const double value : targets.metric) mean += value / dataset.row_count();
  std::vector<double> penalized_metric = targets.metric;
  for (int row = 0; row < dataset.row_count(); ++row)
    penalized_metric[row] += (1 - targets.labels[row]) * mean / 4;
  const std::vector<int> rows = MakeIndexRange(dataset.row_count());
  const auto time_tree_growth = [&](const std::string& name,
                                    const std::vector<double>& target_values) {
    TimeStep(name, run_count, [&] {
      return CountLeaves(
          GrowTree(data.matrix, rows, target_values,
                   {.max_depth = std::stoi(arguments[4]), .min_split = std::stoi(arguments[5])}));
    });
  };
  time_tree_growth("classification", targets.labels);
  time_tree_growth("regression", targets.metric);
  time_tree_growth("specialized", penalized_metric);
  for (const int64_t instruction_set : hwy::SupportedAndGeneratedTargets()) {
    if (instruction_set > HWY_SSE4) continue;
    hwy::SetSupportedTargetsForTest(instruction_set);
    time_tree_growth(hwy::TargetName(instruction_set), targets.metric);
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace espalier

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 8 ? espalier::RunBenchmark({argv + 1, argv + argc})
                : espalier::InvalidArgumentError("expected 7 arguments; see grow_tree.cc");
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 2;
}
