// Tests the expansion and quoting of placeholders.

#include "trainer/measure/process/placeholders.h"

#include "base/messages.h"
#include "tests/support/property.h"
#include "tests/support/temporary_directory.h"
#include "trainer/measure/measurement_spec.h"
#include "trainer/measure/process/launcher.h"
#include "trainer/measure/process/scripts.h"

namespace espalier {
namespace {

// Returns a spec with the options `level` and `cc-name`.
proto::MeasurementSpec MakePlaceholderSpec(const std::vector<std::string>& command,
                                           const std::string& metric = "time") {
  CampaignOptions options;
  options.command = command;
  options.metrics = {metric};
  proto::MeasurementSpec spec = RequireValue(MakeMeasurementSpec(options));
  for (const char* name : {"level", "cc-name"}) spec.add_options()->set_name(name);
  return spec;
}

proto::MeasurementTarget MakePlaceholderTarget(const std::string& level,
                                               const std::string& compiler) {
  proto::MeasurementTarget target;
  target.add_values(level);
  target.add_values(compiler);
  return target;
}

std::string GetUsageError(const std::vector<std::string>& command, const std::string& level) {
  return std::string(Placeholders(MakePlaceholderSpec(command))
                         .ValidateUsage({MakePlaceholderTarget(level, "gcc")})
                         .message());
}

TEST_CASE("placeholders are expanded once, and other braces are preserved") {
  const proto::MeasurementSpec spec = MakePlaceholderSpec({"true"});
  const proto::MeasurementTarget target = MakePlaceholderTarget("{cc-name}", "gcc");
  CHECK(Placeholders(spec).ExpandText("{level} {cc-name} ${level} {print} {config} {workload} {",
                                      {target, "/scratch", "small"}) ==
        "{cc-name} gcc ${level} {print} /scratch/.config small {");
}

TEST_CASE("an invocation has one argument per option argument, and one variable per option") {
  const proto::MeasurementSpec spec = MakePlaceholderSpec({"cc", "{options}", "-O{level}"});
  proto::MeasurementTarget target = MakePlaceholderTarget("2", "gcc");
  for (const char* argument : {"-DNAME=a b", "-g"}) target.add_arguments(argument);
  const proto::Invocation invocation = Placeholders(spec).MakeInvocation(
      {spec.command().begin(), spec.command().end()}, {target, "/scratch"});
  CHECK(std::ranges::equal(invocation.argv(), std::array{"cc", "-DNAME=a b", "-g", "-O2"}));
  CHECK(std::ranges::contains(invocation.environment(), "ESPALIER_cc_name=gcc"));
}

TEST_CASE("a misspelled placeholder, or a value that a script would split, is an error") {
  CHECK(GetUsageError({"echo", "{levle}"}, "2").contains("did you mean"));
  CHECK(GetUsageError({"sh", "-c", "echo {level}"}, "a b").contains("$ESPALIER_level"));
  CHECK(GetUsageError({"sh", "-c", "echo {level}"}, "2").empty());
  CHECK(GetUsageError({"echo", "{level}"}, "a b").empty());
}

TEST_CASE("targets share files if two have the same measured path outside the scratch directory") {
  const auto is_shared = [](const std::string& metric) {
    return Placeholders(MakePlaceholderSpec({"true"}, metric))
        .SharesFiles({MakePlaceholderTarget("1", "gcc"), MakePlaceholderTarget("2", "gcc")});
  };
  CHECK(is_shared("file:out"));
  CHECK(is_shared("file:{cc-name}"));
  CHECK_FALSE(is_shared("file:out{level}"));
  CHECK_FALSE(is_shared("file:{scratch}/out"));
}

TEST_CASE("a shell reads a quoted or shell-safe value as exactly that value") {
  const std::unique_ptr<Launcher> launcher = RequireValue(Launcher::Create());
  CheckProperty(10, [&](Random& random, int size) {
    proto::Invocation invocation;
    std::string script = "printf '[%s]' start";
    std::string expected = "[start]";
    for (int i = 0; i < size; ++i) {
      std::string value(1 + random.DrawIndex(3), ' ');
      for (char& c : value) c = static_cast<char>(' ' + random.DrawIndex(95));
      script += " " + (IsShellSafe(value) ? value : QuoteShellArgument(value));
      expected += "[" + value + "]";
    }
    for (const char* argument : {"sh", "-c", script.c_str()}) invocation.add_argv(argument);
    invocation.set_directory(RequireValue(launcher->CreateScratchDirectory()));
    return RequireValue(launcher->RunCommand(invocation)).output == expected;
  });
}

}  // namespace
}  // namespace espalier
