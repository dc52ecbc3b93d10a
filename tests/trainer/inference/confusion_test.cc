// Tests the rates of a confusion matrix and their confidence intervals.

#include "trainer/inference/confusion.h"

#include <cmath>

#include "doctest/doctest.h"

namespace espalier {
namespace {

TEST_CASE("confidence intervals match the Clopper-Pearson reference values") {
  // scipy.stats.binomtest(45, 50).proportion_ci()
  CHECK(EstimateRate({45, 50}).low == doctest::Approx(0.781865));
  CHECK(EstimateRate({45, 50}).high == doctest::Approx(0.966725));
  CHECK(EstimateRate({0, 10}).low == 0);
  CHECK(EstimateRate({10, 10}).high == 1);
  CHECK(ComputeRateLowerBound({59, 59}) == doctest::Approx(std::pow(0.05, 1.0 / 59)));
}

TEST_CASE("an unknown verdict counts as a negative") {
  ConfusionMatrix confusion;
  confusion.AddVerdict(Verdict::kAccept, true, 6);
  confusion.AddVerdict(Verdict::kUnknown, true, 4);
  confusion.AddVerdict(Verdict::kAccept, false, 2);
  confusion.AddVerdict(Verdict::kUnknown, false, 8);
  confusion.AddVerdict(Verdict::kReject, false, 10);
  CHECK(EstimateRate(confusion.GetSafety()).value == doctest::Approx(0.75));
  CHECK(EstimateRate(confusion.GetFlexibility()).value == doctest::Approx(0.6));
  CHECK(EstimateRate(confusion.GetUnknownRate()).value == doctest::Approx(0.4));
  CHECK(confusion.ComputeBalancedAccuracy().value == doctest::Approx((0.6 + 0.9) / 2));
}

}  // namespace
}  // namespace espalier
