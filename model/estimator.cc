#include "model/estimator.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>

#include "absl/container/fixed_array.h"
#include "base/vectors.h"

namespace espalier {
namespace {

bool PassesTest(const proto::OptionTest& test, KeyLookup keys) {
  const int64_t key = keys(test.option());
  return test.is_negated() != (test.categories().empty()
                                   ? key > test.limit()
                                   : std::ranges::binary_search(test.categories(), key));
}

// Returns the position of `key` on a scale where `low` is 0 and `high` is 1.
double ComputeInterpolationFraction(int64_t key, int64_t low, int64_t high) {
  const auto from = static_cast<double>(low);
  return (static_cast<double>(key) - from) / std::max(1.0, static_cast<double>(high) - from);
}

double ComputeTermFraction(const proto::OptionTest& term, KeyLookup keys) {
  if (!PassesTest(term, keys)) return 0;
  return term.has_gap_end() ? std::min(1.0, ComputeInterpolationFraction(
                                                keys(term.option()), term.limit(), term.gap_end()))
                            : 1;
}

double ComputeFormulaWeight(const proto::FormulaTerm& term, KeyLookup keys) {
  return PassesAllTests(term.all_of(), keys) &&
                 std::ranges::any_of(
                     term.any_of(),
                     [&](const proto::OptionTest& test) { return PassesTest(test, keys); })
             ? term.weight()
             : 0;
}

// Appends `term` to `tally`, split into copies if its weight exceeds kMaxWeight.
void AddTerm(Term term, Tally& tally) {
  for (int remainder = term.weight; remainder != 0 && tally.terms.size() <= kMaxIndexCount;
       remainder -= term.weight) {
    term.weight = std::clamp(remainder, -kMaxWeight, kMaxWeight);
    tally.terms.push_back(term);
  }
}

Kernel MakeKernel(const proto::Estimators& estimators, const proto::Regression& regression) {
  const size_t point_count = regression.coefficients_size();
  std::vector<KernelFeature> features(regression.kernel_axes_size());
  for (int i = 0; i < regression.kernel_axes_size(); ++i)
    features[i] = {reinterpret_cast<const uint8_t*>(regression.points().data()) + i * point_count,
                   estimators.axes(regression.kernel_axes(i)).span(), regression.kernel_weights(i),
                   regression.square_weights(i)};
  return {point_count, std::move(features)};
}

}  // namespace

proto::OptionTest ToProto(const Test& test, bool is_negated) {
  proto::OptionTest out;
  out.set_option(test.operand);
  out.set_limit(test.limit);
  out.mutable_categories()->Add(test.categories.begin(), test.categories.end());
  out.set_is_negated(is_negated);
  return out;
}

Test FromProto(const proto::OptionTest& test) {
  return {test.categories().empty() ? TestKind::kAbove : TestKind::kInSet,
          test.option(),
          test.limit(),
          {test.categories().begin(), test.categories().end()}};
}

bool PassesAllTests(const OptionTests& tests, KeyLookup keys) {
  return std::ranges::all_of(tests,
                             [&](const proto::OptionTest& test) { return PassesTest(test, keys); });
}

float ComputeAxisPosition(const proto::Axis& axis, int64_t key) {
  const auto get_bin = [&](int index) {
    return static_cast<float>(static_cast<uint8_t>(axis.bins()[index]));
  };
  // Fast path for Boolean options, which most axes are.
  if (axis.keys_size() == 2 && axis.keys(0) == 0 && axis.keys(1) == 1 &&
      static_cast<uint64_t>(key) <= 1)
    return get_bin(static_cast<int>(key));
  const int above =
      static_cast<int>(std::ranges::lower_bound(axis.keys(), key) - axis.keys().begin());
  if (above < axis.keys_size() && axis.keys(above) == key) return get_bin(above);
  if (axis.span() == 0) return -1;
  if (above == axis.keys_size()) return get_bin(above - 1);
  if (above == 0 || axis.keys(above - 1) == kAbsent) return get_bin(above);
  return std::lerp(get_bin(above - 1), get_bin(above),
                   static_cast<float>(
                       ComputeInterpolationFraction(key, axis.keys(above - 1), axis.keys(above))));
}

std::vector<Value> ToValues(const proto::Reference& reference) {
  return reference.keys() | std::views::transform([](int64_t key) { return Value{key}; }) |
         std::ranges::to<std::vector>();
}

double ApplyPowerTransform(double value, double power) {
  return power == 0 ? std::log(value) : std::pow(value, power);
}

Regressor::Regressor(const proto::Estimators& estimators, const proto::Regression& regression)
    : regression_(&regression), kernel_(MakeKernel(estimators, regression)) {
  for (int i = 0; i < regression.formulas_size(); ++i) {
    for (const OptionTests* tests :
         {&regression.formulas(i).all_of(), &regression.formulas(i).any_of()}) {
      for (const proto::OptionTest& test : *tests) formulas_.emplace_back(test.option(), i);
    }
  }
  std::ranges::sort(formulas_);
}

double Regressor::SumWeights(KeyLookup keys) const {
  double weight = 0;
  for (int i = 0; i < regression_->terms_size(); ++i)
    weight += ComputeTermFraction(regression_->terms(i), keys) * regression_->weights(i);
  for (const proto::FormulaTerm& term : regression_->formulas())
    weight += ComputeFormulaWeight(term, keys);
  return weight;
}

double Regressor::SumWeights(KeyLookup keys, std::span<const Level> levels) const {
  const OptionTests& terms = regression_->terms();
  double weight = 0;
  std::vector<int> formulas;
  for (const Level& level : levels) {
    for (auto i = static_cast<int>(
             std::ranges::lower_bound(terms, level.option, {}, &proto::OptionTest::option) -
             terms.begin());
         i < terms.size() && terms[i].option() == level.option; ++i)
      weight += ComputeTermFraction(terms[i], keys) * regression_->weights(i);
    for (auto it = std::ranges::lower_bound(formulas_, std::pair(level.option, 0));
         it != formulas_.end() && it->first == level.option; ++it)
      formulas.push_back(it->second);
  }
  SortAndDeduplicate(formulas);
  for (const int formula : formulas)
    weight += ComputeFormulaWeight(regression_->formulas(formula), keys);
  return weight;
}

double Regressor::EvaluateGaussianProcess(std::span<const float> positions) const {
  absl::FixedArray<float, 64> kernel_positions(regression_->kernel_axes_size());
  for (int i = 0; i < regression_->kernel_axes_size(); ++i)
    kernel_positions[i] = positions[regression_->kernel_axes(i)];
  return regression_->scale() *
         kernel_.ComputeWeightedSum(kernel_positions.data(), regression_->coefficients().data());
}

double Regressor::CombineComponents(double weight, double process) const {
  return regression_->intercept() + regression_->unit() * weight + process;
}

double Regressor::ToMetric(double sum) const {
  sum = std::clamp(sum, regression_->min_sum(), regression_->max_sum());
  if (regression_->power() == 1) return sum;
  return regression_->power() == 0 ? std::exp(sum) : std::pow(sum, 1 / regression_->power());
}

Estimators::Estimators(proto::Estimators stored)
    : stored_(std::make_shared<const proto::Estimators>(std::move(stored))) {
  for (const proto::Axis& axis : stored_->axes()) options_.push_back(axis.option());
  for (const proto::Estimator& estimator : stored_->per_metric()) {
    std::vector<Regressor>& regressors = regressors_.emplace_back();
    for (const proto::Regression& regression : estimator.regressions()) {
      regressors.emplace_back(*stored_, regression);
      std::vector<const OptionTests*> test_lists = {&regression.region(), &regression.terms()};
      for (const proto::FormulaTerm& term : regression.formulas())
        test_lists.insert(test_lists.end(), {&term.all_of(), &term.any_of()});
      for (const OptionTests* tests : test_lists) {
        for (const proto::OptionTest& test : *tests) options_.push_back(test.option());
      }
    }
  }
  SortAndDeduplicate(options_);
}

int Estimators::FindMetric(absl::string_view metric) const {
  for (int i = 0; i < size(); ++i) {
    if (stored_->per_metric(i).metric() == metric) return i;
  }
  return -1;
}

Estimates Estimators::EstimateMetrics(KeyLookup keys) const {
  const Positions positions = ComputePositions(keys);
  Estimates estimates = BlendRegressions(keys, [&](const Regressor& regressor) {
    return regressor.CombineComponents(regressor.SumWeights(keys),
                                       regressor.EvaluateGaussianProcess(positions));
  });
  for (int metric = 0; metric < size(); ++metric) {
    double variance = 0;
    for (const proto::OptionVariance& option_variance : stored_->per_metric(metric).variances())
      variance += keys(option_variance.option()) != option_variance.base_key()
                      ? option_variance.variance()
                      : 0;
    if (variance > 0)
      estimates.margins[metric] = std::hypot(estimates.margins[metric], std::sqrt(variance));
  }
  return estimates;
}

Estimators::Positions Estimators::ComputePositions(KeyLookup keys) const {
  Positions positions;
  for (const proto::Axis& axis : stored_->axes())
    positions.push_back(ComputeAxisPosition(axis, keys(axis.option())));
  return positions;
}

Estimates Estimators::BlendRegressions(
    KeyLookup keys, absl::FunctionRef<double(const Regressor&)> compute_sum) const {
  Estimates estimates;
  for (int metric = 0; metric < size(); ++metric) {
    estimates.values.push_back(0);
    estimates.margins.push_back(stored_->per_metric(metric).margin());
    for (const Regressor& regressor : regressors_[metric]) {
      if (PassesAllTests(regressor.regression().region(), keys))
        estimates.values[metric] +=
            regressor.regression().blend_weight() * regressor.ToMetric(compute_sum(regressor));
    }
  }
  return estimates;
}

const proto::FailureCause* Estimators::FindFailureCause(KeyLookup keys) const {
  for (const proto::FailureCause& cause : stored_->failure_causes()) {
    if (std::ranges::none_of(
            cause.tests(),
            [&](const proto::OptionTest& test) { return keys(test.option()) < kAbsent; }) &&
        PassesAllTests(cause.tests(), keys))
      return &cause;
  }
  return nullptr;
}

IntervalEstimate MakeIntervalEstimate(const proto::Estimator& estimator, double value,
                                      double margin) {
  if (!estimator.is_relative()) return {value, value - margin, value + margin};
  const double ratio = std::exp(margin);
  return {value, std::min(value / ratio, value * ratio), std::max(value / ratio, value * ratio)};
}

const proto::OptionVariance* FindOptionVariance(const proto::Estimator& estimator, int option) {
  const auto found =
      std::ranges::lower_bound(estimator.variances(), option, {}, &proto::OptionVariance::option);
  return found != estimator.variances().end() && found->option() == option ? &*found : nullptr;
}

Tally ToTally(const proto::Estimator& estimator, const proto::Regression& regression) {
  Tally tally = {
      {}, estimator.metric(), regression.intercept(), regression.unit(), regression.power() == 0};
  for (int i = 0; i < regression.terms_size(); ++i)
    AddTerm({FromProto(regression.terms(i)), regression.weights(i)}, tally);
  for (const proto::FormulaTerm& formula : regression.formulas()) {
    AddTerm({.test = FromProto(formula.any_of(0)),
             .weight = formula.weight(),
             .or_else = formula.any_of() | std::views::drop(1) | std::views::transform(FromProto) |
                        std::ranges::to<std::vector>(),
             .all_of = formula.all_of() | std::views::transform(FromProto) |
                       std::ranges::to<std::vector>()},
            tally);
  }
  return tally;
}

}  // namespace espalier
