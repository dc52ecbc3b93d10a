#include "trainer/learn/cost/cost_estimator.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/parallel.h"
#include "base/random.h"
#include "base/statistics.h"
#include "base/status.h"
#include "trainer/learn/cost/outliers.h"
#include "trainer/learn/cost/part_costs.h"
#include "trainer/learn/cost/totals.h"
#include "trainer/learn/cost/update.h"
#include "trainer/learn/estimators/ensemble.h"
#include "trainer/learn/estimators/evidence.h"

namespace espalier {
namespace {

// The z-score of a two-sided 90% interval.
constexpr double kMarginZScore = 1.645;
// In a build with hundreds of changes, a part attributed to the wrong option is often still
// counted. In a small edit it is not, so small edits have larger errors than the held-out builds
// indicate.
constexpr double kEditInflationFactor = 1.3;
// Ten folds keep most builds in each training set. Above kMaxSizesForAllFolds part sizes in total,
// only one fold is evaluated.
constexpr int kCostFoldCount = 10;
constexpr size_t kMaxSizesForAllFolds = 4'000'000;

class CostFitter {
 public:
  CostFitter(const CostRequest& request, const std::string& metric)
      : request_(request),
        dataset_(request.dataset),
        metric_(metric),
        totals_(dataset_.outcomes.metrics.at(metric)),
        parts_(dataset_.parts.contains(metric) ? &dataset_.parts.at(metric) : nullptr),
        all_literal_rows_(request.terms, dataset_.options, MakeIndexRange(dataset_.row_count())) {}

  absl::StatusOr<CostEstimator> FitEstimator() && {
    if (request_.prior != nullptr && parts_ != nullptr) {
      ASSIGN_OR_RETURN(prior_costs_,
                       ReadPriorCosts(*request_.prior, metric_, dataset_, all_literal_rows_));
    }
    CostEstimator fitted = {
        {}, std::vector<std::optional<std::pair<double, double>>>(dataset_.row_count())};
    const std::vector<std::vector<int>> folds = SplitIntoFolds();
    Costs costs;
    RunParallelLoop(static_cast<int>(folds.size()) + 1, [&](int fit) {
      std::vector<int> rows = request_.rows;
      if (fit == 0) {
        costs = FitCosts(rows);
        return;
      }
      std::erase_if(rows, [&](int row) { return std::ranges::contains(folds[fit - 1], row); });
      const Costs fold_costs = FitCosts(rows);
      const std::vector<double> sums = fold_costs.ComputeSums(all_literal_rows_);
      for (const int row : folds[fit - 1])
        fitted.held_out[row] = {sums[row], std::sqrt(ComputeVariance(fold_costs, row))};
    });
    if (parts_ != nullptr)
      extra_margins_ = ComputeOutlierMargins(ComputeBuildErrors(costs, fitted));
    const double factor = CalibrateMargins(fitted);
    SetTally(costs, fitted.estimator);
    fitted.estimator.set_margin(factor * std::sqrt(costs.noise));
    for (int option = 0; option < std::ssize(costs.variances); ++option) {
      if (costs.variances[option] == 0) continue;
      proto::OptionVariance& entry = *fitted.estimator.add_variances();
      entry.set_option(option);
      entry.set_base_key(dataset_.values[option][request_.rows[0]]);
      entry.set_variance(
          static_cast<float>(factor * factor * costs.variances[option] + GetExtraVariance(option)));
    }
    if (parts_ != nullptr)
      fitted.estimator.set_parts(SerializePartCosts(std::move(costs), request_.terms));
    fitted.estimator.set_used_prior(prior_costs_.has_value());
    return fitted;
  }

 private:
  std::vector<std::vector<int>> SplitIntoFolds() const {
    std::vector<int> others(request_.rows.begin() + 1, request_.rows.end());
    Random(request_.seed).ShuffleItems(others);
    // Stratify by draw kind, so that the uniformly sampled rows are spread over the folds.
    std::ranges::stable_sort(others, {}, [&](int row) { return dataset_.outcomes.draws[row]; });
    size_t size_count = 0;
    for (size_t row = 0; parts_ != nullptr && row < parts_->rows.size(); ++row)
      size_count += parts_->rows[row].size();
    std::vector<std::vector<int>> folds(
        request_.is_one_at_a_time ? 0 : std::min<size_t>(kCostFoldCount, others.size()));
    for (size_t i = 0; i < others.size() && !folds.empty(); ++i)
      folds[i % folds.size()].push_back(others[i]);
    if (size_count > kMaxSizesForAllFolds && !folds.empty()) folds.resize(1);
    return folds;
  }

