#include "trainer/study/sampling.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <ranges>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/status.h"
#include "model/metadata.h"
#include "trainer/learn/limit.h"
#include "trainer/learn/train.h"
#include "trainer/space/sampling/sampler.h"
#include "trainer/space/sampling/samplers.h"
#include "trainer/study/influence.h"
#include "trainer/study/ranking.h"
#include "trainer/study/statistics.h"
#include "trainer/study/table_space.h"

namespace espalier {
namespace {

constexpr std::array kSamplers = {SamplingStrategy::kTWise,
                                  SamplingStrategy::kSolver,
                                  SamplingStrategy::kRandomizedSolver,
                                  SamplingStrategy::kDistance,
                                  SamplingStrategy::kDiversifiedDistance,
                                  SamplingStrategy::kRandom};
constexpr int kMaxStrength = 3;

const char* GetSamplerName(size_t sampler) { return GetEnumName(kSamplers[sampler]); }

// Only the largest samples are stored. Samplers are incremental, so the smaller ones are prefixes.
struct SamplerOutputs {
  std::array<size_t, kMaxStrength> sizes = {};
  std::vector<std::vector<Point>> points = {};  // Indexed by sampler * seed count + seed index.
};

absl::StatusOr<SamplerOutputs> DrawSamples(const Space& space, const SamplingStudy& study,
                                           const StudyProgress& progress) {
  SamplerOutputs samples;
  std::vector<Point> t_wise;
  for (int t = 1; t <= kMaxStrength; ++t) {
    ASSIGN_OR_RETURN(t_wise, SampleTWisePoints(space, t, SIZE_MAX));
    samples.sizes[t - 1] = t_wise.size();
  }
  ASSIGN_OR_RETURN(const Circuit circuit, CompileCircuitOrError(space));
  samples.points.resize(kSamplers.size() * study.seed_count);
  RETURN_IF_ERROR(
      RunTasks(static_cast<int>(samples.points.size()), progress, [&](int i) -> absl::Status {
        const SamplingStrategy sampler = kSamplers[i / study.seed_count];
        const uint64_t seed = DeriveSeed(study.seed, i % study.seed_count);
        if (sampler == SamplingStrategy::kTWise) {
          samples.points[i] = t_wise;
        } else {
          ASSIGN_OR_RETURN(samples.points[i],
                           sampler == SamplingStrategy::kRandom
                               ? SampleUniformPoints(circuit, t_wise.size(), seed)
                               : SampleSpace(space, sampler, {t_wise.size()}, seed));
        }
        return absl::OkStatus();
      }));
  return samples;
}

// Scores samples for one metric of one table.
class SampleScorer {
 public:
  SampleScorer(const Dataset& dataset, const TableSpace& table, const Objective& objective)
      : dataset_(dataset),
        targets_(dataset.outcomes.metrics.at(objective.clauses[0].metric)),
        all_rows_(std::from_range, std::views::values(table.rows)) {
    for (const double percentile : kPercentiles)
      objectives_.push_back(MakePercentileObjective(dataset, objective, percentile));
    std::ranges::replace_if(targets_, [](double value) { return std::isnan(value); }, 1);
    columns_ = MakeRegressors(dataset, MakeIndexRange(dataset.row_count()), targets_).columns;
  }

  bool is_positive() const { return std::ranges::min(targets_) > 0; }

  double ComputeRelativeError(const std::vector<int>& rows) const {
    return SumRelativeErrors(FitStepwiseRegression(columns_, targets_, rows), columns_, targets_,
                             all_rows_) /
           static_cast<double>(all_rows_.size());
  }

  // Returns the mean balanced accuracy over the limits, of one regression tree trained on `rows`.
  absl::StatusOr<double> ComputeAccuracy(const std::vector<int>& rows) const {
    ASSIGN_OR_RETURN(
        Model model,
        TrainDataset(
            MakeDatasetSubset(dataset_, rows, objectives_[0]),
            {.fixed = {Strategy::kRegression}, .folds = 0, .cutoff = 0.5, .verdicts_only = true}));
    double sum = 0;
    for (const Objective& objective : objectives_) {
      RETURN_IF_ERROR(ChangeLimits({{"", {}, objective.clauses[0].limit}}, model));
      ASSIGN_OR_RETURN(const double accuracy,
                       ComputeBalancedAccuracy(model, dataset_, objective, all_rows_));
      sum += accuracy;
    }
    return sum / static_cast<double>(objectives_.size());
  }

