#include "trainer/learn/certificate.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <optional>

#include "base/messages.h"
#include "base/parameter.h"
#include "base/random.h"
#include "base/status.h"
#include "base/vectors.h"
#include "model/model.h"
#include "trainer/learn/cutoff.h"

namespace espalier {
namespace {

// Bounds on the fraction of rows that is held out. A smaller fraction would certify little, and a
// larger one would leave too few training rows.
constexpr double kMinHeldOutFraction = 0.25;
constexpr double kMaxHeldOutFraction = 0.5;
// Target number of accepted held-out rows, as a multiple of the minimum. It tolerates a few false
// accepts.
constexpr double kOversamplingFactor = 5;
// The tested cutoffs are evenly spaced in logit space.
constexpr double kStrictestLogit = 8;
constexpr double kLogitStep = 0.125;
constexpr int kCutoffCount = 96;

double ComputeCutoff(int step) { return ComputeSigmoid(kStrictestLogit - step * kLogitStep); }

Proportion ComputeSafety(double cutoff, const std::vector<LabeledPrediction>& predictions) {
  Proportion safety;
  for (const LabeledPrediction& prediction : predictions) {
    if (prediction.probability < cutoff) continue;
    ++safety.denominator;
    safety.numerator += prediction.acceptable ? 1 : 0;
  }
  return safety;
}

int FindFirstStep(const std::vector<LabeledPrediction>& out_of_fold, size_t held_out_count) {
  const double scale =
      static_cast<double>(held_out_count) / static_cast<double>(out_of_fold.size());
  int first_step = 0;
  double best_bound = 0;
  for (int step = 0; step < kCutoffCount; ++step) {
    // Add one false accept, so that a small error-free sample does not get the best bound.
    const Proportion observed = ComputeSafety(ComputeCutoff(step), out_of_fold);
    const double bound =
        ComputeRateLowerBound({observed.numerator * scale, observed.denominator * scale + 1});
    if (bound > best_bound) {
      best_bound = bound;
      first_step = step;
    }
  }
  return first_step;
}

}  // namespace

// With no false accept, the lower bound is 0.05^(1 / accepted).
int ComputeMinAcceptedRows(double safety) {
  return static_cast<int>(std::min(1e9, std::ceil(std::log(0.05) / std::log(safety))));
}

std::vector<double> ListCertifiableCutoffs() {
  return MapElements(MakeIndexRange(kCutoffCount), ComputeCutoff);
}

absl::StatusOr<RowSplit> SplitHeldOutRows(int row_count, double base_rate, double safety,
                                          uint64_t seed) {
  const int min_accepted = ComputeMinAcceptedRows(safety);
  if (row_count * kMaxHeldOutFraction * base_rate < min_accepted) {
    return FailedPreconditionError(
        "%s %s needs at least %d accepted rows in the held-out set; with %s of rows acceptable, "
        "that requires at least %.0f rows, and there are %d. Measure more randomly sampled "
        "configurations, or request a lower safety",
        FormatParameter("safety"), FormatNumber(safety), min_accepted, FormatPercent(base_rate),
        std::ceil(min_accepted / base_rate / kMaxHeldOutFraction), row_count);
  }
  const double held_out_fraction =
      std::clamp(kOversamplingFactor * min_accepted / (base_rate * row_count), kMinHeldOutFraction,
                 kMaxHeldOutFraction);
  const std::vector<int> rows = MakeIndexRange(row_count);
  const std::vector<int> held_out =
      Random(DeriveSeed(seed, 0))
          .DrawSubset(rows, static_cast<size_t>(held_out_fraction * row_count));
  return RowSplit{ComputeDifference(rows, held_out), held_out};
}

absl::StatusOr<CertifiedCutoff> CertifyCutoff(const std::vector<LabeledPrediction>& out_of_fold,
                                              const std::vector<LabeledPrediction>& held_out,
                                              double safety) {
  const int first_step = FindFirstStep(out_of_fold, held_out.size());
  std::optional<CertifiedCutoff> passed;
  for (int step = first_step; step < kCutoffCount; ++step) {
    const Proportion tested = ComputeSafety(ComputeCutoff(step), held_out);
    if (ComputeRateLowerBound(tested) < safety) break;
    // A lower cutoff that accepts no additional acceptable row only adds risk.
    if (!passed || tested.numerator > passed->safety.numerator)
      passed = {ComputeCutoff(step), tested};
  }
  if (passed) return *passed;

  const Proportion tested = ComputeSafety(ComputeCutoff(first_step), held_out);
  std::string advice =
      "Measure more configurations to improve the model, or request a lower safety";
  for (double growth_factor = 1.25;
       growth_factor < 1000 && tested.numerator > safety * tested.denominator;
       growth_factor *= 1.25) {
    if (ComputeRateLowerBound(
            {tested.numerator * growth_factor, tested.denominator * growth_factor}) < safety)
      continue;
    advice = std::format(
        "At this rate it needs about {:.0f} held-out rows, or {:.1f} times as many rows; "
        "alternatively, request a lower safety",
        growth_factor * static_cast<double>(held_out.size()), growth_factor);
    break;
  }
  return FailedPreconditionError(
      "cannot certify %s %s: of %d held-out rows, the model accepted %.0f, of which %.0f were "
      "acceptable, so the lower bound on safety is only %s. No model was written. %s. Retrying "
      "with other seeds until one passes invalidates the certificate",
      FormatParameter("safety"), FormatNumber(safety), held_out.size(), tested.denominator,
      tested.numerator, FormatPercent(ComputeRateLowerBound(tested)), advice);
}

}  // namespace espalier
