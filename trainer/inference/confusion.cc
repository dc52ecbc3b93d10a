#include "trainer/inference/confusion.h"

#include <algorithm>
#include <cmath>

#include "boost/math/special_functions/beta.hpp"

namespace espalier {
namespace {

// Tolerance for zero, as counts averaged over bootstrap samples have rounding errors.
constexpr double kNearZero = 1e-3;

// Returns the lower bound: the `tail_probability` quantile of Beta(successes, failures + 1).
double ComputeClopperPearsonBound(Proportion proportion, double tail_probability) {
  if (proportion.numerator < kNearZero) return 0;
  return boost::math::ibeta_inv(proportion.numerator,
                                std::max(0.0, proportion.denominator - proportion.numerator) + 1,
                                tail_probability);
}

proto::Rate ToRate(const RateInterval& interval) {
  proto::Rate rate;
  rate.set_value(interval.value);
  rate.set_low(interval.low);
  rate.set_high(interval.high);
  return rate;
}

proto::VerdictCounts ToCounts(const ConfusionMatrix& confusion, bool acceptable) {
  const auto round_count = [&](Verdict verdict) {
    return static_cast<int>(std::lround(confusion.count(verdict, acceptable)));
  };
  proto::VerdictCounts counts;
  counts.set_accept(round_count(Verdict::kAccept));
  counts.set_reject(round_count(Verdict::kReject));
  counts.set_unknown(round_count(Verdict::kUnknown));
  return counts;
}

}  // namespace

RateInterval EstimateRate(Proportion proportion) {
  constexpr double kTailProbability = 0.025;
  return {std::min(1.0, proportion.numerator / proportion.denominator),
          ComputeClopperPearsonBound(proportion, kTailProbability),
          1 - ComputeClopperPearsonBound(
                  {proportion.denominator - proportion.numerator, proportion.denominator},
                  kTailProbability)};
}

double ComputeRateLowerBound(Proportion proportion) {
  return ComputeClopperPearsonBound(proportion, 0.05);
}

// The two rates are independent, so their errors add in quadrature.
RateInterval ConfusionMatrix::ComputeBalancedAccuracy() const {
  if (row_count(true) == 0 || row_count(false) == 0) return EstimateRate(GetAccuracy());
  const RateInterval sensitivity = EstimateRate(GetFlexibility());
  const RateInterval specificity = EstimateRate(GetSpecificity());
  const double value = (sensitivity.value + specificity.value) / 2;
  return {
      value,
      value -
          std::hypot(sensitivity.value - sensitivity.low, specificity.value - specificity.low) / 2,
      value +
          std::hypot(sensitivity.high - sensitivity.value, specificity.high - specificity.value) /
              2};
}

proto::Scores ToScores(const ConfusionMatrix& confusion, double design_effect) {
  ConfusionMatrix effective;
  for (const Verdict verdict : {Verdict::kAccept, Verdict::kReject, Verdict::kUnknown}) {
    for (const bool acceptable : {false, true})
      effective.AddVerdict(verdict, acceptable,
                           confusion.count(verdict, acceptable) / design_effect);
  }
  proto::Scores scores;
  scores.set_rows(static_cast<int>(std::lround(confusion.row_count())));
  // Counts may be fractions, and safety needs at least one accepted row after rounding.
  if (confusion.GetSafety().denominator >= 0.5)
    *scores.mutable_safety() = ToRate(EstimateRate(effective.GetSafety()));
  if (confusion.GetFlexibility().denominator > 0)
    *scores.mutable_flexibility() = ToRate(EstimateRate(effective.GetFlexibility()));
  *scores.mutable_unknown() = ToRate(EstimateRate(effective.GetUnknownRate()));
  // With no acceptable row, never accepting would score 100%.
  if (confusion.row_count(true) > 0) {
    *scores.mutable_balanced_accuracy() = ToRate(effective.ComputeBalancedAccuracy());
    *scores.mutable_accuracy() = ToRate(EstimateRate(effective.GetAccuracy()));
  }
  *scores.mutable_acceptable() = ToCounts(confusion, true);
  *scores.mutable_unacceptable() = ToCounts(confusion, false);
  return scores;
}

}  // namespace espalier
