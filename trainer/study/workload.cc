#include "trainer/study/workload.h"

#include <atomic>

#include "absl/strings/str_cat.h"
#include "base/parallel.h"
#include "base/status.h"
#include "model/graph.h"
#include "trainer/inference/confusion.h"
#include "trainer/inference/model_evaluator.h"

namespace espalier {

Objective MakePercentileObjective(const Dataset& dataset, const Objective& objective,
                                  double percentile) {
  Clause clause = objective.clauses[0];
  clause.limit = {ResolveLimit({0, clause.prefers_low() ? percentile : 100 - percentile},
                               dataset.outcomes.metrics.at(clause.metric))};
  return {objective.name, {clause}};
}

Dataset MakeDatasetSubset(const Dataset& dataset, const std::vector<int>& rows,
                          const Objective& objective) {
  Dataset subset;
  subset.options = dataset.options;
  subset.objectives = {objective};
  subset.outcomes = dataset.outcomes;
  subset.outcomes.RetainRows(rows);
  for (const OptionValues& values : dataset.values)
    subset.values.push_back(values.SelectRows(rows));
  return subset;
}

absl::StatusOr<double> ComputeBalancedAccuracy(const Model& model, const Dataset& dataset,
                                               const Objective& objective,
                                               const std::vector<int>& rows) {
  ASSIGN_OR_RETURN(const ModelEvaluator evaluator,
                   ModelEvaluator::Create(model, 0, {.extrapolate = true}));
  const std::vector<int> tested = ListTestedOptions(model);
  const std::vector<uint8_t> acceptable = dataset.outcomes.ComputeAcceptableMask(objective.clauses);
  std::vector<Value> values(model.options.size());
  ConfusionMatrix confusion;
  for (const int row : rows) {
    for (const int option : tested) values[option] = {dataset.values[option][row]};
    confusion.AddVerdict(evaluator.EvaluateConfiguration(values).decision.verdict,
                         acceptable[row] != 0);
  }
  return confusion.ComputeBalancedAccuracy().value;
}

absl::Status RunTasks(int count, const StudyProgress& progress,
                      const std::function<absl::Status(int)>& task) {
  std::vector<absl::Status> statuses(count);
  std::atomic<int> completed_count = 0;
  RunParallelLoop(count, [&](int i) {
    RunSerialTask([&] { statuses[i] = task(i); });
    progress(absl::StrCat(++completed_count, " of ", count));
  });
  for (const absl::Status& status : statuses) RETURN_IF_ERROR(status);
  return absl::OkStatus();
}

}  // namespace espalier
