#include "trainer/learn/distillation/distill.h"

#include <algorithm>
#include <memory>
#include <span>

#include "base/parallel.h"
#include "base/random.h"
#include "base/vectors.h"
#include "model/graph.h"
#include "trainer/learn/distillation/ensembles.h"
#include "trainer/learn/distillation/pool.h"
#include "trainer/learn/distillation/student.h"
#include "trainer/learn/distillation/teacher_training.h"
#include "trainer/learn/linear/tallies.h"

namespace espalier {
namespace {

// A tree of a few thousand nodes gains little from more options than this.
constexpr int kMaxStudentOptions = 64;
// Gives several configurations per leaf of the largest student; a larger pool only costs time.
constexpr int kPoolSize = 30'000;
// The weight of a measured row's label against the teachers' probability for that row.
constexpr double kLabelWeight = 0.9;
// The leaf penalty, in borderline verdicts, is kLeafPenalty plus kLeafPenaltyPerRow times the
// number of training configurations per measured row.
constexpr double kLeafPenalty = 0.1;
constexpr double kLeafPenaltyPerRow = 0.02;
// The blended probabilities are already calibrated, so the student's calibration has a strong
// prior.
constexpr double kCalibrationWeight = 30;
// The prior weight of the tallies without boosting. It is high because boosting sees only their
// training errors.
constexpr double kPlainTallyPrior = 3;

// The features of one fit's student.
struct StudentData {
  EncodedData data;
  std::vector<Tally> tallies = {};
};

// The state required to grow the student of any fit.
class Distillation {
 public:
  Distillation(const Problem& problem, const Hyperparameters& hyperparameters)
      : problem_(problem), hyperparameters_(hyperparameters) {}

  std::vector<StudentData> inputs;  // One per fit, or one shared by all fits.
  std::vector<int> pool_rows;       // Training rows in addition to the fitted rows.
  Predictions probabilities;
  double label_weight = 0;  // The weight of a fitted row's label against the teachers' probability.

  UncalibratedTree FitFinalStudent(SizeLimit limit) const {
    const int fit = problem_.folds.size();
    UncalibratedTree uncalibrated = MakeUncalibratedTree(GrowStudentForFit(fit, limit),
                                                         GetInput(fit).data, problem_.folds.rows);
    uncalibrated.tallies = GetInput(fit).tallies;
    return uncalibrated;
  }

  // Writes the scores of the fold's held-out rows to `scores`, and returns the student's leaf count
  // plus its term count.
  int ScoreFold(int fold, SizeLimit limit, Score* scores) const {
    const Tree tree = GrowStudentForFit(fold, limit);
    const Matrix& x = GetInput(fold).data.matrix;
    const std::vector<int>& held_out = problem_.folds.splits[fold].held_out;
    RouteRows(tree, x, held_out, [&](int leaf, std::span<const int> rows) {
      for (const int row : rows) {
        scores[std::ranges::lower_bound(held_out, row) - held_out.begin()] =
            ToScore(tree[leaf].value);
      }
    });
    return CountLeaves(tree) + CountTerms(fold);
  }

 private:
  const StudentData& GetInput(int fit) const { return inputs[inputs.size() == 1 ? 0 : fit]; }

  int CountTerms(int fit) const {
    size_t term_count = 0;
    for (const Tally& tally : GetInput(fit).tallies) term_count += tally.terms.size();
    return static_cast<int>(term_count);
  }

  Tree GrowStudentForFit(int fit, SizeLimit limit) const {
    const std::vector<int>& fitted = problem_.folds.training_rows(fit);
    SoftLabels labels = {
        .x = GetInput(fit).data.matrix,
        .rows = ComputeUnion(fitted, pool_rows),
        .probabilities = probabilities[fit],
        .cutoff = problem_.cutoff,
        .limits = {.max_depth = hyperparameters_.max_depth.value_or(40),
                   .min_split = hyperparameters_.min_split.value_or(ComputeMinSplit(fitted.size())),
                   .seed = problem_.seed}};
    for (const int row : fitted) {
      labels.probabilities[row] = static_cast<float>(
          std::lerp(labels.probabilities[row], problem_.targets.labels[row], label_weight));
    }
    // The penalty's unit is the expected cost of a verdict at the reject cutoff.
    const double unit = problem_.cutoff.ComputeExpectedCost(problem_.cutoff.reject_below);
    labels.leaf_penalty =
        unit * (kLeafPenalty + kLeafPenaltyPerRow * static_cast<double>(labels.rows.size()) /
                                   static_cast<double>(fitted.size()));
    return GrowStudent(labels, limit.ComputeMaxLeaves(CountTerms(fit)));
  }

