#include "trainer/learn/estimators/ensemble.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "base/parallel.h"
#include "base/random.h"
#include "base/statistics.h"
#include "base/vectors.h"
#include "trainer/learn/estimators/evidence.h"
#include "trainer/learn/folds.h"
#include "trainer/learn/tree/grower.h"
#include "trainer/learn/tree/uncalibrated_tree.h"

namespace espalier {
namespace {

// A Gaussian process stores its rows in the model. A tally does not, and needs dozens of rows per
// term.
constexpr size_t kMaxProcessRows = 8192;
constexpr size_t kMaxTallyRows = 100'000;
constexpr double kMaxRowsPerFold = 10'000;
// This many held-out errors determine the margin's coverage to about a percentage point.
constexpr size_t kSufficientHeldOutRows = 800;
constexpr size_t kMaxHeldOutRowsPerFold = 2000;
// With at least this many rows, a kernel barely depends on any one fold, so it is fitted once and
// shared by all folds.
constexpr size_t kMinRowsForSharedKernel = 100;
// The sides of the first split are fitted separately only if both have at least this many rows.
constexpr size_t kMinRowsPerSide = 8;
// The power -0.5 is tried only up to this many rows. With more, the process on the logarithm is as
// accurate.
constexpr size_t kMaxRowsForInversePower = 100;
// A regression whose weight relative to the best is lower than this does not justify its size and
// time.
constexpr double kMinBlendWeight = 0.03;
// A single tally is readable and runs on a device, so it is preferred up to this multiple of the
// blend's error.
constexpr double kTallyErrorTolerance = 1.05;
// An informative estimator's error is below this fraction of a constant's error by three standard
// errors.
constexpr double kInformativeErrorRatio = 0.85;

// The rows that pass all of `tests`.
struct Region {
  OptionTests tests;
  std::vector<int> rows;
};

// One candidate regression. The trials of a member partition the member's region.
struct BlendTrial {
  size_t member = 0;
  RegressionForm form;
  Region region;
  std::optional<FittedRegression> fitted = {};  // Fitted to all rows of `region`.
};

struct BlendMember {
  size_t region = 0;
  std::vector<double> predictions;  // By row; NaN unless the row is held out and in the region.
  double blend_weight = 0;
};

// Fits a weighted ensemble. A regression tree splits the rows into regions small enough for a
// Gaussian process. Each region gets several members, which differ in their power transform and
// form, and each member is weighted by its cross-validated error. A single tally over all rows
// replaces the ensemble if its error is within kTallyErrorTolerance.
class BlendFitter {
 public:
  BlendFitter(const MetricSample& sample, const std::vector<int>& rows)
      : sample_(sample),
        x_(sample.design.data.matrix),
        is_wide_(x_.feature_count() > kMaxKernelFeatures),
        rows_(Random(sample.seed).DrawSubset(rows, is_wide_ ? kMaxTallyRows : kMaxProcessRows)),
        is_relative_(std::ranges::all_of(rows, [&](int row) { return sample.metric[row] > 0; })),
        scaled_metric_(x_.row_count()) {
    for (const int row : rows_)
      scaled_metric_[row] = is_relative_ ? std::log(sample.metric[row]) : sample.metric[row];
    folds_ = MakeFolds(x_, std::vector<double>(x_.row_count()), rows_,
                       rows_.size() < kMinRowsForSharedKernel ? 2 * kDefaultFolds : kDefaultFolds,
                       sample.seed)
                 .splits;
    for (size_t fold = 0; fold < folds_.size(); ++fold) {
      folds_[fold].held_out =
          Random(sample.seed).DrawSubset(folds_[fold].held_out, kMaxHeldOutRowsPerFold);
      held_out_.append_range(folds_[fold].held_out);
      if (held_out_.size() >= kSufficientHeldOutRows) folds_.resize(fold + 1);
    }
  }

  FittedEstimator FitEstimator(const std::vector<Draw>& draws) && {
    const std::vector<Region> regions = SplitIntoRegions(
        is_wide_ ? GrowOptions{.max_depth = 0} : GrowOptions{.min_split = kMaxPoints + 1});
    for (size_t region = 0; region < regions.size(); ++region)
      AddMembers(region, regions[region], regions.size());
    AddMember(regions.size(), {.has_tally = true, .has_process = false}, {{{}, rows_}});
    RunParallelLoop(static_cast<int>(trials_.size()),
                    [&](int i) { CrossValidateTrial(trials_[i]); });
    for (size_t region = 0; region < regions.size(); ++region) SetBlendWeights(region);
    std::vector<double> errors = ComputeBlendErrors();
    if (ComputeTotalError(members_.back()) <=
        kTallyErrorTolerance * std::accumulate(errors.begin(), errors.end(), 0.0)) {
      for (BlendMember& member : members_)
        member.blend_weight = &member == &members_.back() ? 1 : 0;
      errors = ComputeBlendErrors();
    }
    FittedEstimator fitted = {SummarizeErrors(errors, draws), FitSelectedRegressions()};
    for (const BlendTrial& trial : trials_) {
      if (trial.fitted && !trial.form.has_tally &&
          trial.region.rows == regions[members_[trial.member].region].rows)
        fitted.kernels.push_back({trial.form.power, trial.region.rows, trial.fitted->kernel});
    }
    if (members_.back().blend_weight == 1)
      fitted.estimator.set_decimals(fitted.regressions[0].decimals);
    return fitted;
  }

