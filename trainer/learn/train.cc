// Training is one pipeline for every kind of model:
//
// 1. Fit an estimator for each metric: a sum of costs if the rows are builds with parts or small
//    changes to one base, and otherwise a blend of regressions.
// 2. Add the guards that all profiles share.
// 3. Build the rules for each budget. Cost estimators are tallies, which the rules compare with the
//    limits. A blend is too large for a device, so its rules are a learned tree.
// 4. Write each profile's record, and add what it needs to answer for other limits.

#include "trainer/learn/train.h"

#include <algorithm>
#include <map>
#include <optional>

#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "trainer/learn/cost/cost_fit.h"
#include "trainer/learn/cost/cost_profile.h"
#include "trainer/learn/estimators/ensemble.h"
#include "trainer/learn/estimators/estimators.h"
#include "trainer/learn/failures.h"
#include "trainer/learn/guards/choices.h"
#include "trainer/learn/guards/guards.h"
#include "trainer/learn/limit_tree.h"
#include "trainer/learn/record_builder.h"
#include "trainer/learn/rule_learner.h"
#include "trainer/learn/stripped_size.h"

namespace espalier {

namespace {

// Returns the metrics that need an estimator: those requested explicitly, and those of each budget
// unless there are too few rows or `options` disables estimators. With `fits_costs`, the rules need
// every metric.
absl::StatusOr<std::vector<std::string>> SelectMetricsToEstimate(const Dataset& dataset,
                                                                 const TrainOptions& options,
                                                                 bool fits_costs) {
  const int64_t row_count = std::ranges::count(dataset.outcomes.failed, 0);
  std::vector<std::string> metrics;
  for (const Objective& objective : dataset.objectives) {
    for (const Clause& clause : objective.clauses) {
      if (!fits_costs && !objective.is_budget() && row_count < kMinRowsForInterval)
        return FailedPreconditionError(
            "%s was measured in %s, and a 90%% interval needs %d; measure more",
            QuoteString(clause.metric), FormatCount(row_count, "configuration"),
            kMinRowsForInterval);
      const bool is_implied = options.folds != 0 && !options.verdicts_only &&
                              clause.comparison != Comparison::kEqual &&
                              row_count >= kMinRowsForInterval;
      if ((fits_costs || is_implied || !objective.is_budget()) &&
          !std::ranges::contains(metrics, clause.metric))
        metrics.push_back(clause.metric);
    }
  }
  return metrics;
}

// Sets `gap_end` on each term whose limit is the lower end of one of `gaps`, so that the term
// interpolates across the gap.
void MarkGaps(const std::vector<Gap>& gaps, proto::Estimators& estimators) {
  std::map<std::pair<int, int64_t>, int64_t> gap_ends;
  for (const Gap& gap : gaps) gap_ends[{gap.option, gap.low}] = gap.high;
  for (proto::Estimator& estimator : *estimators.mutable_per_metric()) {
    for (proto::Regression& regression : *estimator.mutable_regressions()) {
      for (proto::OptionTest& term : *regression.mutable_terms()) {
        if (const auto end = gap_ends.find({term.option(), term.limit()}); end != gap_ends.end())
          term.set_gap_end(end->second);
      }
    }
  }
}

proto::MetricUnit ToProto(const MetricUnit& unit) {
  proto::MetricUnit out;
  out.set_dimension(static_cast<proto::MetricUnit::Dimension>(unit.dimension));
  out.set_size(unit.size);
  out.set_is_binary(unit.is_binary);
  return out;
}

// Moves the first `count` tallies of `model`, which belong to the guards, to the end. Rules are
// printed with tally numbers, which should start from 1.
void MoveGuardTalliesToEnd(int count, Model& model) {
  const auto shift_tallies = [](Graph& graph, int offset) {
    for (Node& node : graph)
      node.test.operand += node.test.kind == TestKind::kTallyAbove ? offset : 0;
  };
  std::rotate(model.tallies.begin(), model.tallies.begin() + count, model.tallies.end());
  for (Profile& profile : model.profiles) {
    shift_tallies(profile.graph, -count);
    shift_tallies(profile.limit_tree, -count);
    for (proto::Forecast& forecast : *profile.forecasts.mutable_per_metric()) {
      if (!forecast.has_tally()) continue;
      forecast.mutable_tally()->set_tally(forecast.tally().tally() - count);
      forecast.mutable_tally()->set_variance_tally(forecast.tally().variance_tally() - count);
    }
  }
  for (Guard& guard : model.guards)
    shift_tallies(guard.graph, static_cast<int>(model.tallies.size()) - count);
}

class Trainer {
 public:
  Trainer(const Dataset& dataset, const EncodedData& data, const TrainOptions& options)
      : dataset_(dataset),
        data_(data),
        options_(options),
        fits_costs_(ShouldFitCosts(dataset, options)),
        model_{.options = dataset.options,
               .waived = dataset.waived,
               .choices = FindChoices(data, dataset.options),
               .source = dataset.source,
               .stamp = options.stamp,
               .findings = dataset.findings,
               .substitutions = dataset.substitutions} {}

  absl::StatusOr<Model> TrainModel() && {
    WaiveMetricNames();
    RETURN_IF_ERROR(FitEstimators());
    AddGuards(dataset_, data_, model_, fit_.extra_change_count);
    if (fits_costs_) AddUnfittedValueGuards(data_, fit_.rows, model_);
    const auto guard_tally_count = static_cast<int>(model_.tallies.size());
    StoreEstimators();
    RETURN_IF_ERROR(AddProfiles());
    MoveGuardTalliesToEnd(guard_tally_count, model_);
    if (!options_.max_bytes) return std::move(model_);
    ASSIGN_OR_RETURN(const int size, ComputeStrippedSize(model_, options_.rules_only));
    if (size > *options_.max_bytes)
      return FailedPreconditionError("the rules do not fit in %s; allow at least %d bytes",
                                     FormatParameter("max_bytes"), size);
    return std::move(model_);
  }

