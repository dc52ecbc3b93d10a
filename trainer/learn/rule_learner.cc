#include "trainer/learn/rule_learner.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/parallel.h"
#include "base/parameter.h"
#include "base/random.h"
#include "base/status.h"
#include "base/vectors.h"
#include "model/graph.h"
#include "model/metadata.h"
#include "trainer/inference/estimates/budget.h"
#include "trainer/inference/model_evaluator.h"
#include "trainer/learn/certificate.h"
#include "trainer/learn/distillation/distill.h"
#include "trainer/learn/enumerated.h"
#include "trainer/learn/guards/guards.h"
#include "trainer/learn/record_builder.h"
#include "trainer/learn/singleton_rows.h"
#include "trainer/learn/stripped_size.h"
#include "trainer/learn/tree/strategies.h"

namespace espalier {
namespace {

// Fewer than 4,096 nodes and tally terms. Applies unless the user fixed the tree's shape.
constexpr SizeLimit kDefaultLimit = {4095, 2};
constexpr SizeLimit kFormatLimit = {kMaxIndexCount, 2};

absl::Status MakeNothingLearnedError(const Objective& objective, const Problem& problem) {
  if (!std::ranges::contains(problem.targets.labels, 1))
    return FailedPreconditionError(
        "none of the %d rows meets '%s', and they are too few or too noisy to fit an estimator, so "
        "there is nothing to learn. Choose a limit inside the measured range, or measure more "
        "configurations",
        problem.targets.labels.size(), FormatClauses(objective.clauses));
  const bool is_mostly_acceptable = problem.base_rate > 0.5;
  return FailedPreconditionError(
      "learned nothing about '%s': on held-out rows, no model was significantly better than always "
      "answering %s, which is correct for %s of the %d rows. No model was written. Measure more "
      "configurations, check that the relevant options are in the table, or pass %s to write a "
      "model anyway",
      FormatClauses(objective.clauses), is_mostly_acceptable ? "accept" : "reject",
      FormatPercent(is_mostly_acceptable ? problem.base_rate : 1 - problem.base_rate),
      problem.folds.rows.size(), FormatParameter("cutoff"));
}

// Appends `profile` to `model`, with those of `tallies` that its graph tests, renumbered.
void AppendProfile(Profile profile, const std::vector<Tally>& tallies, Model& model) {
  const std::vector<int> used_tallies = ListTestedTallies(profile.graph);
  for (Node& node : profile.graph) {
    if (node.is_leaf() || node.test.kind != TestKind::kTallyAbove) continue;
    node.test.operand = static_cast<int>(
        model.tallies.size() +
        (std::ranges::find(used_tallies, node.test.operand) - used_tallies.begin()));
  }
  for (const int tally : used_tallies) model.tallies.push_back(tallies[tally]);
  model.profiles.push_back(std::move(profile));
}

// Distillation and certification require folds, even with `--folds 0`.
bool NeedsFolds(const TrainOptions& options) {
  return options.folds != 0 || options.fixed.strategy == Strategy::kDistilled || options.safety;
}

// Returns whether option importances are computed, which requires the margins of the rows.
bool ShouldRankOptions(const TrainOptions& options) {
  return NeedsFolds(options) || options.fixed.select_features;
}

// The best candidate under one size limit, fitted to all rows.
struct FittedCandidate {
  Candidate winner;
  Selection selection;
  UncalibratedTree uncalibrated;
};

class RuleLearner {
 public:
  RuleLearner(const TrainingData& data, const Objective& objective, const TrainOptions& options,
              const Model& model)
      : data_(data),
        dataset_(data.dataset),
        objective_(objective),
        options_(options),
        model_(model),
        problem_{model.options, model.choices, data.encoded, dataset_.unmeasured,
                 MakeTargets(dataset_.outcomes, objective.clauses, ShouldRankOptions(options))} {}

