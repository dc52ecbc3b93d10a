#include "trainer/measure/process/slurm.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <ranges>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "model/model.h"
#include "re2/re2.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxStalledRounds = 3;
// A busy Slurm controller occasionally drops a request.
constexpr int kMaxFailedPolls = 8;
constexpr std::chrono::duration<double> kMaxPollInterval(30);

std::string GetSlurmJobName(const Journal& journal) {
  return absl::StrCat(
      "espalier-",
      absl::Hex(HashText(ToText(fs::canonical(journal.directory()).string())), absl::kZeroPad8));
}

// Returns the clusters that sbatch will submit to, or an empty string for the local cluster.
std::string GetSlurmClusters(const CampaignOptions& options) {
  const char* from_environment = std::getenv("SBATCH_CLUSTERS");
  std::string clusters = from_environment != nullptr ? from_environment : "";
  const std::string line = absl::StrJoin(options.slurm.arguments, "\n");
  re2::StringPiece rest(line);
  // The last match overwrites the earlier ones, as in sbatch.
  while (RE2::FindAndConsume(&rest, R"((?m)^(?:-M\s?|--clusters?[=\s])(\S+))", &clusters)) {
  }
  return clusters;
}

// Returns the argv that applies `program` (squeue or scancel) to the jobs of `journal`.
std::vector<std::string> MakeJobCommand(const char* program, const Journal& journal,
                                        const CampaignOptions& options) {
  std::vector<std::string> argv = {program, "--name=" + GetSlurmJobName(journal)};
  if (const std::string clusters = GetSlurmClusters(options); !clusters.empty())
    argv.push_back("--clusters=" + clusters);
  return argv;
}

absl::StatusOr<std::string> RunSlurmCommand(Campaign& campaign,
                                            const std::vector<std::string>& argv) {
  proto::Invocation invocation;
  // The user's defaults, such as SQUEUE_STATES, could filter out active jobs.
  invocation.add_unset_prefixes("SQUEUE_");
  invocation.add_unset_prefixes("SCANCEL_");
  invocation.mutable_argv()->Add(argv.begin(), argv.end());
  ASSIGN_OR_RETURN(const CommandResult run, campaign.launchers[0]->RunCommand(invocation));
  if (run.exit.status() == proto::Measurement::OK) return run.output;
  return InvalidArgumentError("%s: %s %s", argv[0], run.exit.cause(),
                              EscapeControlCharacters(absl::StripAsciiWhitespace(run.output)));
}

absl::StatusOr<int> QueryMaxArraySize(Campaign& campaign, const CampaignOptions& options) {
  std::vector<std::string> argv = {"scontrol", "show", "config"};
  // scontrol accepts only one cluster.
  if (const std::string clusters = GetSlurmClusters(options);
      !clusters.empty() && clusters != "all")
    argv.insert(argv.begin() + 1, "--clusters=" + clusters.substr(0, clusters.find(',')));
  ASSIGN_OR_RETURN(const std::string settings, RunSlurmCommand(campaign, argv));
  int max_array_size = INT32_MAX;
  int max_array_tasks = INT32_MAX;
  RE2::PartialMatch(settings, R"(MaxArraySize\s*=\s*(\d+))", &max_array_size);
  RE2::PartialMatch(settings, R"(max_array_tasks=(\d+))", &max_array_tasks);
  if (max_array_size == 0)
    return InvalidArgumentError("this cluster allows no job arrays; submit jobs with %s instead",
                                FormatParameter("shard"));
  return std::min(max_array_size, max_array_tasks);
}

absl::Status SubmitJobArray(Campaign& campaign,
                            const std::vector<const proto::MeasurementTarget*>& pending,
                            const CampaignOptions& options) {
  ASSIGN_OR_RETURN(const int limit, QueryMaxArraySize(campaign, options));
  proto::JobArray job_array;
  *job_array.mutable_spec() = campaign.spec;
  for (const proto::MeasurementTarget* target : pending) *job_array.add_targets() = *target;
  job_array.set_task_count(std::min({limit, options.slurm.max_tasks, job_array.targets_size()}));
  job_array.set_shares_files(campaign.shares_files);
  const std::string directory = fs::canonical(campaign.journal.directory());
  RETURN_IF_ERROR(WriteFile(directory + "/order", job_array.SerializeAsString()));
  RETURN_IF_ERROR(WriteFile(
      directory + "/task.sh",
      absl::StrCat("#!/bin/sh\nexec ", QuoteShellArgument(fs::canonical("/proc/self/exe").string()),
                   " measure-task ", QuoteShellArgument(directory + "/order"),
                   " \"$SLURM_ARRAY_TASK_ID\"\n")));
  std::vector<std::string> argv = {
      "sbatch",
      absl::StrCat("--output=", absl::StrReplaceAll(directory, {{"%", "%%"}}), "/task-%a.log"),
      "--open-mode=append"};
  argv.append_range(options.slurm.arguments);
  argv.push_back("--job-name=" + GetSlurmJobName(campaign.journal));
  argv.push_back(absl::StrCat("--array=0-", job_array.task_count() - 1,
                              options.jobs ? absl::StrCat("%", *options.jobs) : ""));
  argv.push_back(directory + "/task.sh");
  return RunSlurmCommand(campaign, argv).status();
}

