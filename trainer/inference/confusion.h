// A confusion matrix of verdicts against measured outcomes, and rates with confidence intervals.

#ifndef ESPALIER_TRAINER_INFERENCE_CONFUSION_H_
#define ESPALIER_TRAINER_INFERENCE_CONFUSION_H_

#include <algorithm>
#include <array>

#include "espalier/value.h"
#include "schema/results.pb.h"

namespace espalier {

struct Proportion {
  double numerator = 0;
  double denominator = 0;
};

// A rate and its confidence interval.
struct RateInterval {
  double value = 0;
  double low = 0;
  double high = 1;
};

// Returns the rate with its two-sided 95% Clopper-Pearson interval. `proportion.denominator` must
// be positive.
RateInterval EstimateRate(Proportion proportion);

// Returns the one-sided 95% Clopper-Pearson lower confidence bound of the rate.
double ComputeRateLowerBound(Proportion proportion);

// Weighted row counts by verdict and by whether the row is acceptable. An accept is a positive. A
// gate fails on unknown, so both reject and unknown are negatives.
class ConfusionMatrix {
 public:
  void AddVerdict(Verdict verdict, bool acceptable, double weight = 1) {
    counts_[static_cast<int>(verdict)][acceptable ? 1 : 0] += weight;
  }

  double count(Verdict verdict, bool acceptable) const {
    return counts_[static_cast<int>(verdict)][acceptable ? 1 : 0];
  }
  double count(Verdict verdict) const { return count(verdict, true) + count(verdict, false); }
  double row_count(bool acceptable) const {
    return count(Verdict::kAccept, acceptable) + count(Verdict::kReject, acceptable) +
           count(Verdict::kUnknown, acceptable);
  }
  double row_count() const { return row_count(true) + row_count(false); }

  // Returns the precision, TP / (TP + FP).
  Proportion GetSafety() const { return {count(Verdict::kAccept, true), count(Verdict::kAccept)}; }
  // Returns the recall, TP / (TP + FN).
  Proportion GetFlexibility() const { return {count(Verdict::kAccept, true), row_count(true)}; }
  Proportion GetUnknownRate() const { return {count(Verdict::kUnknown), row_count()}; }
  // Returns TN / (TN + FP).
  Proportion GetSpecificity() const {
    return {row_count(false) - count(Verdict::kAccept, false), row_count(false)};
  }
  Proportion GetAccuracy() const {
    return {GetFlexibility().numerator + GetSpecificity().numerator, row_count()};
  }

  // Returns the mean of flexibility and specificity, or the accuracy if one class has no rows.
  RateInterval ComputeBalancedAccuracy() const;

 private:
  std::array<std::array<double, 2>, 3> counts_ = {};
};

// With fewer rows, a rate's confidence interval spans most of [0, 1], so the rate is misleading.
inline constexpr int kMinRowsForRate = 10;

inline int SumVerdictCounts(const proto::VerdictCounts& counts) {
  return counts.accept() + counts.reject() + counts.unknown();
}
inline int CountAcceptedRows(const proto::Scores& scores) {
  return scores.acceptable().accept() + scores.unacceptable().accept();
}
inline bool HasTooFewRows(const proto::Scores& scores) {
  return std::min(CountAcceptedRows(scores), SumVerdictCounts(scores.acceptable())) <
         kMinRowsForRate;
}

// Returns the counts and rates of `confusion`. The confidence intervals use the effective sample
// size, which is the row count divided by `design_effect`.
proto::Scores ToScores(const ConfusionMatrix& confusion, double design_effect = 1);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_CONFUSION_H_