  const Problem& problem_;
  Hyperparameters hyperparameters_;
};

Candidate CrossValidateStudent(const Problem& problem,
                               const std::shared_ptr<const Distillation>& distillation,
                               TrainingMethod method, SizeLimit limit) {
  const Folds& folds = problem.folds;
  Candidate candidate = {
      .method = std::move(method),
      .scores = std::vector<Score>(folds.held_out.size()),
      .prior_calibration = {},
      .prior_weight = kCalibrationWeight,
      .fit = [distillation](SizeLimit size) { return distillation->FitFinalStudent(size); }};
  const std::vector<int> sizes = MapInParallel(folds.size(), [&](int fold) {
    return distillation->ScoreFold(fold, limit, &candidate.scores[folds.splits[fold].offset]);
  });
  for (const int size : sizes) candidate.size += static_cast<double>(size) / folds.size();
  return candidate;
}

EncodedData SelectTopOptions(const EncodedData& data, const std::vector<double>& importances,
                             int option_count) {
  const std::vector<int> features = SelectTopFeatures(data.features, importances, option_count);
  return {GatherElements(data.features, features), data.matrix.SelectFeatures(features)};
}

// Trains and blends the teachers, and returns the probability that each row of `data` is
// acceptable.
Predictions PredictProbabilities(const Problem& problem, const EncodedData& data,
                                 bool uses_variances) {
  std::vector<Predictions> factors;
  for (const Problem& factor : GetFactors(problem)) {
    Predictions variances;
    const std::vector<Teacher> teachers =
        TrainTeachers(factor, data, uses_variances ? &variances : nullptr);
    factors.push_back(BlendTeachers(factor.folds, teachers, variances));
  }
  return CombineFactors(problem.folds, problem.targets.labels, std::move(factors));
}

// Caps `probabilities` at the reject cutoff for configurations whose estimates violate a limit. The
// estimators were fitted to all rows, so this must not be applied to the folds.
void CapPredictedViolations(const Problem& problem, const EncodedData& data,
                            std::vector<float>& probabilities) {
  const std::vector<uint8_t> violations = problem.find_violations(data);
  for (size_t row = 0; row < violations.size(); ++row) {
    if (violations[row] != 0)
      probabilities[row] =
          std::min(probabilities[row], static_cast<float>(problem.cutoff.reject_below));
  }
}

struct StudentRequest {
  const Problem& problem;
  const Hyperparameters& hyperparameters;
  const Importances& importances;
  int max_options = 0;  // The maximum number of options that the student may test.
  SizeLimit limit;
};

Candidate BuildOptionCandidate(const StudentRequest& request) {
  const Problem& problem = request.problem;
  const EncodedData selected_data =
      SelectTopOptions(problem.data, request.importances.back(), request.max_options);
  Pool pool =
      problem.unmeasured.empty()
          ? DrawPool(selected_data, problem.folds.rows, problem.choices, kPoolSize, problem.seed)
          : MakePoolFromConfigurations(selected_data, problem.folds.rows, problem.unmeasured,
                                       problem.seed);
  const auto distillation = std::make_shared<Distillation>(problem, request.hyperparameters);
  distillation->probabilities = PredictProbabilities(
      problem, pool.data, problem.cutoff.reject_below < problem.cutoff.accept_from);
  if (problem.find_violations && selected_data.features.size() == problem.data.features.size())
    CapPredictedViolations(problem, pool.data, distillation->probabilities.back());
  distillation->pool_rows = std::move(pool.drawn_rows);
  distillation->label_weight = kLabelWeight;
  distillation->inputs.push_back({std::move(pool.data)});
  Candidate candidate =
      CrossValidateStudent(problem, distillation, {Strategy::kDistilled}, request.limit);
  candidate.saw_held_out_rows = true;
  return candidate;
}

// Appends the tallies of `fit` to `input`, each with a feature for its sum.
void AddTallies(const TallyFit& fit, StudentData& input) {
  // The rows nearest the limit get the finest bins.
  std::vector<int> nearest_rows = MakeIndexRange(fit.margins.size());
  std::ranges::stable_sort(nearest_rows, {}, [&](int row) { return std::abs(fit.margins[row]); });
  nearest_rows.resize(std::min<size_t>(nearest_rows.size(), kMaxBins / 4));
  for (size_t i = 0; i < fit.tallies.size(); ++i) {
    AddTallyFeature(static_cast<int>(input.tallies.size()), fit.sums[i], nearest_rows, input.data);
    input.tallies.push_back(fit.tallies[i]);
  }
}

// Returns the negated minimum of each option's two ranks: by importance, and by its largest term in
// `tallies`. The forest detects only the few largest effects, and the tallies miss interactions.
std::vector<double> ComputeBestRanks(const std::vector<double>& importances,
                                     const std::vector<Tally>& tallies) {
  std::vector<double> weights(importances.size());
  for (const Tally& tally : tallies) {
    for (const Term& term : tally.terms) {
      double& weight = weights[term.test.operand];
      weight = std::max(weight, std::abs(term.weight * tally.unit));
    }
  }
  std::vector<double> ranks(importances.size(), -INFINITY);
  for (const std::vector<double>& scores : {importances, weights}) {
    const std::vector<int> order = SortIndicesByScore(scores);
    for (int rank = 0; rank < std::ssize(order); ++rank)
      ranks[order[rank]] = std::max<double>(ranks[order[rank]], -rank);
  }
  return ranks;
}

// Blends two teachers: the tallies alone, and the tallies with boosted trees fitted to their
// residuals.
Predictions PredictWithTallies(const Problem& factor, const std::vector<TallyFit>& fits,
                               const std::vector<StudentData>& inputs) {
  Teacher tally_teacher = {factor.targets.margins, MapElements(fits, &TallyFit::margins),
                           kPlainTallyPrior};
  Teacher boosted_teacher = {tally_teacher.targets, tally_teacher.predictions};
  RunParallelLoop(factor.folds.size() + 1, [&](int fit) {
    BoostPredictions(inputs[fit].data.matrix, factor.folds.training_rows(fit),
                     boosted_teacher.targets, factor.seed, boosted_teacher.predictions[fit]);
  });
  return BlendTeachers(factor.folds, {std::move(tally_teacher), std::move(boosted_teacher)});
}

std::optional<Candidate> BuildTallyCandidate(const StudentRequest& request) {
  const Problem& problem = request.problem;
  const std::span<const Problem> factors = GetFactors(problem);
  const int term_count = request.limit.ComputeMaxTerms() / static_cast<int>(factors.size());
  if (term_count < 2) return std::nullopt;
  std::vector<std::vector<TallyFit>> fits;
  for (const Problem& factor : factors) {
    if (fits.emplace_back(FitTallies(factor, term_count)).empty()) return std::nullopt;
  }
  const auto distillation = std::make_shared<Distillation>(problem, request.hyperparameters);
  for (int fit = 0; fit <= problem.folds.size(); ++fit) {
    std::vector<double> ranks(request.importances[fit].size(), -INFINITY);
    for (const std::vector<TallyFit>& factor_fits : fits) {
      std::ranges::transform(ranks,
                             ComputeBestRanks(request.importances[fit], factor_fits[fit].tallies),
                             ranks.begin(), std::ranges::max);
    }
    StudentData& input = distillation->inputs.emplace_back(
        StudentData{SelectTopOptions(problem.data, ranks, request.max_options)});
    for (const std::vector<TallyFit>& factor_fits : fits) AddTallies(factor_fits[fit], input);
  }
  std::vector<Predictions> factor_predictions(factors.size());
  for (size_t i = 0; i < factors.size(); ++i)
    factor_predictions[i] = PredictWithTallies(factors[i], fits[i], distillation->inputs);
  distillation->probabilities =
      CombineFactors(problem.folds, problem.targets.labels, std::move(factor_predictions));
  return CrossValidateStudent(problem, distillation, {Strategy::kDistilled, "with tallies"},
                              request.limit);
}

}  // namespace

std::vector<Candidate> BuildDistilledCandidates(const Problem& problem,
                                                const Hyperparameters& hyperparameters,
                                                const Importances& importances, SizeLimit limit) {
  const int option_count = hyperparameters.select_features
                               ? std::min(kMaxStudentOptions, CountOptions(problem.data) / 2 + 1)
                               : kMaxStudentOptions;
  const StudentRequest request = {problem, hyperparameters, importances, option_count, limit};
  std::vector<Candidate> candidates = {BuildOptionCandidate(request)};
  if (auto candidate = BuildTallyCandidate(request)) candidates.push_back(*std::move(candidate));
  if (option_count < CountOptions(problem.data)) {
    // Feature selection for the option candidate used the held-out rows, so its scores are
    // optimistic.
    candidates[0].method.selected_option_count = option_count;
    std::ranges::reverse(candidates);
  }
  return candidates;
}

std::vector<float> PredictUnmeasuredProbabilities(const Problem& problem) {
  const EncodedData selected_data = SelectTopOptions(
      problem.data, ComputeImportances(problem, problem.options.size()).back(), kMaxStudentOptions);
  const Pool pool = MakePoolFromConfigurations(selected_data, problem.folds.rows,
                                               problem.unmeasured, problem.seed);
  return GatherElements(PredictProbabilities(problem, pool.data, false).back(), pool.input_rows);
}

}  // namespace espalier