absl::Status WaitForJobArray(Campaign& campaign,
                             const std::vector<proto::MeasurementTarget>& targets,
                             const CampaignOptions& options) {
  std::vector<std::string> squeue = MakeJobCommand("squeue", campaign.journal, options);
  squeue.insert(squeue.end(), {"--noheader", "--all", "--format=%j"});
  const std::string name = GetSlurmJobName(campaign.journal);
  std::chrono::duration<double> poll_interval(0.2);
  for (int failed_polls = 0;; poll_interval = std::min(poll_interval * 1.2, kMaxPollInterval)) {
    const absl::StatusOr<std::string> jobs = RunSlurmCommand(campaign, squeue);
    failed_polls = jobs.ok() ? 0 : failed_polls + 1;
    if (failed_polls == kMaxFailedPolls) return jobs.status();
    RETURN_IF_ERROR(campaign.journal.ReadNewRecords());
    campaign.progress(targets.size() - campaign.GetPendingTargets(targets).size(), targets.size());
    if (absl::Status status = campaign.CheckInitialFailures(targets.size()); !status.ok()) {
      RunSlurmCommand(campaign, MakeJobCommand("scancel", campaign.journal, options)).IgnoreError();
      return status;
    }
    if (jobs.ok() && jobs->find(name) == std::string::npos) return absl::OkStatus();
    std::this_thread::sleep_for(poll_interval);
  }
}

}  // namespace

std::string FormatCancelCommand(const Journal& journal, const CampaignOptions& options) {
  return absl::StrJoin(
      MakeJobCommand("scancel", journal, options), " ",
      [](std::string* out, const std::string& argument) { *out += QuoteShellArgument(argument); });
}

absl::Status MeasureTargetsOnSlurm(Campaign& campaign,
                                   const std::vector<proto::MeasurementTarget>& targets,
                                   const CampaignOptions& options) {
  size_t pending_count = SIZE_MAX;
  for (int stalled_rounds = 0; stalled_rounds < kMaxStalledRounds;) {
    RETURN_IF_ERROR(WaitForJobArray(campaign, targets, options));
    const std::vector<const proto::MeasurementTarget*> pending =
        campaign.GetPendingTargets(targets);
    if (pending.empty()) return absl::OkStatus();
    stalled_rounds =
        pending.size() < std::exchange(pending_count, pending.size()) ? 0 : stalled_rounds + 1;
    if (stalled_rounds < kMaxStalledRounds)
      RETURN_IF_ERROR(SubmitJobArray(campaign, pending, options));
  }
  return AbortedError(
      "%d consecutive job arrays measured nothing, and %s remain. The task logs are in %s, which "
      "must be shared by all nodes; also check the job time limit",
      kMaxStalledRounds, FormatCount(static_cast<int64_t>(pending_count), "configuration"),
      campaign.journal.directory());
}

absl::Status RunSlurmTask(const std::string& job_array_path, int task_index) {
  ASSIGN_OR_RETURN(std::unique_ptr<Launcher> launcher, Launcher::Create());
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(job_array_path, INT32_MAX));
  proto::JobArray job_array;
  if (!job_array.ParseFromString(bytes) || job_array.task_count() <= task_index ||
      job_array.spec().version() != kJournalVersion)
    return InvalidArgumentError("%s has no task %d", job_array_path, task_index);
  const auto targets = job_array.targets() | std::views::drop(task_index) |
                       std::views::stride(job_array.task_count()) | std::ranges::to<std::vector>();
  ASSIGN_OR_RETURN(Journal journal,
                   Journal::Open(fs::path(job_array_path).parent_path(), job_array.spec(),
                                 {.segment_name = absl::StrCat("task-", task_index),
                                  .allows_other_writers = true,
                                  .discards_failures = false}));
  Campaign campaign = {.spec = job_array.spec(),
                       .journal = std::move(journal),
                       .keep_going = true,
                       .shares_files = job_array.shares_files()};
  campaign.launchers.push_back(std::move(launcher));
  return MeasureLocalTargets(campaign, targets);
}

}  // namespace espalier