  absl::StatusOr<ProfileRules> LearnRules() && {
    RETURN_IF_ERROR(SetUpProblem());
    if (ShouldRankOptions(options_)) {
      ReportProgress("ranking the options");
      importances_ = ComputeImportances(problem_, dataset_.options.size());
    }
    ASSIGN_OR_RETURN(FittedCandidate fitted, HasNoAcceptableRow() && !options_.cutoff
                                                 ? MakeRejectAllCandidate()
                                                 : FitWithinByteLimit());
    const bool needs_no_learning = (IsLookupTable() && !HasNoAcceptableRow()) ||
                                   !std::ranges::contains(problem_.targets.labels, 0);
    const bool beats_baseline = NeedsFolds(options_) ? fitted.selection.beats_baseline
                                                     : fitted.uncalibrated.tree.size() > 1;
    const bool is_forced = options_.cutoff || options_.balanced;
    if (!beats_baseline && !needs_no_learning && !is_forced && !CanBeEstimated())
      return MakeNothingLearnedError(objective_, problem_);

    proto::TrainingRecord record = MakeSelectionRecord(problem_, fitted.winner, fitted.selection);
    record.mutable_cutoff()->set_balanced(options_.balanced);

    if (!importances_.empty()) RecordImportances(dataset_.options, importances_.back(), record);
    Cutoff cutoff = problem_.cutoff;
    if (options_.safety) {
      ASSIGN_OR_RETURN(cutoff, ComputeCertifiedCutoff(fitted, record));
    }
    ASSIGN_OR_RETURN(Model model, BuildModel(fitted, cutoff));
    Profile& profile = model.profiles.back();
    if (!std::ranges::contains(profile.graph, Verdict::kAccept, &Node::verdict) &&
        record.has_estimate())
      RecordNoAccepts(fitted.selection.confusion, record);
    profile.record = std::move(record);
    // A regression tree supports other limits through the measurements in its leaves.
    if (options_.fixed.strategy == Strategy::kRegression &&
        !fitted.uncalibrated.measurements.empty()) {
      profile.limit_tree = std::move(fitted.uncalibrated.tree);
      profile.measurements = std::move(fitted.uncalibrated.measurements);
      profile.active_rows = std::move(fitted.uncalibrated.active_rows);
    }
    return ProfileRules{std::move(profile), std::move(model.tallies), problem_.folds.rows};
  }

 private:
  // Returns whether the tree is a lookup table, which has the measured verdict of each
  // configuration.
  bool IsLookupTable() const {
    return ClassifyCoverage(dataset_) != Coverage::kSample && !options_.safety &&
           !options_.max_leaves && !options_.max_bytes && !options_.fixed.max_depth &&
           !options_.fixed.min_split;
  }

  void ReportProgress(const char* step) const {
    options_.progress(absl::StrCat(EscapeControlCharacters(objective_.name), ": ", step));
  }

  // Splits off the certification set. Rows that influenced active selection are not independent of
  // the model, so they cannot certify it.
  absl::StatusOr<RowSplit> SplitRows() const {
    const std::vector<Draw>& draws = dataset_.outcomes.draws;
    const std::vector<int> all_rows = MakeIndexRange(dataset_.row_count());
    if (!options_.safety) return RowSplit{all_rows, {}};
    if (std::ranges::count(draws, Draw::kUniform) == dataset_.row_count()) {
      return SplitHeldOutRows(dataset_.row_count(), ComputeBaseRate(problem_.targets, all_rows),
                              *options_.safety, options_.seed);
    }
    RowSplit split;
    for (const int row : all_rows)
      (draws[row] == Draw::kHeldOut ? split.held_out : split.training).push_back(row);
    if (!split.held_out.empty() && !split.training.empty()) return split;
    return FailedPreconditionError(
        "some rows were chosen by a model, so %s requires an independent held-out set. Measure a "
        "new uniform sample, and put '%s' in its column '%s'",
        FormatParameter("safety"), kDrawNames[static_cast<int>(Draw::kHeldOut)], kDrawColumn);
  }

