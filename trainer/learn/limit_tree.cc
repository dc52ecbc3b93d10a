#include "trainer/learn/limit_tree.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <queue>
#include <span>
#include <tuple>

#include "base/parallel.h"
#include "base/random.h"
#include "base/vectors.h"
#include "model/graph.h"
#include "model/metadata.h"
#include "trainer/learn/distillation/pool.h"
#include "trainer/learn/enumerated.h"
#include "trainer/learn/row_keys.h"
#include "trainer/learn/tree/grower.h"
#include "trainer/learn/tree/uncalibrated_tree.h"

namespace espalier {
namespace {

// Provides several pool rows per leaf of the largest tree.
constexpr int kLimitPoolSize = 16'384;
constexpr size_t kMaxMeasuredRows = 16'384;
constexpr int kMaxSplits = 2048;
// A model without estimators is meant to train quickly, so it uses fewer rows.
constexpr size_t kMaxRowsWithoutEstimates = 2048;
// Fewer rows do not estimate the variance of a leaf's unseen configurations.
constexpr size_t kMinRowsToSplit = 12;
// The scale of a logistic distribution divided by its standard deviation, and by its 90% margin.
constexpr double kScalePerDeviation = 0.5513;
constexpr double kScalePerMargin = 0.3396;

// A metric's measurement or estimate in each row, or its logarithm. NaN where the run failed.
struct MetricValues {
  std::string metric;
  bool is_logarithmic = false;
  double error = 0;  // The estimates' error, as the scale of a logistic distribution.
  std::vector<double> values = {};
  // Normalized ranks in [0, 1]; higher is better. Splitting on ranks weights all quantiles equally.
  std::vector<double> ranks = {};
};

// The configurations that a limit tree is grown on.
struct LimitTreeRows {
  EncodedData data;
  std::vector<int> selected;
  bool is_exhaustive = false;  // True if the rows enumerate the whole space.
};

struct Moments {
  double count = 0;
  double mean = 0;
  double squared_deviations = 0;  // About the mean.
};

Moments ComputeMoments(const std::vector<double>& values, const std::vector<int>& rows) {
  Moments moments;
  for (const int row : rows) {
    if (std::isnan(values[row])) continue;
    const double delta = values[row] - moments.mean;
    moments.mean += delta / ++moments.count;
    moments.squared_deviations += delta * (values[row] - moments.mean);
  }
  return moments;
}

std::vector<double> ComputeRanks(const std::vector<double>& values, const std::vector<int>& rows,
                                 bool prefers_low) {
  const std::vector<int> valid_rows =
      FilterElements(rows, [&](int row) { return !std::isnan(values[row]); });
  std::vector<double> sorted = GatherElements(values, valid_rows);
  std::ranges::sort(sorted);
  std::vector<double> ranks(values.size(), NAN);
  for (const int row : valid_rows) {
    const double fraction_below =
        static_cast<double>(std::ranges::lower_bound(sorted, values[row]) - sorted.begin()) /
        static_cast<double>(sorted.size());
    ranks[row] = prefers_low ? 1 - fraction_below : fraction_below;
  }
  return ranks;
}

class LimitTreeGrower {
 public:
  LimitTreeGrower(const TrainingData& data, const LimitTreeRows& rows, Model& model)
      : data_(data),
        rows_(rows),
        keys_(data.dataset.values, rows.data),
        features_(rows.data),
        model_(model) {}

  void GrowLimitTree(const std::vector<Clause>& clauses, Profile& profile) && {
    AddColumns(clauses);
    const size_t old_tally_count = model_.tallies.size();
    for (const int tally : ListTestedTallies(profile.graph)) AddSumFeature(tally);
    for (const MetricValues& column : columns_) AddEstimatorTallies(column.metric);
    CopyRules(profile.graph, 0, AddNode(0, rows_.selected));
    for (int split_count = 0;
         split_count < kMaxSplits && !split_queue_.empty() && tree_.size() + 2 < kMaxIndexCount;
         ++split_count) {
      const auto [gain, node, targets] = split_queue_.top();
      split_queue_.pop();
      SplitLeaf(-node, *targets);
    }
    for (size_t node = 0; node < tree_.size(); ++node) {
      if (tree_[node].is_leaf())
        tree_[node].row_count = static_cast<int>(std::ranges::count_if(
            rows_by_node_[node], [&](int row) { return row < data_.dataset.row_count(); }));
    }
    profile.forecasts = BuildForecasts();
    if (const std::vector<int> used_tallies = ListTestedTallies(tree_);
        used_tallies.empty() || used_tallies.back() < static_cast<int>(old_tally_count))
      model_.tallies.resize(old_tally_count);
    profile.limit_tree = std::move(tree_);
  }