 private:
  // Adds the metrics to `model_.waived`, because a checked table may contain their columns too.
  void WaiveMetricNames() {
    for (const Objective& objective : dataset_.objectives) {
      for (const Clause& clause : objective.clauses) {
        const bool is_expected = !objective.is_budget() || dataset_.source == Source::kTable;
        if (is_expected && !std::ranges::contains(model_.waived, clause.metric))
          model_.waived.push_back(clause.metric);
      }
    }
  }

  absl::Status FitEstimators() {
    ASSIGN_OR_RETURN(metrics_, SelectMetricsToEstimate(dataset_, options_, fits_costs_));
    if (options_.prior != nullptr) {
      if (metrics_.empty())
        return FailedPreconditionError("%s needs folds, and at least %d measured configurations",
                                       FormatParameter("prior"), kMinRowsForInterval);
      ASSIGN_OR_RETURN(prior_, Prior::Create(*options_.prior, dataset_, metrics_));
    }
    if (metrics_.empty()) return absl::OkStatus();
    const EstimatorRequest request = {dataset_,       data_,    options_,
                                      model_.choices, metrics_, prior_ ? &*prior_ : nullptr};
    ASSIGN_OR_RETURN(fit_, fits_costs_ ? FitCostEstimators(request) : FitBlendEstimators(request));
    return absl::OkStatus();
  }

  // Completes `fit_.stored` and moves it into the model, which must have its gaps.
  void StoreEstimators() {
    // In the rules of a cost model, each cause with several tests multiplies the rule count.
    constexpr int kMaxMultiTestCauses = 2;
    for (int i = 0; i < std::ssize(metrics_); ++i) {
      proto::Estimator& estimator = *fit_.stored.mutable_per_metric(i);
      estimator.set_metric(metrics_[i]);
      estimator.set_row_count(static_cast<int>(fit_.rows.size()));
      *estimator.mutable_unit() = ToProto(dataset_.outcomes.units.at(metrics_[i]));
      estimator.set_median(dataset_.outcomes.ComputePercentiles(metrics_[i]).at(50));
    }
    MarkGaps(model_.gaps, fit_.stored);
    for (int multi_test_count = 0;
         proto::FailureCause& cause : FindFailureCauses(dataset_, data_)) {
      if (!fits_costs_ || cause.tests_size() <= 1 || ++multi_test_count <= kMaxMultiTestCauses)
        *fit_.stored.add_failure_causes() = std::move(cause);
    }
    model_.estimators = Estimators(std::move(fit_.stored));
  }

  // Adds a profile for each budget, with its record, limit tree and forecasts.
  absl::Status AddProfiles() {
    const TrainingData training = {dataset_, data_, model_.estimators, fit_,
                                   prior_ ? &*prior_ : nullptr};
    const proto::Forecasts cost_forecasts =
        fits_costs_ ? AddCostTallies(dataset_, model_) : proto::Forecasts();
    for (const Objective& objective : dataset_.objectives) {
      if (!objective.is_budget()) continue;
      ASSIGN_OR_RETURN(const TrainOptions options, MakeProfileOptions());
      ASSIGN_OR_RETURN(ProfileRules rules,
                       fits_costs_
                           ? BuildCostProfile(training, cost_forecasts, objective, options, model_)
                           : LearnProfile(training, objective, options, model_));
      RecordData(dataset_, objective, rules.training_rows, rules.profile.record);
      if (!options.config_column.empty())
        rules.profile.record.set_config_column(options.config_column);
      model_.tallies = std::move(rules.tallies);
      model_.profiles.push_back(std::move(rules.profile));
    }
    if (model_.profiles.empty()) model_.profiles.push_back({"", {Node()}});
    if (fits_costs_) {
      for (Profile& profile : model_.profiles) {
        profile.limit_tree = {Node()};
        profile.forecasts = cost_forecasts;
      }
    } else if (!options_.verdicts_only) {
      AddLimitTrees(training, options_.seed, model_);
    }
    return absl::OkStatus();
  }

  // Returns the options for the next profile, which gets an equal fraction of the bytes that
  // remain.
  absl::StatusOr<TrainOptions> MakeProfileOptions() const {
    TrainOptions options = options_;
    if (!options.max_bytes) return options;
    ASSIGN_OR_RETURN(const int used_bytes, ComputeStrippedSize(model_, options.rules_only));
    const auto remaining_count =
        static_cast<int>(std::ranges::count_if(dataset_.objectives, &Objective::is_budget) -
                         std::ssize(model_.profiles));
    options.max_bytes = used_bytes + (*options.max_bytes - used_bytes) / remaining_count;
    return options;
  }

  const Dataset& dataset_;
  const EncodedData& data_;
  const TrainOptions& options_;
  bool fits_costs_;
  Model model_;
  std::vector<std::string> metrics_;  // The estimated metrics.
  std::optional<Prior> prior_;
  EstimatorFit fit_;
};

}  // namespace

absl::StatusOr<Model> TrainDataset(const Dataset& dataset, const TrainOptions& options) {
  if (options.folds == 0 && options.fixed.strategy == Strategy::kAuto) {
    return InvalidArgumentError("%s=0 requires %s", FormatParameter("folds"),
                                FormatParameter("strategy"));
  }
  const EncodedData data = EncodeOptions(dataset.options, dataset.values, dataset.row_count());
  if (data.features.empty()) {
    return FailedPreconditionError(
        "every row has the same configuration, so there is nothing to learn");
  }
  return Trainer(dataset, data, options).TrainModel();
}

}  // namespace espalier
