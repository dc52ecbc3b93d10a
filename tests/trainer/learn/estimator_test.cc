// Tests both kinds of estimator against synthetic metrics whose true values are known.

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "doctest/doctest.h"
#include "model/model_file.h"
#include "tests/support/property.h"
#include "tests/support/switches.h"
#include "tests/support/temporary_directory.h"
#include "trainer/learn/estimators/ensemble.h"
#include "trainer/learn/estimators/estimators.h"
#include "trainer/learn/train.h"

namespace espalier {
namespace {

using MetricFunction = std::function<double(Switches)>;

constexpr int kSwitchCount = 10;

// Switch i costs 100 * (i + 1).
double ComputeAdditiveMetric(Switches switches) {
  double sum = 5000;
  for (int i = 0; i < kSwitchCount; ++i) sum += (switches >> i & 1) * 100 * (i + 1);
  return sum;
}

// Returns a deterministic pseudorandom number in [0, 1) for `switches`.
double ComputeNoise(Switches switches) { return Random(switches).DrawUniform(); }

Model TrainEstimator(const std::vector<Switches>& rows, const MetricFunction& metric,
                     const TrainOptions& options = {}) {
  Dataset dataset = MakeTestDataset(MakeSwitchTable(rows, kSwitchCount, metric), "t <= p50");
  dataset.objectives[0].clauses[0].limit.value = NAN;  // Without a budget, no rules are learned.
  return RequireValue(TrainDataset(dataset, options));
}

IntervalEstimate EstimateSwitches(const Model& model, Switches switches) {
  const Estimates estimates = model.estimators.EstimateMetrics(
      [&](int option) { return switches >> (model.options[option].name[0] - 'a') & 1; });
  return MakeIntervalEstimate(model.estimators[0], estimates[0], estimates.margins[0]);
}

// Returns the mean relative error over all configurations.
double ComputeMeanRelativeError(const Model& model, const MetricFunction& metric) {
  double sum = 0;
  for (Switches switches = 0; switches < 1U << kSwitchCount; ++switches)
    sum += std::abs(EstimateSwitches(model, switches).value / metric(switches) - 1);
  return sum / (1U << kSwitchCount);
}

// Returns the base, with every switch off, followed by each switch on alone.
std::vector<Switches> MakeOneAtATimeRows() {
  std::vector<Switches> rows = {0};
  for (int i = 0; i < kSwitchCount; ++i) rows.push_back(1U << i);
  return rows;
}

TEST_CASE("the conformal margin covers a held-out error in at least 90% of all rotations") {
  CheckProperty(50, [](Random& random, int size) {
    std::vector<double> errors(kMinRowsForInterval + 1 + size);
    std::ranges::generate(errors, [&] { return random.DrawUniform(); });
    int covered_count = 0;
    for (size_t i = 0; i < errors.size(); ++i) {
      std::ranges::rotate(errors, errors.begin() + 1);
      covered_count += errors[0] <= ComputeConformalMargin({errors.begin() + 1, errors.end()});
    }
    // It is also tight: a margin of one rank less would cover under 90%.
    return 10 * covered_count >= 9 * std::ssize(errors) &&
           10 * (covered_count - 1) < 9 * std::ssize(errors);
  });
}

TEST_CASE("an additive metric is estimated by a single tally, on unmeasured rows too") {
  Random random(1);
  const Model model = TrainEstimator(DrawSwitches(random, kSwitchCount, 60), ComputeAdditiveMetric);
  CHECK(model.estimators[0].has_decimals());
  CHECK(model.estimators[0].is_informative());
  CHECK_FALSE(model.estimators.stored().has_base());
  CHECK(ComputeMeanRelativeError(model, ComputeAdditiveMetric) < 0.001);
}

TEST_CASE("a multiplicative metric is estimated on the logarithmic scale") {
  const auto compute_metric = [](Switches switches) {
    return std::exp(ComputeAdditiveMetric(switches) / 1000);
  };
  Random random(2);
  const Model model = TrainEstimator(DrawSwitches(random, kSwitchCount, 60), compute_metric);
  CHECK(ComputeMeanRelativeError(model, compute_metric) < 0.05);
}

TEST_CASE("the intervals of a noisy metric contain about 90% of the unmeasured rows") {
  const auto compute_metric = [](Switches switches) {
    return ComputeAdditiveMetric(switches) * (1 + 0.05 * ComputeNoise(switches));
  };
  Random random(3);
  const std::vector<Switches> rows = DrawSwitches(random, kSwitchCount, 250);
  const Model model = TrainEstimator(rows, compute_metric);
  double covered_count = 0;
  for (Switches switches = 0; switches < 1U << kSwitchCount; ++switches) {
    if (std::ranges::contains(rows, switches)) continue;
    const auto [value, low, high] = EstimateSwitches(model, switches);
    covered_count += low <= compute_metric(switches) && compute_metric(switches) <= high;
  }
  CHECK(std::abs(covered_count / ((1U << kSwitchCount) - rows.size()) - 0.9) < 0.05);
}

TEST_CASE("an estimator of pure noise is not informative") {
  Random random(4);
  const Model model = TrainEstimator(DrawSwitches(random, kSwitchCount, 80), ComputeNoise);
  CHECK_FALSE(model.estimators[0].is_informative());
}

TEST_CASE("a prior of a proportional metric lowers the error on few rows") {
  const auto compute_old_metric = [](Switches switches) {
    return ComputeAdditiveMetric(switches) + 4000 * std::popcount(switches & switches >> 1);
  };
  const auto compute_metric = [&](Switches switches) { return 3 * compute_old_metric(switches); };
  Random random(5);
  const Model prior = TrainEstimator(DrawSwitches(random, kSwitchCount, 300), compute_old_metric);
  const std::vector<Switches> rows = DrawSwitches(random, kSwitchCount, 16);
  const Model model = TrainEstimator(rows, compute_metric, {.prior = &prior});
  CHECK(model.estimators[0].used_prior());
  CHECK(ComputeMeanRelativeError(model, compute_metric) <
        ComputeMeanRelativeError(TrainEstimator(rows, compute_metric), compute_metric) / 3);
}

TEST_CASE("the kernels that the teachers reuse partition the rows, on each scale") {
  Random random(6);
  const Dataset dataset = MakeTestDataset(
      MakeSwitchTable(DrawSwitches(random, kSwitchCount, 900), kSwitchCount, ComputeNoise),
      "t <= p50");
  REQUIRE(dataset.row_count() > kMaxPoints);
  const EncodedData data = EncodeOptions(dataset.options, dataset.values, dataset.row_count());
  const EstimatorFit fit = FitBlendEstimators({dataset, data, {}, {}, {"t"}});
  for (const double power : {0.0, 1.0}) {
    std::vector<int> rows;
    for (const RegionKernel& kernel : fit.kernels.at("t")) {
      if (kernel.power == power) rows.append_range(kernel.rows);
    }
    std::ranges::sort(rows);
    CHECK(rows == MakeIndexRange(dataset.row_count()));
  }
}

TEST_CASE(
    "cost estimators add up one-at-a-time measurements, with wider intervals for more changes") {
  const Model model = TrainEstimator(MakeOneAtATimeRows(), ComputeAdditiveMetric);
  REQUIRE(model.estimators.stored().has_base());
  CHECK(ComputeMeanRelativeError(model, ComputeAdditiveMetric) < 0.001);
  const auto compute_width = [&](Switches switches) {
    return EstimateSwitches(model, switches).high - EstimateSwitches(model, switches).low;
  };
  CHECK(compute_width(0b1) < compute_width(0b1111));
}

TEST_CASE("reading a model fails if its metadata does not match its options or tallies") {
  const Model model = TrainEstimator(MakeOneAtATimeRows(), ComputeAdditiveMetric);
  const auto check_damaged = [&](const std::function<void(Model&)>& damage) {
    Model damaged = model;
    damage(damaged);
    CHECK(absl::IsDataLoss(ReadModel(RequireValue(WriteModel(damaged))).status()));
  };
  const std::string bytes = RequireValue(WriteModel(model));
  CHECK(RequireValue(WriteModel(RequireValue(ReadModel(bytes)))).size() == bytes.size());
  check_damaged([](Model& damaged) {
    proto::Estimators stored = damaged.estimators.stored();
    stored.mutable_per_metric(0)->mutable_variances(0)->set_option(kSwitchCount);
    damaged.estimators = Estimators(stored);
  });
  check_damaged([](Model& damaged) {
    damaged.profiles[0].forecasts.mutable_per_metric(0)->mutable_tally()->set_tally(1000);
  });
  check_damaged([](Model& damaged) {
    proto::Clause& clause = *damaged.profiles[0].record.add_clauses();
    clause.set_metric("t");
    clause.set_comparison("=<");
  });
}

}  // namespace
}  // namespace espalier