  Costs FitCosts(const std::vector<int>& rows) const {
    const LiteralRows literals(request_.terms, dataset_.options, rows);
    std::vector<double> totals;
    totals.reserve(rows.size());
    for (const int row : rows) totals.push_back(totals_[row]);
    if (literals.enabling().empty()) return {{{{}, totals[0]}}};
    if (parts_ == nullptr) return FitCostsFromTotals(literals, totals);
    const PartsSample sample = {*parts_,
                                rows,
                                request_.max_tests,
                                request_.seed,
                                rows == request_.rows,
                                FindArrayLengths(dataset_, rows, literals)};
    return prior_costs_ ? UpdateCosts(literals, sample, *prior_costs_)
                        : FitCostsFromParts(literals, sample);
  }

  std::vector<int> FindChangedOptions(int row) const {
    std::vector<int> options = MakeIndexRange(dataset_.options.size());
    std::erase_if(options, [&](int option) {
      return dataset_.values[option][row] == dataset_.values[option][request_.rows[0]];
    });
    return options;
  }

  // Returns the variance of the estimate of `row`. An option without a variance gets the maximum.
  double ComputeVariance(const Costs& costs, int row) const {
    const double max_variance = costs.variances.empty() ? 1 : std::ranges::max(costs.variances);
    double variance = costs.noise + 1e-300;
    for (const int option : FindChangedOptions(row)) {
      variance += option < std::ssize(costs.variances) && costs.variances[option] > 0
                      ? costs.variances[option]
                      : max_variance;
    }
    return variance;
  }

  // Returns the errors of the held-out builds, and of those excluded from `costs` as recompiled.
  std::vector<BuildError> ComputeBuildErrors(const Costs& costs,
                                             const CostEstimator& fitted) const {
    const std::vector<double> sums = costs.ComputeSums(all_literal_rows_);
    std::vector<BuildError> errors;
    for (int row = 0; row < dataset_.row_count(); ++row) {
      const bool is_excluded =
          dataset_.outcomes.failed[row] == 0 && !std::ranges::contains(request_.rows, row);
      if (!fitted.held_out[row] && !is_excluded) continue;
      const auto [estimate, deviation] = fitted.held_out[row].value_or(
          std::pair(sums[row], std::sqrt(ComputeVariance(costs, row))));
      errors.push_back({std::abs(estimate - totals_[row]), deviation, FindChangedOptions(row)});
    }
    return errors;
  }

  double GetExtraVariance(int option) const {
    const auto found = extra_margins_.find(option);
    return found == extra_margins_.end() ? 0 : found->second * found->second;
  }

  double ComputeExtraMargin(int row) const {
    double variance = 0;
    for (const int option : FindChangedOptions(row)) variance += GetExtraVariance(option);
    return std::sqrt(variance);
  }

  // Returns the factor on the standard deviations that covers 90% of the held-out errors, both over
  // all rows and over the uniform rows. Sets the held-out margins and error statistics of `fitted`.
  double CalibrateMargins(CostEstimator& fitted) const {
    constexpr size_t kMinUniformRows = 4;
    std::array<std::vector<double>, 2> ratios;
    std::array<std::vector<double>, 2> errors;
    std::vector<std::pair<double, double>> pairs;
    for (int row = 0; row < dataset_.row_count(); ++row) {
      if (!fitted.held_out[row]) continue;
      pairs.emplace_back(totals_[row], fitted.held_out[row]->first);
      const double error = std::abs(fitted.held_out[row]->first - totals_[row]);
      for (int i = 0; i < (dataset_.outcomes.draws[row] == Draw::kActive ? 1 : 2); ++i) {
        ratios[i].push_back(error / fitted.held_out[row]->second);
        errors[i].push_back(error);
      }
    }
    StoreHeldOutPairs(pairs, fitted.estimator);
    const size_t typical = errors[1].size() < kMinUniformRows ? 0 : 1;
    double factor = parts_ == nullptr ? kMarginZScore : 0;
    if (errors[0].empty()) return factor;
    factor = std::max(
        {factor, (parts_ != nullptr ? kEditInflationFactor : 1) * ComputeConformalMargin(ratios[0]),
         ComputeConformalMargin(ratios[typical])});
    for (int row = 0; row < dataset_.row_count(); ++row) {
      if (!fitted.held_out[row]) continue;
      double& margin = fitted.held_out[row]->second;
      margin = std::hypot(factor * margin, ComputeExtraMargin(row));
    }
    fitted.estimator.set_mean_error(ComputeMean(errors[typical]));
    fitted.estimator.set_held_out_margin(ComputeConformalMargin(errors[typical]));
    return factor;
  }