 private:
  std::vector<Region> SplitIntoRegions(const GrowOptions& options) const {
    const Tree tree = GrowTree(x_, rows_, scaled_metric_, options);
    const std::vector<OptionTests> paths = ComputeNodePaths(tree, sample_.design.data);
    std::vector<Region> regions;
    RouteRows(tree, x_, rows_, [&](int leaf, std::span<const int> rows) {
      regions.push_back({paths[leaf], {rows.begin(), rows.end()}});
    });
    return regions;
  }

  // Adds one member per power transform, because costs may be additive, multiplicative, or grow
  // like the inverse of a rate. One option may change the costs of all others, so further members
  // fit each side of the first split separately.
  void AddMembers(size_t index, const Region& region, size_t region_count) {
    const std::vector<Region> sides = SplitIntoRegions({.max_depth = region_count == 1 ? 1 : 0});
    const bool can_split = sides.size() == 2 &&
                           std::min(sides[0].rows.size(), sides[1].rows.size()) >= kMinRowsPerSide;
    const bool has_logarithm =
        is_relative_ && std::ranges::all_of(sample_.prior, [](double value) { return value > 0; });
    for (const double power : {1.0, 0.0, -0.5}) {
      if (power != 1 && !has_logarithm) continue;
      if (is_wide_ && !sample_.prior.empty()) AddMember(index, {power}, {region});
      if (power < 0 && (is_wide_ || rows_.size() > kMaxRowsForInversePower)) continue;
      AddMember(index, {power, is_wide_}, {region});
      if (can_split && power >= 0) AddMember(index, {power, is_wide_}, sides);
    }
  }

  void AddMember(size_t region, const RegressionForm& form, const std::vector<Region>& subregions) {
    for (const Region& subregion : subregions)
      trials_.push_back({members_.size(), form, subregion});
    members_.push_back({region, std::vector<double>(x_.row_count(), NAN)});
  }

  // Returns a sample of at most about kMaxRowsPerFold of `rows`, drawn in the 64-row blocks that
  // FitSparseRegression processes.
  std::vector<int> SubsampleRowBlocks(std::vector<int> rows) const {
    const double fraction = kMaxRowsPerFold / static_cast<double>(rows.size());
    std::erase_if(rows, [&](int row) {
      return Random(DeriveSeed(sample_.seed, row / 64)).DrawUniform() >= fraction;
    });
    return rows;
  }

  void CrossValidateTrial(BlendTrial& trial) {
    const std::vector<int>& rows = trial.region.rows;
    if (!trial.form.has_tally && rows_.size() >= kMinRowsForSharedKernel)
      trial.fitted = FitRegression(sample_, trial.form, rows);
    RunParallelLoop(static_cast<int>(folds_.size()), [&](int fold) {
      std::vector<int> fitted = ComputeIntersection(rows, folds_[fold].training);
      const std::vector<int> held_out = ComputeIntersection(rows, folds_[fold].held_out);
      if (held_out.empty()) return;
      // If the region has no training rows in this fold, all of the fold's training rows are used.
      if (fitted.empty()) fitted = folds_[fold].training;
      const std::vector<double> predictions =
          PredictMetric(sample_,
                        FitRegression(sample_, trial.form, SubsampleRowBlocks(std::move(fitted)),
                                      trial.fitted ? &trial.fitted->kernel : nullptr),
                        held_out);
      for (size_t i = 0; i < held_out.size(); ++i)
        members_[trial.member].predictions[held_out[i]] = predictions[i];
    });
  }

  double ComputeRowError(int row, double prediction) const {
    return std::abs((is_relative_ ? std::log(std::max(prediction, 1e-300)) : prediction) -
                    scaled_metric_[row]);
  }

  // Returns the sum of the held-out errors of `member`. Adds their number to `*count` if it is not
  // null.
  double ComputeTotalError(const BlendMember& member, double* count = nullptr) const {
    double sum = 1e-300;
    for (const int row : held_out_) {
      if (std::isnan(member.predictions[row])) continue;
      sum += ComputeRowError(row, member.predictions[row]);
      if (count != nullptr) ++*count;
    }
    return sum;
  }