 private:
  const Dataset& dataset_;
  std::vector<double> targets_;
  std::vector<int> all_rows_;
  std::vector<Objective> objectives_;  // One for each of kPercentiles.
  Columns columns_;
};

absl::Status ScoreSamples(const Workload& workload, const Objective& objective,
                          const TableSpace& table, const SamplerOutputs& samples,
                          const StudyProgress& progress, proto::StudyResult& result) {
  const SampleScorer scorer(workload.dataset, table, objective);
  const std::string& metric = objective.clauses[0].metric;
  if (!scorer.is_positive())
    return InvalidArgumentError("%s: relative errors need a positive metric, and %s is not",
                                workload.name, QuoteString(metric));
  const size_t seed_count = samples.points.size() / kSamplers.size();
  // Indexed by sampler * kMaxStrength + t - 1, and then by seed.
  std::vector<NumberSeries> errors(kSamplers.size() * kMaxStrength, NumberSeries(seed_count));
  std::vector<NumberSeries> accuracies = errors;
  RETURN_IF_ERROR(
      RunTasks(static_cast<int>(samples.points.size()), progress, [&](int i) -> absl::Status {
        std::vector<int> rows;
        for (int t = 0; t < kMaxStrength; ++t) {
          while (rows.size() < samples.sizes[t])
            rows.push_back(table.rows.at(samples.points[i][rows.size()]));
          std::ranges::sort(rows);
          errors[i / seed_count * kMaxStrength + t][i % seed_count] =
              scorer.ComputeRelativeError(rows);
          ASSIGN_OR_RETURN(accuracies[i / seed_count * kMaxStrength + t][i % seed_count],
                           scorer.ComputeAccuracy(rows));
        }
        return absl::OkStatus();
      }));
  for (size_t i = 0; i < errors.size(); ++i) {
    proto::SamplingCell& cell = *result.add_samplers();
    cell.set_workload(workload.name);
    cell.set_metric(metric);
    cell.set_sampler(GetSamplerName(i / kMaxStrength));
    cell.set_t(static_cast<int>(i % kMaxStrength) + 1);
    cell.set_rows(static_cast<int>(samples.sizes[i % kMaxStrength]));
    cell.set_mre(ComputeMean(errors[i]));
    cell.set_deviation(std::sqrt(ComputeVariance(errors[i])));
    cell.set_balanced_accuracy(ComputeMean(accuracies[i]));
    cell.mutable_errors()->Add(errors[i].begin(), errors[i].end());
    cell.mutable_accuracies()->Add(accuracies[i].begin(), accuracies[i].end());
  }
  return absl::OkStatus();
}

// `groups[0]` is t-wise sampling, which is deterministic, so the variance tests exclude it.
void TestSamplers(const std::vector<NumberSeries>& groups, proto::SamplingTests& tests) {
  if (const double p = RunKruskalWallisTest(groups); !std::isnan(p)) tests.set_kruskal_wallis_p(p);
  if (const double p = RunLeveneTest({groups.begin() + 1, groups.end()}); !std::isnan(p))
    tests.set_levene_p(p);
  for (size_t a = 0; a < groups.size(); ++a) {
    for (size_t b = 0; b < groups.size(); ++b) {
      if (a == b) continue;
      proto::Comparison& pair = *tests.add_comparisons();
      pair.set_first(GetSamplerName(a));
      pair.set_second(GetSamplerName(b));
      const MannWhitneyResult ranks = RunMannWhitneyTest(groups[a], groups[b]);
      pair.set_mann_whitney_p(ranks.p);
      pair.set_a12(ranks.a12);
      if (const double p = RunFTest(groups[a], groups[b]); a > 0 && b > 0 && !std::isnan(p))
        pair.set_f_test_p(p);
    }
  }
}

void AddSignificanceTests(proto::StudyResult& result) {
  std::map<std::tuple<std::string, std::string, int>, std::vector<NumberSeries>> samples;
  for (const auto [i, cell] : std::views::enumerate(result.samplers())) {
    // The empty name pools all workloads.
    for (const std::string& workload : {std::string(), cell.workload()}) {
      std::vector<NumberSeries>& groups = samples[{workload, cell.metric(), cell.t()}];
      groups.resize(kSamplers.size());
      groups[i / kMaxStrength % kSamplers.size()].append_range(cell.errors());
    }
  }
  for (const auto& [key, groups] : samples) {
    proto::SamplingTests& tests = *result.add_tests();
    if (!std::get<0>(key).empty()) tests.set_workload(std::get<0>(key));
    tests.set_metric(std::get<1>(key));
    tests.set_t(std::get<2>(key));
    TestSamplers(groups, tests);
  }
}

}  // namespace

absl::StatusOr<proto::StudyResult> RunSamplingStudy(const std::vector<Workload>& workloads,
                                                    const SamplingStudy& study,
                                                    const StudyProgress& progress) {
  proto::StudyResult result;
  TableSpace previous;
  SamplerOutputs samples;
  for (const Workload& workload : workloads) {
    const auto make_step_progress = [&](const std::string& step) {
      return [&, step](const std::string& count) {
        progress(absl::StrCat(EscapeControlCharacters(workload.name), ", ", step, ": ", count));
      };
    };
    ASSIGN_OR_RETURN(TableSpace table, BuildTableSpace(workload.dataset));
    // Consecutive workloads with the same configurations share their samples.
    if (!std::ranges::equal(std::views::keys(table.rows), std::views::keys(previous.rows))) {
      ASSIGN_OR_RETURN(samples, DrawSamples(table.space, study, make_step_progress("sampling")));
    }
    for (const Objective& objective : workload.dataset.objectives)
      RETURN_IF_ERROR(ScoreSamples(workload, objective, table, samples,
                                   make_step_progress(EscapeControlCharacters(objective.name)),
                                   result));
    previous = std::move(table);
  }
  AddSignificanceTests(result);
  AddSamplerWinners(result);
  return result;
}

}  // namespace espalier