 private:
  void AddColumns(const std::vector<Clause>& clauses) {
    const Outcomes& outcomes = data_.dataset.outcomes;
    std::vector<Estimates> estimates(keys_.row_count());
    successes_.resize(keys_.row_count());
    RunParallelChunks(static_cast<int>(rows_.selected.size()), 256, [&](int first, int end) {
      for (const int row : std::span(rows_.selected).subspan(first, end - first)) {
        if (row < data_.dataset.row_count()) {
          successes_[row] = outcomes.failed[row] != 0 ? 0 : 1;
          continue;
        }
        estimates[row] = data_.estimators.EstimateMetrics(keys_.MakeKeyGetter(row));
        const proto::FailureCause* cause =
            data_.estimators.FindFailureCause(keys_.MakeKeyGetter(row));
        successes_[row] =
            cause != nullptr ? 1 - 1.0 * cause->failed_count() / cause->row_count() : NAN;
      }
    });
    for (const Clause& clause : clauses) {
      const int index = data_.estimators.FindMetric(clause.metric);
      MetricValues& column = columns_.emplace_back(MetricValues{clause.metric});
      column.values = outcomes.metrics.at(clause.metric);
      column.is_logarithmic =
          index >= 0 ? data_.estimators[index].is_relative()
                     : std::ranges::none_of(column.values, [](double value) { return value <= 0; });
      if (index >= 0 && ClassifyCoverage(data_.dataset) == Coverage::kSample)
        column.error = kScalePerMargin * data_.estimators[index].margin();
      column.values.resize(keys_.row_count(), NAN);
      for (const int row : rows_.selected) {
        double& value = column.values[row];
        if (index >= 0 && !estimates[row].values.empty()) value = estimates[row][index];
        if (column.is_logarithmic && !std::isnan(value)) value = std::log(std::max(value, 1e-300));
      }
      column.ranks = ComputeRanks(column.values, rows_.selected, clause.prefers_low());
    }
  }

  void AddSumFeature(int tally) {
    std::vector<int64_t>& sums = sums_[tally];
    sums.resize(keys_.row_count());
    RunParallelChunks(static_cast<int>(rows_.selected.size()), 1024, [&](int first, int end) {
      for (const Term& term : model_.tallies[tally].terms) {
        for (const int row : std::span(rows_.selected).subspan(first, end - first)) {
          const auto passes_test = [&](const Test& test) {
            return PassesTest(test, keys_.GetKey(row, test.operand));
          };
          sums[row] += term.IsSatisfied(passes_test) ? term.weight : 0;
        }
      }
    });
    AddTallyFeature(tally, sums, {}, features_);
  }

  // Adds the estimator's tallies as features, since a tree cannot represent a sum of many options.
  void AddEstimatorTallies(const std::string& metric) {
    const int index = data_.estimators.FindMetric(metric);
    if (index < 0) return;
    const proto::Estimator& estimator = data_.estimators[index];
    const double max_blend_weight =
        std::ranges::max_element(estimator.regressions(), {}, &proto::Regression::blend_weight)
            ->blend_weight();
    for (const proto::Regression& regression : estimator.regressions()) {
      if (regression.blend_weight() < max_blend_weight || regression.terms().empty()) continue;
      model_.tallies.push_back(ToTally(estimator, regression));
      AddSumFeature(static_cast<int>(model_.tallies.size()) - 1);
    }
  }

  int AddNode(int parent, std::vector<int> rows) {
    depths_.push_back(tree_.empty() ? 0 : depths_[parent] + 1);
    parents_.push_back(parent);
    rows_by_node_.push_back(std::move(rows));
    tree_.emplace_back();
    return static_cast<int>(tree_.size()) - 1;
  }

  void AddBranch(int node, const Test& test) {
    std::array<std::vector<int>, 2> sides;
    const int64_t* sums =
        test.kind == TestKind::kTallyAbove ? sums_.at(test.operand).data() : nullptr;
    for (const int row : rows_by_node_[node]) {
      const bool passes = sums != nullptr ? sums[row] > test.limit
                                          : PassesTest(test, keys_.GetKey(row, test.operand));
      sides[passes ? 1 : 0].push_back(row);
    }
    const int no = AddNode(node, std::move(sides[0]));
    const int yes = AddNode(node, std::move(sides[1]));
    tree_[node] = {test, no, yes};
  }

  void CopyRules(const Graph& rules, int rule_node, int node) {
    if (rules[rule_node].is_leaf()) {
      EnqueueLeaf(node, rules[rule_node].probability);
      return;
    }
    AddBranch(node, rules[rule_node].test);
    CopyRules(rules, rules[rule_node].no, tree_[node].no);
    CopyRules(rules, rules[rule_node].yes, tree_[node].yes);
  }

  // Queues leaf `node` for a split on the target with the largest variance in it. Metrics that vary
  // less than their estimation error are skipped.
  void EnqueueLeaf(int node, double probability) {
    tree_[node].probability = probability;
    const std::vector<int>& rows = rows_by_node_[node];
    if (rows.size() < (rows_.is_exhaustive ? 2 : kMinRowsToSplit) || depths_[node] + 1 >= kMaxDepth)
      return;
    PendingSplit best = {ComputeMoments(successes_, rows).squared_deviations, -node, &successes_};
    for (const MetricValues& column : columns_) {
      const Moments moments = ComputeMoments(column.values, rows);
      if (moments.squared_deviations <= moments.count * column.error * column.error) continue;
      if (const double gain = ComputeMoments(column.ranks, rows).squared_deviations;
          gain > std::get<0>(best))
        best = {gain, -node, &column.ranks};
    }
    if (std::get<0>(best) > 0) split_queue_.push(best);
  }

