#include "trainer/report/quality.h"

#include "absl/strings/str_format.h"
#include "base/messages.h"
#include "trainer/inference/confusion.h"

namespace espalier {

Quality AssessQuality(const proto::Profile& profile) {
  // A gate is recommended only if at most 10% of its accepts are wrong.
  constexpr double kMinGateSafety = 0.9;
  // Users disable a gate that blocks most acceptable configurations.
  constexpr double kMinGateFlexibility = 0.5;
  const proto::TrainingRecord& record = profile.training();
  if (!record.has_estimate()) {
    return {Verdict::kUnknown, "Not evaluated.",
            "This model has no estimate of its safety. Score it on other measurements with "
            "`espalier evaluate`."};
  }
  const proto::Scores& scores = record.estimate();
  if (record.is_around_product() && HasTooFewRows(scores)) {
    return {Verdict::kUnknown,
            "Too few edits were built to give rates. Go by the estimates' error.",
            absl::StrFormat("Of %s that were held out, %d were wrongly accepted. One build in "
                            "eight is an edit, so a larger --budget scores more.",
                            FormatCount(scores.rows(), "edit"), scores.unacceptable().accept())};
  }
  if (profile.rule_counts().accept() == 0) {
    return {Verdict::kReject, "Not usable as a gate.",
            "It accepts nothing. Measure more, or lower the cutoff."};
  }
  if (HasTooFewRows(scores)) {
    return {Verdict::kUnknown, "Measure more: too few rows were scored to tell.",
            absl::StrFormat("Of the %d that were scored, %d are acceptable and %d were accepted. "
                            "Measure more that are drawn uniformly.",
                            scores.rows(), SumVerdictCounts(scores.acceptable()),
                            CountAcceptedRows(scores))};
  }
  const proto::Rate& safety = scores.safety();
  const double flexibility = scores.flexibility().value();
  const std::string reason = absl::StrFormat(
      "On %s that it had not seen, %s of those it accepted met the budget, and it accepted %s of "
      "those that did.",
      FormatCount(scores.rows(), "measured configuration"), FormatPercent(safety.value()),
      FormatPercent(flexibility));
  const double safety_lower_bound =
      record.has_certificate() ? record.certificate().safety() : safety.low();
  if (safety_lower_bound >= kMinGateSafety && flexibility < kMinGateFlexibility) {
    return {Verdict::kUnknown,
            absl::StrFormat(
                "%s, but too strict to gate on: it accepts only %s of the good configurations.",
                record.has_certificate() ? "Certified" : "Safe", FormatPercent(flexibility)),
            reason};
  }
  if (record.has_certificate()) {
    return {safety_lower_bound >= kMinGateSafety ? Verdict::kAccept : Verdict::kUnknown,
            absl::StrFormat("Certified: safety is at least %s%%, with 95%% confidence.",
                            FormatRounded(100 * record.certificate().safety())),
            reason};
  }
  if (safety.low() >= kMinGateSafety)
    return {Verdict::kAccept, "Fit to gate on: safety is clearly above 90%.", reason};
  if (safety.high() < kMinGateSafety)
    return {Verdict::kReject, "Not safe to gate on: safety is clearly below 90%.", reason};
  return {Verdict::kUnknown,
          "Measure more: safety could be as low as " + FormatPercent(safety.low()) + ".", reason};
}

}  // namespace espalier
