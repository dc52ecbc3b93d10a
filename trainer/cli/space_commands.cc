// `espalier count` and `espalier sample`.

#include <iostream>

#include "absl/strings/numbers.h"
#include "base/messages.h"
#include "base/status.h"
#include "espalier/spaces.h"
#include "trainer/cli/commands.h"
#include "trainer/cli/printing.h"
#include "trainer/cli/progress.h"

namespace espalier {
namespace {

void AddSpaceArgument(Flags& flags, std::string& path) {
  flags
      .AddStringFlag("SPACE", "",
                     "A text proto, DIMACS, UVL, or FeatureIDE's or SPL Conqueror's XML", path)
      .SetRequired();
}

void DefineCountFlags(Flags& flags, std::string& space_path) {
  AddSpaceArgument(flags, space_path);
  flags.AddFormatFlag("Of the count");
}

absl::StatusOr<ExitStatus> RunCountCommand(const std::string& space_path, Format format) {
  ASSIGN_OR_RETURN(const proto::CountResult result,
                   api::CountConfigurations(space_path, MakeProgressObserver()));
  return PrintResult(format, result, result.configurations() + "\n");
}

void DefineSampleFlags(Flags& flags, api::SampleRequest& request) {
  AddSpaceArgument(flags, request.space_path);
  flags.AddCustomFlag(
      "-n", "N|t1|t2|t3", "How many; t2 is as many as t-wise sampling gives for pairs",
      "a positive whole number, t1, t2 or t3", [&request](const std::string& text) {
        if (text == "t1" || text == "t2" || text == "t3") {
          request.size.strength = text[1] - '0';
          return true;
        }
        return absl::SimpleAtoi(text, &request.size.count.emplace()) && request.size.count > 0U;
      });
  const Flag strategy = flags.AddEnumFlag(
      "--strategy", "Default: random, which is exactly uniform. covering and all need no -n",
      request.strategy);
  flags
      .AddStringFlag("--model", "FILE", "Choose where this model is least sure", request.model_path)
      .ExcludeFlag(strategy);
  flags.AddStringFlag("--measured", "DATA",
                      "What it was trained on: these are left out, and sharpen the choice",
                      request.measured_path);
  flags.AddSeedFlag(request.seed);
  flags.AddThreadsFlag();
  flags.AddOutputFlag("The table to write (default: standard output)", request.output_path);
}

absl::StatusOr<ExitStatus> RunSampleCommand(const api::SampleRequest& request, Format) {
  ASSIGN_OR_RETURN(const api::Sample sample,
                   api::SampleConfigurations(request, MakeProgressObserver()));
  if (!request.output_path.empty())
    return PrintWritten(request.output_path, FormatCount(sample.row_count, "configuration"));
  std::cout << sample.csv;
  return kSuccess;
}

}  // namespace

void AddCountCommand(Flags& flags) {
  flags.AddSubcommand("count", "Count a space's valid configurations", "count space.uvl",
                      DefineCountFlags, RunCountCommand);
}

void AddSampleCommand(Flags& flags) {
  flags.AddSubcommand("sample", "Choose valid configurations to measure",
                      "sample space.uvl -n 200 -o configurations.csv", DefineSampleFlags,
                      RunSampleCommand);
}

}  // namespace espalier
