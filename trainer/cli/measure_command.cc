// `espalier measure`, and the hidden command that a Slurm task runs.

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/messages.h"
#include "base/status.h"
#include "espalier/campaigns.h"
#include "trainer/cli/commands.h"
#include "trainer/cli/printing.h"
#include "trainer/cli/progress.h"
#include "trainer/cli/shared_flags.h"

namespace espalier {
namespace {

void DefineMeasureFlags(Flags& flags, MeasureRequest& request) {
  flags
      .AddStringFlag("CONFIGS", "", "A table of configurations, as from `espalier sample`",
                     request.configurations_path)
      .SetRequired();
  flags
      .AddOutputFlag("The table of measurements to write; its journal lies beside it",
                     request.output_path)
      .SetRequired();
  flags.AddStringFlag("--space", "FILE", "The space, which spells {options}", request.space_path);
  AddCampaignFlags(flags, request.campaign);
  flags.AddCustomFlag("--shard", "I/N", "Measure only the I-th of N parts",
                      "like 1/4, counting from 1", [&request](const std::string& text) {
                        const std::pair<std::string, std::string> parts = absl::StrSplit(text, '/');
                        return absl::SimpleAtoi(parts.first, &request.shard) &&
                               absl::SimpleAtoi(parts.second, &request.shard_count) &&
                               request.shard >= 1 && request.shard <= request.shard_count;
                      });
  flags.AddSeedFlag(request.seed);
}

absl::StatusOr<ExitStatus> RunMeasureCommand(const MeasureRequest& request, Format) {
  ASSIGN_OR_RETURN(const int row_count,
                   api::MeasureConfigurations(request, MakeProgressObserver()));
  return PrintWritten(request.output_path, FormatCount(row_count, "measured configuration"));
}

void DefineMeasureTaskFlags(Flags& flags, api::MeasureTaskRequest& request) {
  flags.AddStringFlag("ORDER", "", "", request.job_array_path).SetRequired();
  flags.AddIntFlag("TASK", {0}, "", &request.task_index).SetRequired();
}

absl::StatusOr<ExitStatus> RunMeasureTaskCommand(const api::MeasureTaskRequest& request, Format) {
  RETURN_IF_ERROR(api::RunMeasureTask(request));
  return kSuccess;
}

}  // namespace

void AddMeasureCommand(Flags& flags) {
  flags.AddSubcommand(
      "measure", "Run the command after -- on each configuration, and measure it",
      "measure configurations.csv -o times.csv -- ./bench --threads={threads}\n\n"
      "Placeholders: {OPTION}, {options}, {config}, {json}, {scratch} and {workload}.",
      DefineMeasureFlags, RunMeasureCommand);
}

void AddMeasureTaskCommand(Flags& flags) {
  flags.AddSubcommand("measure-task", "", "", DefineMeasureTaskFlags, RunMeasureTaskCommand);
}

}  // namespace espalier