  void SplitLeaf(int node, const std::vector<double>& targets) {
    const std::vector<int> valid_rows =
        FilterElements(rows_by_node_[node], [&](int row) { return !std::isnan(targets[row]); });
    const Tree stump = GrowTree(features_.matrix, valid_rows, targets, {.max_depth = 1});
    if (stump.size() == 1) return;
    const double probability = tree_[node].probability;
    AddBranch(node, MakeUncalibratedTree(stump, features_, {}).tree[0].test);
    EnqueueLeaf(tree_[node].no, probability);
    EnqueueLeaf(tree_[node].yes, probability);
  }

  // Returns the mean and variance of `values` in each node. Unless the rows are exhaustive, the
  // parent's variance is added as a prior with the weight of one row.
  std::vector<std::pair<double, double>> ComputeDistributions(
      const std::vector<double>& values) const {
    std::vector<std::pair<double, double>> by_node(tree_.size());
    for (size_t node = 0; node < tree_.size(); ++node) {
      const Moments moments = ComputeMoments(values, rows_by_node_[node]);
      const double inherited =
          node == 0 || rows_.is_exhaustive ? 0 : by_node[parents_[node]].second;
      by_node[node] =
          moments.count == 0
              ? by_node[parents_[node]]
              : std::pair(moments.mean, (moments.squared_deviations + inherited) / moments.count);
    }
    return by_node;
  }

  proto::Forecasts BuildForecasts() const {
    const std::vector<int> leaves = FilterElements(MakeIndexRange(tree_.size()),
                                                   [&](int node) { return tree_[node].is_leaf(); });
    proto::Forecasts forecasts;
    const auto successes = ComputeDistributions(successes_);
    for (const int leaf : leaves) {
      forecasts.add_masses(static_cast<float>(rows_by_node_[leaf].size()));
      forecasts.add_successes(static_cast<float>(successes[leaf].first));
    }
    for (const MetricValues& column : columns_) {
      proto::Forecast& forecast = *forecasts.add_per_metric();
      forecast.set_metric(column.metric);
      forecast.set_is_logarithmic(column.is_logarithmic);
      const auto distributions = ComputeDistributions(column.values);
      for (const int leaf : leaves) {
        forecast.add_centers(distributions[leaf].first);
        forecast.add_scales(static_cast<float>(
            std::hypot(column.error, kScalePerDeviation * std::sqrt(distributions[leaf].second))));
      }
      for (const double value : data_.dataset.outcomes.ComputePercentiles(column.metric))
        forecast.add_percentiles(value);
    }
    return forecasts;
  }

  // The maximum gain of a split, the negated leaf index, and the targets to split on.
  using PendingSplit = std::tuple<double, int, const std::vector<double>*>;

  const TrainingData& data_;
  const LimitTreeRows& rows_;
  RowKeys keys_;
  EncodedData features_;  // Includes the tally features.
  Model& model_;
  std::vector<MetricValues> columns_;
  std::vector<double> successes_;  // Success probability of each row; NaN if unknown.
  std::map<int, std::vector<int64_t>> sums_;
  std::priority_queue<PendingSplit> split_queue_;
  Graph tree_;
  // Indexed by node.
  std::vector<int> parents_;
  std::vector<int> depths_;
  std::vector<std::vector<int>> rows_by_node_;
};

LimitTreeRows SelectLimitTreeRows(const TrainingData& data, const Model& model, uint64_t seed) {
  const Dataset& dataset = data.dataset;
  const bool is_lookup = ClassifyCoverage(dataset) != Coverage::kSample;
  const bool has_estimates = data.estimators.size() > 0;
  std::vector<int> measured =
      Random(seed).DrawSubset(MakeIndexRange(dataset.row_count()),
                              has_estimates ? kMaxMeasuredRows : kMaxRowsWithoutEstimates);
  if (is_lookup || !has_estimates) return {data.encoded, std::move(measured), is_lookup};
  Pool pool = MakePoolForDataset(dataset, data.encoded, model.choices, kLimitPoolSize, seed);
  return {std::move(pool.data), ComputeUnion(measured, pool.drawn_rows), pool.is_exhaustive};
}

}  // namespace

void AddLimitTrees(const TrainingData& data, uint64_t seed, Model& model) {
  std::optional<LimitTreeRows> rows;
  for (Profile& profile : model.profiles) {
    std::vector<Clause> clauses = GetClauses(profile);
    for (int i = 0; i < data.estimators.size() && !HasBudget(model); ++i)
      clauses.push_back({data.estimators[i].metric()});
    if (!profile.limit_tree.empty()) continue;
    if (!rows) rows = SelectLimitTreeRows(data, model, seed);
    LimitTreeGrower(data, *rows, model).GrowLimitTree(clauses, profile);
  }
}

}  // namespace espalier