  // Passes the prior to the teachers if it improved the metric's estimator, and otherwise the
  // estimator's kernels. Those were fitted to the certification rows too, so `safety` must not use
  // them.
  void AttachEstimator(Problem& problem) const {
    const int index = data_.estimators.FindMetric(problem.metric_name);
    if (index < 0) return;
    if (!data_.estimators[index].used_prior()) {
      if (!options_.safety) problem.kernels = &data_.fit.kernels.at(problem.metric_name);
      return;
    }
    problem.estimate_prior = [this, metric = problem.metric_name](const EncodedData& rows) {
      return data_.prior->EstimateRows(metric, RowKeys(dataset_.values, rows));
    };
  }

  std::vector<uint8_t> FindViolations(const RowKeys& keys) const {
    const std::vector<EstimatedClause> clauses =
        SelectEstimatedClauses(objective_.clauses, data_.estimators);
    std::vector<uint8_t> violations(keys.row_count());
    RunParallelChunks(keys.row_count(), 256, [&](int first, int end) {
      for (int row = first; row < end; ++row) {
        const Estimates estimates = data_.estimators.EstimateMetrics(keys.MakeKeyGetter(row));
        for (const EstimatedClause& clause : clauses)
          violations[row] |= clause.IsMet(estimates) ? 0 : 1;
      }
    });
    return violations;
  }

  bool HasNoAcceptableRow() const { return !std::ranges::contains(problem_.targets.labels, 1); }

  // Returns true if some successful run violates a clause, and every such clause has an informative
  // estimator.
  bool CanBeEstimated() const {
    bool has_violation = false;
    for (const Clause& clause : objective_.clauses) {
      if (std::ranges::count(dataset_.outcomes.ComputeAcceptableMask({clause}), 0) ==
          std::ranges::count(dataset_.outcomes.failed, 1))
        continue;
      const int index = data_.estimators.FindMetric(clause.metric);
      if (index < 0 || !data_.estimators[index].is_informative()) return false;
      has_violation = true;
    }
    return has_violation;
  }

  // Returns a single-leaf tree. Without an acceptable row to calibrate on, no rule can accept at
  // this limit.
  FittedCandidate MakeRejectAllCandidate() const {
    const Node leaf = {.probability = problem_.base_rate, .row_count = dataset_.row_count()};
    return {{{Strategy::kClassification}, {}}, {}, {{leaf}, {1}}};
  }

  absl::Status SetUpProblem() {
    problem_.seed = options_.seed;
    ASSIGN_OR_RETURN(RowSplit split, SplitRows());
    held_out_ = std::move(split.held_out);
    const std::optional<int> fold_count =
        NeedsFolds(options_) && options_.folds == 0 ? std::nullopt : options_.folds;
    problem_.folds = MakeFolds(problem_.x(), problem_.targets.labels, std::move(split.training),
                               IsLookupTable() ? 0 : fold_count, options_.seed);
    if (problem_.folds.size() > 0) problem_.is_singleton = FindSingletonRows(dataset_);
    problem_.base_rate = ComputeBaseRate(problem_.targets, problem_.folds.rows);
    SetClauses(dataset_.outcomes, objective_.clauses, problem_);
    AttachEstimator(problem_);
    for (Problem& factor : problem_.factors) AttachEstimator(factor);
    if (options_.cutoff || (options_.balanced && !HasNoAcceptableRow()))
      problem_.cutoff = Cutoff::FromProbability(options_.cutoff.value_or(problem_.base_rate));
    // The rules must resolve probabilities up to the requested safety, so that a cutoff can
    // separate them.
    problem_.cutoff.accept_from =
        std::max(problem_.cutoff.accept_from, options_.safety.value_or(0));
    // The estimators were fitted on the certification rows too, so `--safety` must not use them.
    if (data_.estimators.size() > 0 && !options_.safety &&
        problem_.cutoff.reject_below < problem_.cutoff.accept_from)
      problem_.find_violations = [this](const EncodedData& rows) {
        return FindViolations(RowKeys(dataset_.values, rows));
      };
    return absl::OkStatus();
  }