  // Adds `formula` to `terms` without negated literals, using [!x && f] = [f] - [x && f]. The
  // negation of a tristate test is itself a test, and is not expanded.
  void ExpandNegations(LiteralFormula formula, double cost,
                       std::map<LiteralFormula, double>& terms) const {
    const auto negation = std::ranges::find_if(
        formula.all_of, [&](int literal) { return !MakeLiteralTest(literal); });
    if (negation == formula.all_of.end()) {
      terms[formula] += cost;
      return;
    }
    *negation ^= 1;
    ExpandNegations(formula, -cost, terms);
    formula.all_of.erase(negation);
    ExpandNegations(std::move(formula), cost, terms);
  }

  std::optional<Test> MakeLiteralTest(int literal) const {
    Test test = request_.terms.test(literal / 2);
    const Option& option = dataset_.options[test.operand];
    if (literal % 2 == 0) return test;
    if (option.kind != OptionKind::kTristate) return std::nullopt;
    std::vector<int> others = MakeIndexRange(option.categories.size());
    std::erase_if(others, [&](int key) { return PassesTest(test, key); });
    test.categories = std::move(others);
    return test;
  }

  void SetTally(const Costs& costs, proto::Estimator& estimator) const {
    // A large weight is split into at most kMaxCopies terms, and the sum must fit in 32 bits.
    constexpr double kMaxCopies = 16;
    constexpr double kMaxSum = 1e9;
    std::map<LiteralFormula, double> terms;
    for (const auto& [formula, cost] : costs.terms) ExpandNegations(formula, cost, terms);
    terms.erase(LiteralFormula());
    double unit = 1e-300;
    double sum = 0;
    for (const auto& [formula, cost] : terms)
      unit = std::max(
          {unit, std::abs(cost) / (kMaxCopies * kMaxWeight), (sum += std::abs(cost)) / kMaxSum});
    proto::Regression& regression = *estimator.add_regressions();
    regression.set_unit(unit);
    estimator.set_decimals(RoundUnitToDecimals(
        std::ranges::all_of(request_.rows,
                            [&](int row) { return totals_[row] == std::round(totals_[row]); }),
        regression));
    std::vector<std::pair<Test, int>> single_test_terms;
    for (const auto& [formula, cost] : terms) {
      const int weight = static_cast<int>(std::lround(cost / regression.unit()));
      proto::FormulaTerm term;
      for (const int literal : formula.any_of)
        *term.add_any_of() = ToProto(*MakeLiteralTest(literal));
      for (const int literal : formula.all_of)
        *(term.any_of().empty() ? term.add_any_of() : term.add_all_of()) =
            ToProto(*MakeLiteralTest(literal));
      term.set_weight(weight);
      if (weight == 0) continue;
      if (term.any_of_size() + term.all_of_size() == 1) {
        single_test_terms.emplace_back(FromProto(term.any_of(0)), weight);
      } else {
        *regression.add_formulas() = std::move(term);
      }
    }
    std::ranges::stable_sort(single_test_terms, {},
                             [](const auto& term) { return term.first.operand; });
    for (const auto& [test, weight] : single_test_terms) {
      *regression.add_terms() = ToProto(test);
      regression.add_weights(weight);
    }
    AnchorIntercept(estimator.decimals(), regression);
  }

  // Sets the intercept so that the estimate of the base equals its measurement.
  void AnchorIntercept(int decimals, proto::Regression& regression) const {
    regression.set_blend_weight(1);
    regression.set_power(1);
    regression.set_min_sum(-INFINITY);
    regression.set_max_sum(INFINITY);
    const int base = request_.rows[0];
    const double sum = regression.unit() * Regressor({}, regression).SumWeights([&](int option) {
      return dataset_.values[option][base];
    });
    const double scale = std::pow(10, decimals);
    regression.set_intercept(std::round((totals_[base] - sum) * scale) / scale);
  }

  const CostRequest& request_;
  const Dataset& dataset_;
  const std::string& metric_;

  const std::vector<double>& totals_;
  const Parts* parts_;
  LiteralRows all_literal_rows_;
  std::optional<PriorCosts> prior_costs_;
  std::map<int, double> extra_margins_;  // By option, from ComputeOutlierMargins.
};

}  // namespace

absl::StatusOr<CostEstimator> FitCostEstimator(const CostRequest& request,
                                               const std::string& metric) {
  return CostFitter(request, metric).FitEstimator();
}

}  // namespace espalier
