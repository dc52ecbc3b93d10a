// Tests the detection of a change in the measured program.

#include "trainer/measure/journal/drift.h"

#include <cmath>

#include "doctest/doctest.h"
#include "tests/support/property.h"

namespace espalier {
namespace {

// Returns the drift of a metric named `m`. A negative mean stands for a run that ended with
// `failure_status`.
std::string FindTestDrift(proto::Metric::Source source, double recorded_mean,
                          const std::vector<double>& means,
                          proto::Measurement::Status failure_status = proto::Measurement::FAILED) {
  proto::MeasurementSpec spec;
  spec.add_metrics()->set_source(source);
  spec.mutable_metrics(0)->set_name("m");
  proto::Measurement recorded;
  recorded.add_means(recorded_mean);
  std::vector<proto::Measurement> remeasurements;
  for (const double mean : means) {
    proto::Measurement& measurement = remeasurements.emplace_back();
    if (mean >= 0) {
      measurement.add_means(mean);
    } else {
      measurement.set_status(failure_status);
      measurement.set_output_tail("no rule");
    }
  }
  return FindDrift(spec, recorded, remeasurements);
}

TEST_CASE("any repeatable change of a size is drift") {
  CHECK(FindTestDrift(proto::Metric::FILE, 1000, {1001, 1001}) ==
        "its m was 1000, and is now 1001");
  CHECK(FindTestDrift(proto::Metric::FILE, 1000, {1000, 1000}).empty());
  CHECK(FindTestDrift(proto::Metric::FILE, 1000, {1001, 1002}).empty());
}

TEST_CASE("a small absolute change of a time or of peak memory is not drift") {
  CHECK(FindTestDrift(proto::Metric::TIME, 0.001, {0.015}).empty());
  CHECK(FindTestDrift(proto::Metric::MEMORY, 1e6, {8e6}).empty());
  CHECK_FALSE(FindTestDrift(proto::Metric::MEMORY, 1e6, {1e7}).empty());
}

TEST_CASE("a time has drifted if and only if every run is twice as slow, or twice as fast") {
  CheckProperty(200, [](Random& random, int /*size*/) {
    const std::vector<double> means = {std::exp2(8 * random.DrawUniform()),
                                       std::exp2(8 * random.DrawUniform())};
    const bool expected = std::ranges::min(means) > 32 || std::ranges::max(means) < 8;
    return FindTestDrift(proto::Metric::TIME, 16, means).empty() != expected;
  });
}

TEST_CASE("failures are drift only if every run fails, and timeouts are not") {
  CHECK(FindTestDrift(proto::Metric::TIME, 1, {-1, -1}) == "it now fails (no rule)");
  CHECK(FindTestDrift(proto::Metric::TIME, 1, {-1, 9}).empty());
  CHECK(FindTestDrift(proto::Metric::TIME, 1, {-1, -1}, proto::Measurement::TIMEOUT).empty());
}

}  // namespace
}  // namespace espalier
