// Simulates `specialize` and uniform sampling on an exhaustively measured space.
//
//   replay SPACE TABLE METRIC FIRST_SEED SEEDS
//
// Prints `quantile seed method row_count balanced_error` lines. The limits are quantiles of METRIC.

#include <cstdio>
#include <map>

#include "absl/strings/str_cat.h"
#include "base/parallel.h"
#include "base/status.h"
#include "trainer/inference/confusion.h"
#include "trainer/inference/table_check.h"
#include "trainer/input/tables/table_file.h"
#include "trainer/learn/train.h"
#include "trainer/measure/selection/rounds.h"
#include "trainer/space/formats/space_file.h"
#include "trainer/space/sampling/sampler.h"
#include "trainer/space/sampling/samplers.h"
#include "trainer/space/space_dataset.h"
#include "trainer/study/workload.h"

namespace espalier {
namespace {

constexpr std::array<size_t, 3> kBudgets = {50, 100, 200};

// A configurable system, with a table that has one measurement per valid configuration.
struct System {
  absl::StatusOr<Table> LookUpMeasurements(const SamplingPlan& plan) const {
    std::vector<std::string> fields = space.GetOptionNames();
    fields.emplace_back(kDrawColumn);
    fields.emplace_back("metric");
    TableWriter writer("the measurements", fields);
    for (size_t i = 0; i < plan.points.size(); ++i) {
      for (size_t option = 0; option < plan.points[i].size(); ++option)
        fields[option] = space.options()[option].values[plan.points[i][option]];
      fields.end()[-2] = kDrawNames[static_cast<int>(plan.draws[i])];
      fields.back() = FormatNumber(metric[row_by_point.at(plan.points[i])]);
      writer.AppendRow(fields);
    }
    return writer.table();
  }

  // Trains on the rows of `plan` and returns the balanced error over the whole space. Returns 0.5,
  // the error of random guessing, if those rows do not form a valid dataset.
  absl::StatusOr<double> ComputeBalancedError(const SamplingPlan& plan, const Objective& objective,
                                              uint64_t seed) const {
    ASSIGN_OR_RETURN(Table measured, LookUpMeasurements(plan));
    const absl::StatusOr<Dataset> dataset =
        MakeDatasetInSpace(std::move(measured), {objective}, {}, space, seed);
    if (!dataset.ok()) return 0.5;
    ASSIGN_OR_RETURN(
        const Model model,
        TrainDataset(*dataset, {.balanced = true, .seed = seed, .verdicts_only = true}));
    ASSIGN_OR_RETURN(const ModelEvaluator evaluator,
                     ModelEvaluator::Create(model, 0, {.extrapolate = true}));
    ASSIGN_OR_RETURN(const TableEvaluations table_result, CheckTable(evaluator, table));
    ConfusionMatrix confusion;
    for (int row = 0; row < table.row_count(); ++row) {
      confusion.AddVerdict(table_result.evaluations[row].decision.verdict,
                           objective.clauses[0].IsMetBy(metric[row]));
    }
    return 1 - confusion.ComputeBalancedAccuracy().value;
  }

  absl::StatusOr<std::string> ReplaySampling(const Circuit& circuit, double percentile,
                                             uint64_t seed) const {
    const Objective objective = {
        "p", {{"metric", Comparison::kAtMost, {ResolveLimit({0, percentile}, metric)}}}};
    ASSIGN_OR_RETURN(
        const SamplingPlan full_plan,
        RunSamplingRounds(space, circuit, {objective}, {kBudgets.back()}, seed,
                          [&](const SamplingPlan& plan) { return LookUpMeasurements(plan); }));
    std::string lines;
    for (const size_t row_count : kBudgets) {
      SamplingPlan plan = full_plan;
      plan.points.resize(row_count);
      ASSIGN_OR_RETURN(const double error, ComputeBalancedError(plan, objective, seed));
      absl::StrAppend(&lines, percentile / 100, " ", seed, " specialize ", row_count, " ", error,
                      "\n");
    }
    for (size_t row_count = kBudgets[0]; row_count <= 2 * kBudgets.back(); row_count *= 2) {
      ASSIGN_OR_RETURN(const double error,
                       ComputeBalancedError({SampleUniformPoints(circuit, row_count, seed),
                                             std::vector(row_count, Draw::kUniform)},
                                            objective, seed));
      absl::StrAppend(&lines, percentile / 100, " ", seed, " uniform ", row_count, " ", error,
                      "\n");
    }
    return lines;
  }

  Space space;
  Table table;
  std::vector<double> metric = {};
  std::map<Point, int> row_by_point = {};
};

absl::Status RunBenchmark(const std::vector<std::string>& arguments) {
  System system;
  ASSIGN_OR_RETURN(system.space, ReadSpace(arguments[0]));
  ASSIGN_OR_RETURN(system.table, ReadTable(arguments[1]));
  ASSIGN_OR_RETURN(const Outcomes outcomes, ReadOutcomes(system.table, {{"", {{arguments[2]}}}}));
  system.metric = outcomes.metrics.at(arguments[2]);
  for (const Point& point : ConvertRowsToPoints(system.table, system.space))
    system.row_by_point.emplace(point, system.row_by_point.size());
  ASSIGN_OR_RETURN(const Circuit circuit, CompileCircuitOrError(system.space));
  if (circuit.count() != system.table.row_count())
    return InvalidArgumentError("TABLE must have one row per valid configuration of SPACE");
  std::vector<absl::StatusOr<std::string>> results(kPercentiles.size() * std::stoi(arguments[4]));
  RunParallelLoop(static_cast<int>(results.size()), [&](int i) {
    results[i] = system.ReplaySampling(circuit, kPercentiles[i % kPercentiles.size()],
                                       std::stoi(arguments[3]) + i / kPercentiles.size());
  });
  for (const absl::StatusOr<std::string>& lines : results) {
    RETURN_IF_ERROR(lines.status());
    std::fputs(lines->c_str(), stdout);
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace espalier

// NOLINTNEXTLINE(bugprone-exception-escape): std::stoi may throw on an invalid argument.
int main(int argc, char** argv) {
  const absl::Status status =
      argc == 6 ? espalier::RunBenchmark({argv + 1, argv + argc})
                : espalier::InvalidArgumentError("expected 5 arguments; see replay.cc");
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 2;
}