  FittedCandidate FitBestCandidate(SizeLimit limit) const {
    const Strategy requested = options_.fixed.strategy;
    ReportProgress("trying the paper's trees");
    Hyperparameters fixed = options_.fixed;
    if (requested == Strategy::kDistilled) fixed.strategy = Strategy::kSpecialized;
    if (IsLookupTable())
      fixed = {requested == Strategy::kRegression ? requested : Strategy::kClassification};
    std::vector<Candidate> candidates =
        BuildTreeCandidates(problem_, fixed, importances_, limit.ComputeMaxLeaves(0));
    Selection selection = {.calibration = IsLookupTable() ? kMeasuredCalibration
                                                          : candidates[0].prior_calibration};
    if (problem_.folds.size() > 0) {
      if (requested == Strategy::kAuto || requested == Strategy::kDistilled) {
        ReportProgress("distilling");
        candidates.append_range(
            BuildDistilledCandidates(problem_, options_.fixed, importances_, limit) |
            std::views::as_rvalue);
      }
      selection = SelectModel(problem_, candidates, requested);
    }
    ReportProgress("fitting the model");
    UncalibratedTree uncalibrated = candidates[selection.winner].fit(limit);
    return {std::move(candidates[selection.winner]), selection, std::move(uncalibrated)};
  }

  // The byte size is not a function of the leaf count, so this searches for the leaf count that
  // fits. Model selection is then repeated at that size, so that the reported scores describe the
  // final model.
  absl::StatusOr<FittedCandidate> FitWithinByteLimit() const {
    // An underestimate, so that the search starts from an upper bound on the leaf count.
    constexpr int kMinBytesPerLeaf = 6;
    // Each round cross-validates every candidate again.
    constexpr int kMaxSizingRounds = 3;
    const Hyperparameters& fixed = options_.fixed;
    SizeLimit limit = fixed.max_depth || fixed.min_split ? kFormatLimit : kDefaultLimit;
    if (options_.max_leaves) limit = {*options_.max_leaves, 1};
    FittedCandidate fitted = FitBestCandidate(limit);
    if (FitsByteLimit(fitted)) return fitted;
    limit = {std::min(limit.max_size / limit.leaf_cost, *options_.max_bytes / kMinBytesPerLeaf), 1};
    std::optional<FittedCandidate> best;
    for (int round = 0; round < kMaxSizingRounds && limit.max_size >= 2; ++round) {
      fitted = FitBestCandidate(limit);
      const int fitting_leaves = ShrinkTree(fitted, limit.max_size);
      if (fitting_leaves >= 2) best = std::move(fitted);
      if (fitting_leaves >= limit.max_size * 4 / 5 && best) break;
      limit.max_size = fitting_leaves >= 2 ? fitting_leaves : std::max(2, limit.max_size / 4);
    }
    if (best) return *std::move(best);
    return FailedPreconditionError(
        "no rule for '%s' fits in %s; allow at least %d bytes more%s",
        FormatClauses(objective_.clauses), FormatParameter("max_bytes"),
        std::max<int64_t>(1, ComputeModelSize(FitBestCandidate({2, 1})) - *options_.max_bytes),
        options_.rules_only ? ""
                            : absl::StrCat(", or add ", FormatParameter("rules_only"),
                                           " here and when you compile"));
  }

  // Refits `fitted` with the largest leaf count up to `max_leaves` that fits in `max_bytes`, by
  // binary search. Returns that count, or 1 if none fits.
  int ShrinkTree(FittedCandidate& fitted, int max_leaves) const {
    if (FitsByteLimit(fitted)) return max_leaves;
    int fitting_leaves = 1;
    FittedCandidate trial = fitted;
    while (max_leaves - fitting_leaves > std::max(1, fitting_leaves / 32)) {
      const int middle = std::max(fitting_leaves + 1,
                                  static_cast<int>(std::sqrt(1.0 * fitting_leaves * max_leaves)));
      trial.uncalibrated = fitted.winner.fit({middle, 1});
      if (FitsByteLimit(trial)) {
        fitting_leaves = middle;
        fitted.uncalibrated = trial.uncalibrated;
      } else {
        max_leaves = middle;
      }
    }
    return fitted.uncalibrated.tree.size() > 1 ? fitting_leaves : 1;
  }

  bool FitsByteLimit(const FittedCandidate& fitted) const {
    return !options_.max_bytes || ComputeModelSize(fitted) <= *options_.max_bytes;
  }

