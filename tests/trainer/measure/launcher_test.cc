// Tests running commands through the launcher.

#include "trainer/measure/process/launcher.h"

#include <filesystem>

#include "tests/support/temporary_directory.h"

namespace espalier {
namespace {

CommandResult RunTestCommand(const std::vector<std::string>& argv,
                             proto::Invocation invocation = {}) {
  invocation.mutable_argv()->Add(argv.begin(), argv.end());
  return RequireValue(RequireValue(Launcher::Create())->RunCommand(invocation));
}

TEST_CASE(
    "a command has the requested environment and an empty input, and its outputs are merged") {
  proto::Invocation invocation;
  invocation.add_environment("HOME=overridden");
  const CommandResult run =
      RunTestCommand({"sh", "-c", "cat; echo $HOME; echo warning >&2"}, invocation);
  CHECK(run.exit.status() == proto::Measurement::OK);
  CHECK(run.output == "overridden\nwarning\n");
}

TEST_CASE("an output larger than a pipe's capacity is complete") {
  CHECK(RunTestCommand({"head", "-c", "1000000", "/dev/zero"}).output.size() == 1'000'000);
}

TEST_CASE("a failure reports the exit status, the signal or the missing program") {
  const CommandResult run = RunTestCommand({"sh", "-c", "echo one; echo two; exit 3"});
  CHECK(run.exit.status() == proto::Measurement::FAILED);
  CHECK(FormatOutputTail(run) == "exit status 3: one | two");
  CHECK(RunTestCommand({"sh", "-c", "kill -ALRM $$"}).exit.cause() == "signal: Alarm clock");
  CHECK(RunTestCommand({"./missing"}).exit.cause() ==
        "cannot run ./missing: No such file or directory");
}

TEST_CASE("a command is killed at its timeout") {
  proto::Invocation invocation;
  invocation.set_timeout(0.05);
  const CommandResult run = RunTestCommand({"sleep", "100"}, invocation);
  CHECK(run.exit.status() == proto::Measurement::TIMEOUT);
  CHECK(run.exit.seconds() >= 0.05);
  CHECK(run.exit.seconds() < 50);
}

TEST_CASE("a scratch directory is empty, and is removed with its launcher") {
  std::unique_ptr<Launcher> launcher = RequireValue(Launcher::Create());
  std::filesystem::create_directory(RequireValue(launcher->CreateScratchDirectory()) + "/objects");
  const std::string scratch = RequireValue(launcher->CreateScratchDirectory());
  CHECK(std::filesystem::is_empty(scratch));
  launcher->StopServer();
  CheckErrorMessage(launcher->RunCommand({}), "the campaign was stopped");
  launcher.reset();
  CHECK_FALSE(std::filesystem::exists(scratch));
}

}  // namespace
}  // namespace espalier
