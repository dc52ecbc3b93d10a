// Tests parsing and reading metrics.

#include "trainer/measure/metrics.h"

#include "tests/support/temporary_directory.h"

namespace espalier {
namespace {

absl::StatusOr<double> ReadTestMetric(const std::string& text, const std::string& output,
                                      const std::string& path = "") {
  CommandResult run = {{}, output};
  run.exit.set_seconds(1.5);
  run.exit.set_cpu_seconds(0.5);
  run.exit.set_peak_bytes(4096);
  proto::Measurement measurement;
  return ReadMetric(RequireValue(ParseMetric(text)), run, path, measurement);
}

TEST_CASE("a metric's text determines its name, source and argument") {
  using proto::Metric;
  struct Example {
    std::string text;
    std::string name;
    Metric::Source source;
    std::string argument = {};
  };
  for (const Example& example :
       std::vector<Example>{{"time", "time", Metric::TIME},
                            {"boot=cpu", "boot", Metric::CPU},
                            {"memory", "memory", Metric::MEMORY},
                            {"file:a=b", "size", Metric::FILE, "a=b"},
                            {"flash:app.elf", "flash", Metric::FLASH, "app.elf"},
                            {"ram:flash:x", "ram", Metric::RAM, "flash:x"},
                            {"output:\\d+", "value", Metric::OUTPUT, "\\d+"},
                            {"fps=output:fps=(.*)", "fps", Metric::OUTPUT, "fps=(.*)"}}) {
    CAPTURE(example.text);
    const Metric metric = RequireValue(ParseMetric(example.text));
    CHECK(metric.name() == example.name);
    CHECK(metric.source() == example.source);
    CHECK(metric.argument() == example.argument);
  }
}

TEST_CASE("an unknown source, a missing argument or an invalid pattern is an error") {
  for (const char* text : {"", "speed", "times", "=time", "file:", "size=ram:", "time:x"})
    CheckErrorMessage(ParseMetric(text), "write time, cpu, memory");
  CheckErrorMessage(ParseMetric("output:("), "missing )");
}

TEST_CASE("an output metric is the last match, or its first group") {
  CHECK(RequireValue(ReadTestMetric("output:^\\d+$", "1\n22\nrun 3\n")) == 22);
  CHECK(RequireValue(ReadTestMetric("output:fps=(\\S+) (\\d)", "fps=1 2\nfps=-2.5e1 3")) == -25);
  CheckErrorMessage(ReadTestMetric("output:\\d+", "none"), "nothing in its output matches");
  CheckErrorMessage(ReadTestMetric("output:t=(.*)", "t=inf"), "is not a number");
}

TEST_CASE("the other metrics are read from the run's resource usage or from a file") {
  const TemporaryDirectory directory;
  CHECK(RequireValue(ReadTestMetric("time", "")) == 1.5);
  CHECK(RequireValue(ReadTestMetric("cpu", "")) == 0.5);
  CHECK(RequireValue(ReadTestMetric("memory", "")) == 4096);
  CHECK(RequireValue(ReadTestMetric("file:out", "", directory.WriteFile("out", "12345"))) == 5);
  CheckErrorMessage(ReadTestMetric("file:out", "", directory.GetPath("missing")), "no size for");
}

}  // namespace
}  // namespace espalier
