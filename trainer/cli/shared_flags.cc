#include "trainer/cli/shared_flags.h"

#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace espalier {
namespace {

void AddPositiveNumberFlag(Flags& flags, const std::string& name, const std::string& value_name,
                           const std::string& help, double& target) {
  flags.AddCustomFlag(
      name, value_name, help, "a positive number", [&target](const std::string& text) {
        return absl::SimpleAtod(text, &target) && target > 0 && std::isfinite(target);
      });
}

}  // namespace

bool ParseNumberList(const std::string& list, std::vector<double>& numbers) {
  numbers.clear();
  for (const absl::string_view text : absl::StrSplit(list, ',')) {
    if (!absl::SimpleAtod(text, &numbers.emplace_back())) return false;
  }
  return true;
}

void AddModelFlags(Flags& flags, api::ModelSource& model) {
  flags.AddStringFlag("MODEL", "", "From `espalier train`", model.path).SetRequired();
  flags.AddStringFlag("--profile", "NAME", "Use only this one of the model's profiles",
                      model.profile);
  flags.AddRepeatedFlag("--limit", "VALUE|'METRIC OP VALUE'",
                        "Another limit, for the only clause or for those on METRIC (a glob)",
                        model.limits);
}

void AddWaiverFlags(Flags& flags, Waivers& waivers) {
  flags.AddListFlag("--ignore", "Answer even if these options (globs) were not measured so",
                    waivers.ignored);
  flags.AddBoolFlag("--extrapolate", "The same for all options, and far from the measurements",
                    waivers.extrapolate);
}

void AddStampFlag(Flags& flags, std::optional<std::string>& stamp) {
  flags.AddCustomFlag("--stamp", "TEXT", "Answer only if the model was made with this stamp",
                      "any text", [&stamp](const std::string& text) {
                        stamp = text;
                        return true;
                      });
}

void AddSourceFlags(Flags& flags, api::ConfigurationSource& source) {
  flags.AddBoolFlag("--absent-is-off", "Booleans and tristates that are left out are off",
                    source.absent_is_off);
  AddSectionFlag(flags, source.section);
}

void AddSectionFlag(Flags& flags, std::string& section) {
  flags.AddStringFlag("--at", "SECTION", "Read only this section of the file, such as server.cache",
                      section);
}

void AddQueryFlags(Flags& flags, api::QueryRequest& request) {
  AddModelFlags(flags, request.model);
  const Flag file = flags.AddStringFlag("FILE", "", kFileHelp, request.input.path);
  const Flag set = flags.AddRepeatedFlag("--set", "NAME=VALUE",
                                         "An option's value, over any in FILE", request.settings);
  flags.AddStringFlag("--from", "OLD", "The configuration file before the change",
                      request.baseline_path);
  AddSourceFlags(flags, request.input);
  flags
      .AddStringFlag("--table", "ROWS.csv", "Answer for every row of a table, and exit with 0",
                     request.table_path)
      .ExcludeFlag(file)
      .ExcludeFlag(set);
  AddConfigColumnFlag(flags, request.config_column);
  AddWaiverFlags(flags, request.waivers);
  AddStampFlag(flags, request.waivers.stamp);
}

void AddDataFlags(Flags& flags, std::string& path, std::string& config_column) {
  flags
      .AddStringFlag("DATA", "", "Measurements: CSV, SPL Conqueror's XML, or from `espalier pack`",
                     path)
      .SetRequired();
  AddConfigColumnFlag(flags, config_column);
}

void AddConfigColumnFlag(Flags& flags, std::string& column) {
  flags.AddStringFlag("--config-column", "NAME",
                      "The column that names each row's .config file, relative to the table",
                      column);
}

void AddColumnRoleFlags(Flags& flags, std::string& space_path, ColumnRoles& roles) {
  flags.AddStringFlag("--space", "FILE",
                      "The space, which names the options and says what is valid", space_path);
  flags.AddListFlag("--ignore", "Columns (globs) that are not options", roles.ignored);
  flags.AddListFlag("--option", "Columns (globs) that are options, however they look",
                    roles.options);
  AddFailedValueFlag(flags, roles);
}

void AddFailedValueFlag(Flags& flags, ColumnRoles& roles) {
  flags.AddCustomFlag("--failed-value", "V,...|none",
                      "Measurements, such as 0 or -1, that mean that the run failed",
                      "'none' or a list of numbers", [&roles](const std::string& list) {
                        std::vector<double>& values = roles.failed_values.emplace();
                        return list == "none" || ParseNumberList(list, values);
                      });
}

void AddCampaignFlags(Flags& flags, CampaignOptions& options) {
  flags.AddTrailingArguments(options.command);
  flags.AddRepeatedFlag(
      "--metric", "METRIC",
      "time (the default), cpu, memory, flash:ELF, ram:ELF, NAME=file:PATH or NAME=output:REGEX",
      options.metrics);
  flags.AddRepeatedFlag("--workload", "[NAME=]VALUE",
                        "Measure on each, which {workload} stands for", options.workloads);
  flags.AddStringFlag("--setup", "SCRIPT", "Shell text to run before a configuration's runs",
                      options.setup);
  flags.AddStringFlag("--cleanup", "SCRIPT", "And after them", options.cleanup);
  flags.AddIntFlag("--warmup", api::kWarmupCountRange, "Runs that do not count (default: 0)",
                   &options.warmups);
  flags.AddIntFlag("--min-runs", api::kRunCountRange,
                   "Default: 3 for times, 1 for sizes alone, else 2", &options.min_runs);
  flags.AddIntFlag("--max-runs", api::kRunCountRange, "Default: 10", &options.max_runs);
  AddPositiveNumberFlag(flags, "--deviation", "PERCENT",
                        "Repeat until the relative standard deviation is under this (default: 10)",
                        options.deviation_percent);
  AddPositiveNumberFlag(flags, "--timeout", "SECONDS", "End a run that takes longer",
                        options.timeout);
  flags.AddIntFlag("--jobs", api::kJobCountRange,
                   "Configurations at once (default: 1; on Slurm, no limit)", &options.jobs);
  flags.AddStringFlag(
      "--stamp", "TEXT",
      "What is measured, such as a commit and a compiler; the journal and the model keep it",
      options.stamp);
  flags.AddBoolFlag("--keep-going", "Even if the first configurations all fail",
                    options.keep_going);
  flags.AddBoolFlag("--retry-failed", "Measure again what failed or timed out",
                    options.retry_failed);
  flags.AddBoolFlag("--trust-journal", "Resume without measuring a finished configuration anew",
                    options.trust_journal);
  flags.AddEnumFlag("--executor", "Where to run (default: local)", options.executor);
  flags.AddRepeatedFlag("--sbatch", "OPTION", "For sbatch, such as --sbatch=--time=30",
                        options.slurm.arguments);
  flags.AddIntFlag("--tasks", api::kPositiveRange, "The most tasks in a job array (default: 100)",
                   &options.slurm.max_tasks);
}

}  // namespace espalier
