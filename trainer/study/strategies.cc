#include "trainer/study/strategies.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ranges>
#include <span>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "base/status.h"
#include "espalier/enum_names.h"
#include "trainer/inference/confusion.h"
#include "trainer/learn/certificate.h"
#include "trainer/learn/train.h"
#include "trainer/learn/tree/strategies.h"
#include "trainer/study/ranking.h"
#include "trainer/study/statistics.h"

namespace espalier {
namespace {

struct ExperimentCell {
  const Workload* workload;
  Objective objective;
  double percentile;
  double training_fraction;
  Hyperparameters hyperparameters;
};

struct SplitResult {
  // One for each hyperparameter setting. Empty if the test rows have one class.
  NumberSeries accuracies;
  double seconds = 0;
};

std::vector<Hyperparameters> ListStrategyVariants(const StrategyStudy& study) {
  std::vector<Hyperparameters> variants;
  for (const Strategy strategy :
       {Strategy::kClassification, Strategy::kRegression, Strategy::kSpecialized}) {
    for (const bool select_features : {false, true})
      variants.push_back({.strategy = strategy,
                          .select_features = select_features,
                          .fine_grid = study.tunes_on_test_rows});
  }
  if (!study.tunes_on_test_rows) variants.push_back({Strategy::kAuto});
  return variants;
}

// Returns the balanced accuracy of every grid setting, with the test rows as the validation fold.
NumberSeries ScoreGrid(const ExperimentCell& cell, const RowSplit& split, uint64_t seed) {
  const Dataset& dataset = cell.workload->dataset;
  const EncodedData data = EncodeOptions(dataset.options, dataset.values, dataset.row_count());
  const std::vector<std::vector<int>> no_choices;
  Problem problem = {dataset.options, no_choices, data, dataset.unmeasured,
                     MakeTargets(dataset.outcomes, cell.objective.clauses)};
  problem.folds = {split.training, {{split.training, split.held_out}}, split.held_out};
  problem.seed = seed;
  const Importances importances = cell.hyperparameters.select_features
                                      ? ComputeImportances(problem, dataset.options.size())
                                      : Importances();
  NumberSeries accuracies;
  for (const Candidate& candidate :
       BuildTreeCandidates(problem, cell.hyperparameters, importances, kMaxIndexCount)) {
    ConfusionMatrix confusion;
    for (const auto [score, row] : std::views::zip(candidate.scores, split.held_out)) {
      confusion.AddVerdict(ScoreToLogit(score) > 0 ? Verdict::kAccept : Verdict::kReject,
                           problem.targets.labels[row] > 0);
    }
    accuracies.push_back(confusion.ComputeBalancedAccuracy().value);
  }
  return accuracies;
}

absl::StatusOr<SplitResult> RunSplit(const ExperimentCell& cell, const StrategyStudy& study,
                                     uint64_t seed) {
  const Dataset& dataset = cell.workload->dataset;
  RowSplit split = {
      Random(seed).DrawSubset(MakeIndexRange(dataset.row_count()),
                              static_cast<size_t>(cell.training_fraction * dataset.row_count())),
      {}};
  std::ranges::set_difference(MakeIndexRange(dataset.row_count()), split.training,
                              std::back_inserter(split.held_out));
  const std::vector<uint8_t> acceptable =
      dataset.outcomes.ComputeAcceptableMask(cell.objective.clauses);
  const auto has_both_classes = [&](const std::vector<int>& rows) {
    return std::ranges::any_of(rows,
                               [&](int row) { return acceptable[row] != acceptable[rows[0]]; });
  };
  if (!has_both_classes(split.held_out)) return SplitResult();
  if (!has_both_classes(split.training)) return SplitResult{{0.5}};
  const auto start = std::chrono::steady_clock::now();
  const auto get_elapsed_seconds = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  if (study.tunes_on_test_rows)
    return SplitResult{ScoreGrid(cell, split, seed), get_elapsed_seconds()};
  ASSIGN_OR_RETURN(
      const Model model,
      TrainDataset(
          MakeDatasetSubset(dataset, split.training, cell.objective),
          {.fixed = cell.hyperparameters, .balanced = true, .seed = seed, .verdicts_only = true}));
  SplitResult split_result = {{0}, get_elapsed_seconds()};
  ASSIGN_OR_RETURN(split_result.accuracies[0],
                   ComputeBalancedAccuracy(model, dataset, cell.objective, split.held_out));
  return split_result;
}

void SummarizeCell(const ExperimentCell& cell, std::span<const SplitResult> split_results,
                   const StrategyStudy& study, proto::StudyResult& result) {
  size_t setting_count = 0;
  for (const SplitResult& split_result : split_results)
    setting_count = std::max(setting_count, split_result.accuracies.size());
  if (setting_count == 0) return;
  std::vector<NumberSeries> by_setting(setting_count);
  NumberSeries durations;
  for (const SplitResult& split_result : split_results) {
    if (split_result.accuracies.empty()) continue;
    durations.push_back(split_result.seconds);
    for (size_t i = 0; i < setting_count; ++i)
      by_setting[i].push_back(split_result.accuracies[i % split_result.accuracies.size()]);
  }
  // The paper's script draws new splits for each setting, which adds selection bias to the best
  // score. Bootstrapping each setting's accuracies has the same effect and trains far fewer trees.
  Random random(study.seed);
  for (size_t i = 0; i < setting_count && study.tunes_on_test_rows; ++i) {
    const NumberSeries original = by_setting[i];
    for (double& accuracy : by_setting[i]) accuracy = original[random.DrawIndex(original.size())];
  }
  const NumberSeries& best = *std::ranges::max_element(by_setting, {}, ComputeMean);
  proto::StrategyCell& summary = *result.add_strategies();
  summary.set_workload(cell.workload->name);
  summary.set_metric(cell.objective.clauses[0].metric);
  summary.set_strategy(absl::StrCat(GetEnumName(cell.hyperparameters.strategy),
                                    cell.hyperparameters.select_features ? "+selection" : ""));
  summary.set_quantile(cell.percentile / 100);
  summary.set_training_share(cell.training_fraction);
  summary.set_splits(static_cast<int>(best.size()));
  summary.set_balanced_accuracy(ComputeMean(best));
  summary.set_deviation(std::sqrt(ComputeVariance(best)));
  summary.set_seconds(ComputeMean(durations));
  summary.mutable_accuracies()->Add(best.begin(), best.end());
  summary.set_tuned_on(study.tunes_on_test_rows ? "test rows" : "training rows");
}

void AddCells(const Workload& workload, const Objective& objective, const StrategyStudy& study,
              std::vector<ExperimentCell>& cells) {
  for (const double training_fraction : study.training_fractions) {
    for (const double percentile : kPercentiles) {
      const Objective percentile_objective =
          MakePercentileObjective(workload.dataset, objective, percentile);
      for (const Hyperparameters& hyperparameters : ListStrategyVariants(study))
        cells.push_back(
            {&workload, percentile_objective, percentile, training_fraction, hyperparameters});
    }
  }
}

}  // namespace

absl::StatusOr<proto::StudyResult> RunStrategyStudy(const std::vector<Workload>& workloads,
                                                    const StrategyStudy& study,
                                                    const StudyProgress& progress) {
  std::vector<ExperimentCell> cells;
  for (const Workload& workload : workloads) {
    for (const Objective& objective : workload.dataset.objectives)
      AddCells(workload, objective, study, cells);
  }
  std::vector<SplitResult> split_results(cells.size() * study.split_count);
  RETURN_IF_ERROR(
      RunTasks(static_cast<int>(split_results.size()), progress, [&](int i) -> absl::Status {
        ASSIGN_OR_RETURN(split_results[i], RunSplit(cells[i / study.split_count], study,
                                                    DeriveSeed(study.seed, i % study.split_count)));
        return absl::OkStatus();
      }));
  proto::StudyResult result;
  for (size_t i = 0; i < cells.size(); ++i)
    SummarizeCell(cells[i],
                  std::span(split_results).subspan(i * study.split_count, study.split_count), study,
                  result);
  if (result.strategies().empty())
    return InvalidArgumentError(
        "no split has test rows on both sides of a limit; the table needs more rows");
  AddStrategyWinners(study.split_count, result);
  return result;
}

}  // namespace espalier