  // Returns the size of the stripped model in bytes. With `--safety` the cutoff is not known yet,
  // so this returns the maximum over all certifiable cutoffs.
  int64_t ComputeModelSize(const FittedCandidate& fitted) const {
    const auto compute_size = [&](const Cutoff& cutoff) -> int64_t {
      const absl::StatusOr<Model> model = BuildModel(fitted, cutoff);
      return model.ok() ? ComputeStrippedSize(*model, options_.rules_only).value_or(INT32_MAX)
                        : INT32_MAX;
    };
    if (!options_.safety) return compute_size(problem_.cutoff);
    return std::ranges::max(MapElements(ListCertifiableCutoffs(), [&](double cutoff) {
      return compute_size(MakeCutoffBand(cutoff));
    }));
  }

  static Cutoff MakeCutoffBand(double accept_from) {
    return {std::min(accept_from, Cutoff().reject_below), accept_from};
  }

  absl::StatusOr<Model> BuildModel(const FittedCandidate& fitted, const Cutoff& cutoff) const {
    Model model = model_;
    AppendProfile({objective_.name, CalibrateTree(fitted.uncalibrated, fitted.selection.calibration,
                                                  problem_.base_rate, cutoff)},
                  fitted.uncalibrated.tallies, model);
    ASSIGN_OR_RETURN(model.profiles.back().guards,
                     MakeUnacceptableValueGuards(dataset_, problem_.data, problem_.folds.rows,
                                                 problem_.targets.labels, model));
    return model;
  }

  // Certifies a cutoff on `held_out_` and stores the certificate in `record`. Rows are evaluated on
  // the unmerged tree, whose leaves have raw probabilities.
  absl::StatusOr<Cutoff> ComputeCertifiedCutoff(const FittedCandidate& fitted,
                                                proto::TrainingRecord& record) const {
    const auto make_prediction = [&](double raw_logit, int row) {
      return LabeledPrediction{
          fitted.selection.calibration.CalibrateLogit(raw_logit, problem_.base_rate),
          problem_.targets.labels[row] > 0};
    };
    const std::vector<LabeledPrediction> out_of_fold =
        MapElements(MakeIndexRange(fitted.winner.scores.size()), [&](int i) {
          return make_prediction(ScoreToLogit(fitted.winner.scores[i]), problem_.folds.held_out[i]);
        });
    const Model unmerged = {dataset_.options,
                            fitted.uncalibrated.tallies,
                            {{objective_.name, fitted.uncalibrated.tree}}};
    ASSIGN_OR_RETURN(const ModelEvaluator evaluator,
                     ModelEvaluator::Create(unmerged, 0, {.extrapolate = true}));
    const std::vector<int> tested_options = ListTestedOptions(unmerged);
    std::vector<Value> values(dataset_.options.size());
    std::vector<LabeledPrediction> held_out;
    for (const int row : held_out_) {
      for (const int option : tested_options) values[option] = {dataset_.values[option][row]};
      held_out.push_back(make_prediction(
          ComputeLogit(evaluator.EvaluateConfiguration(values).leaf->probability), row));
    }
    ASSIGN_OR_RETURN(const CertifiedCutoff certified,
                     CertifyCutoff(out_of_fold, held_out, *options_.safety));
    const Cutoff cutoff = MakeCutoffBand(certified.cutoff);
    ConfusionMatrix confusion;
    for (const LabeledPrediction& row : held_out)
      confusion.AddVerdict(cutoff.GetVerdict(row.probability), row.acceptable);
    RecordCertificate(*options_.safety, cutoff, confusion, record);
    return cutoff;
  }

  const TrainingData& data_;
  const Dataset& dataset_;
  const Objective& objective_;
  const TrainOptions& options_;
  const Model& model_;
  Problem problem_;
  std::vector<int> held_out_;  // The certification rows.
  Importances importances_;
};

}  // namespace

absl::StatusOr<ProfileRules> LearnProfile(const TrainingData& data, const Objective& objective,
                                          const TrainOptions& options, const Model& model) {
  return RuleLearner(data, objective, options, model).LearnRules();
}

}  // namespace espalier