  // Weights each member of `region` by (minimum error / its error) ^ sqrt(held-out row count),
  // normalized to sum to 1.
  void SetBlendWeights(size_t region) {
    std::vector<std::pair<BlendMember*, double>> errors;
    double count = 0;
    for (BlendMember& member : members_) {
      if (member.region == region)
        errors.emplace_back(&member, ComputeTotalError(member, errors.empty() ? &count : nullptr));
    }
    const double min_error =
        std::ranges::min(errors, {}, &std::pair<BlendMember*, double>::second).second;
    double total = 0;
    for (const auto& [member, error] : errors) {
      const double weight = std::pow(min_error / error, std::sqrt(count));
      // On a large table, a second member gains little and doubles the fitting time.
      const double min_weight =
          static_cast<double>(rows_.size()) > 2 * kMaxRowsPerFold ? 1 : kMinBlendWeight;
      total += member->blend_weight = weight < min_weight ? 0 : weight;
    }
    for (const auto& [member, error] : errors) member->blend_weight /= total;
  }

  double ComputeBlendedPrediction(int row) const {
    double blend = 0;
    for (const BlendMember& member : members_)
      blend +=
          std::isnan(member.predictions[row]) ? 0 : member.blend_weight * member.predictions[row];
    return blend;
  }

  std::vector<double> ComputeBlendErrors() const {
    return MapElements(
        held_out_, [&](int row) { return ComputeRowError(row, ComputeBlendedPrediction(row)); });
  }

  // Returns whether `errors` are significantly lower than those of predicting the median.
  bool IsInformative(const std::vector<double>& errors) const {
    std::vector<double> values = GatherElements(scaled_metric_, rows_);
    std::ranges::sort(values);
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < errors.size(); ++i) {
      const double gain = kInformativeErrorRatio *
                              std::abs(scaled_metric_[held_out_[i]] - values[values.size() / 2]) -
                          errors[i];
      sum += gain;
      squares += gain * gain;
    }
    return sum >
           3 * std::sqrt(std::max(0.0, squares - sum * sum / static_cast<double>(errors.size())));
  }

  proto::Estimator SummarizeErrors(const std::vector<double>& all_errors,
                                   const std::vector<Draw>& draws) const {
    std::vector<double> errors;
    for (size_t i = 0; i < all_errors.size(); ++i) {
      if (draws.empty() || draws[held_out_[i]] != Draw::kActive) errors.push_back(all_errors[i]);
    }
    if (errors.size() < kMinRowsForInterval) errors = all_errors;
    proto::Estimator estimator;
    estimator.set_is_relative(is_relative_);
    estimator.set_margin(ComputeConformalMargin(errors));
    estimator.set_mean_error(ComputeMean(errors));
    estimator.set_is_informative(IsInformative(all_errors));
    const auto pairs = MapElements(held_out_, [&](int row) {
      return std::pair(sample_.metric[row], ComputeBlendedPrediction(row));
    });
    StoreHeldOutPairs(pairs, estimator);
    return estimator;
  }

  std::vector<FittedRegression> FitSelectedRegressions() {
    std::vector<BlendTrial*> selected;
    for (BlendTrial& trial : trials_) {
      if (members_[trial.member].blend_weight != 0) selected.push_back(&trial);
    }
    return MapInParallel(selected.size(), [&](int i) {
      BlendTrial& trial = *selected[i];
      if (!trial.fitted) trial.fitted = FitRegression(sample_, trial.form, trial.region.rows);
      FittedRegression fitted = *trial.fitted;
      *fitted.regression.mutable_region() = trial.region.tests;
      fitted.regression.set_blend_weight(members_[trial.member].blend_weight);
      return fitted;
    });
  }

  const MetricSample& sample_;
  const Matrix& x_;
  bool is_wide_;
  std::vector<int> rows_;
  bool is_relative_;
  std::vector<double> scaled_metric_;  // The metric, or its logarithm if errors are relative.
  std::vector<Fold> folds_;
  std::vector<int> held_out_;
  std::vector<BlendMember> members_;  // The last member is the single tally.
  std::vector<BlendTrial> trials_;
};

}  // namespace

double ComputeConformalMargin(std::vector<double> errors) {
  constexpr double kCoverage = 0.9;
  std::ranges::sort(errors);
  const auto rank =
      static_cast<size_t>(std::ceil(kCoverage * static_cast<double>(errors.size() + 1) - 1e-9));
  return errors[std::min(rank, errors.size()) - 1];
}

FittedEstimator FitBlend(const MetricSample& sample, const std::vector<int>& rows,
                         const std::vector<Draw>& draws) {
  return BlendFitter(sample, rows).FitEstimator(draws);
}

}  // namespace espalier
