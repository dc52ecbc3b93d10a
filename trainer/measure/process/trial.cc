#include "trainer/measure/process/trial.h"

#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <map>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/statistics.h"
#include "base/status.h"
#include "re2/re2.h"
#include "trainer/input/configurations/configuration.h"
#include "trainer/measure/configuration_location.h"
#include "trainer/measure/file_backup.h"
#include "trainer/measure/metrics.h"
#include "trainer/measure/process/directory_copy.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;
using proto::Measurement;

// Returns the first error lines of `output`, or all of it if there are none. The tail is not
// useful, because a parallel build prints many lines after its first error.
std::string ExtractFirstErrors(const std::string& output) {
  constexpr size_t kMaxErrorBytes = 200;
  // Skips quoted source lines, which may also contain "error"; compilers print them after a `|` or
  // indentation.
  const RE2 error_pattern(
      R"(^[^\s|][^|]*(error[: ]|cannot find|undefined reference|/ld: [^w])|^error)");
  std::string errors;
  for (const absl::string_view line : absl::StrSplit(output, '\n')) {
    if (errors.size() < kMaxErrorBytes && RE2::PartialMatch(std::string(line), error_pattern))
      absl::StrAppend(&errors, line, "\n");
  }
  return errors.empty() ? output : errors;
}

bool IsDiskFull(const std::string& directory) {
  constexpr uintmax_t kMinFreeBytes = 64 << 10;
  std::error_code error;
  const fs::space_info disk_space = fs::space(directory, error);
  return !error && disk_space.capacity > 0 && disk_space.available < kMinFreeBytes &&
         access(directory.c_str(), W_OK) == 0;
}

// Sets the means, the run count and the maximum relative standard deviation of `measurement`.
void SummarizeSamples(const std::vector<NumberSeries>& samples, Measurement& measurement) {
  measurement.clear_means();
  measurement.set_deviation(0);
  for (const NumberSeries& runs : samples) {
    measurement.add_means(ComputeMean(runs));
    measurement.set_runs(static_cast<int>(runs.size()));
    if (ComputeVariance(runs) > 0)
      measurement.set_deviation(std::max(
          measurement.deviation(), std::sqrt(ComputeVariance(runs)) / std::abs(ComputeMean(runs))));
  }
}

// Returns the ctime of `path` in nanoseconds, or 0 if stat fails. Sleeps until the file system's
// timestamp resolution has elapsed, so that any later change gives a different ctime.
int64_t ReadStableChangeTime(const std::string& path) {
  using std::chrono::nanoseconds;
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) return 0;
  const nanoseconds change_time =
      std::chrono::seconds(status.st_ctim.tv_sec) + nanoseconds(status.st_ctim.tv_nsec);
  const nanoseconds resolution = std::chrono::milliseconds(status.st_ctim.tv_nsec == 0 ? 2000 : 20);
  std::this_thread::sleep_for(std::min(
      resolution, change_time + resolution - std::chrono::system_clock::now().time_since_epoch()));
  return change_time.count();
}

class Trial {
 public:
  Trial(const TrialRequest& request, Launcher& launcher)
      : request_(request),
        spec_(request.spec),
        placeholders_(request.placeholders),
        launcher_(launcher),
        context_{request.target, ""},
        command_(spec_.command().begin(), spec_.command().end()) {}

  absl::Status RunWorkloads(absl::FunctionRef<absl::Status(Measurement)> record_measurement) && {
    ASSIGN_OR_RETURN(context_.directory, GetRunDirectory(spec_, launcher_));
    if (request_.shares_files) {
      for (const std::string& path : GetAllPersistentFiles())
        change_times_[path] = ReadStableChangeTime(path);
    }
    RETURN_IF_ERROR(PrepareDirectory());
    Measurement initial;
    *initial.mutable_values() = context_.target.values();
    if (context_.target.has_selection()) *initial.mutable_selection() = context_.target.selection();
    if (spec_.has_setup()) {
      RETURN_IF_ERROR(ResetScratchDirectory());
      ASSIGN_OR_RETURN(CommandResult run, RunScript(spec_.setup(), /*is_background=*/true));
      run.exit.set_cause("set-up: " + run.exit.cause());
      RETURN_IF_ERROR(RecordFailure(run, initial));
    }
    for (const int workload : request_.workloads) {
      Measurement measurement = initial;
      measurement.set_workload(workload);
      context_.workload = spec_.workloads(workload).value();
      RETURN_IF_ERROR(RunRepetitions(measurement));
      RETURN_IF_ERROR(ReadBackConfiguration(measurement));
      if (measurement.status() == Measurement::OK) RETURN_IF_ERROR(CheckFilesUpdated(workload));
      RETURN_IF_ERROR(record_measurement(std::move(measurement)));
    }
    if (spec_.has_cleanup()) {
      ASSIGN_OR_RETURN(const CommandResult run,
                       RunScript(spec_.cleanup(), /*is_background=*/false));
      if (run.exit.status() != Measurement::OK && initial.status() == Measurement::OK) {
        return AbortedError(
            "%s failed, which could affect later runs: %s. The same command resumes",
            FormatParameter("cleanup"), FormatOutputTail(run));
      }
    }
    // An invocation with an empty argv kills the processes that the setup script left running.
    return spec_.has_setup() ? launcher_.RunCommand({}).status() : absl::OkStatus();
  }

 private:
  // Returns the paths of the measured files of `workload` that are outside the scratch directory.
  std::vector<std::string> GetPersistentFiles(int workload) const {
    std::vector<std::string> paths;
    for (const proto::Metric& metric : spec_.metrics()) {
      if (IsOutsideScratch(metric))
        paths.push_back(placeholders_.ExpandPath(
            metric.argument(),
            {context_.target, "", spec_.workloads(workload).value(), context_.directory}));
    }
    return paths;
  }

  std::vector<std::string> GetAllPersistentFiles() const {
    std::vector<std::string> paths;
    for (const int workload : request_.workloads) paths.append_range(GetPersistentFiles(workload));
    return paths;
  }

  // A build system does not relink if a change has no effect, so the measured files are moved to
  // their backup paths. Any file that exists after the run was then built from this configuration.
  absl::Status PrepareDirectory() const {
    if (!spec_.has_config_at()) return absl::OkStatus();
    for (const std::string& path : GetAllPersistentFiles()) {
      RETURN_IF_ERROR(DetachPath(context_.directory, path, launcher_));
      proto::Invocation invocation;
      invocation.set_measured_path(path);
      RETURN_IF_ERROR(launcher_.RunCommand(invocation).status());
      RETURN_IF_ERROR(BackUpFile(path));
    }
    return IsInScratch(spec_.config_at()) ? absl::OkStatus() : WriteConfiguration();
  }

  absl::Status WriteConfiguration() const {
    const std::string path = placeholders_.ExpandPath(spec_.config_at(), context_);
    RETURN_IF_ERROR(DetachPath(context_.directory, path, launcher_));
    return WriteConfigurationFile(path, context_.target.configuration());
  }

  absl::Status ReadBackConfiguration(Measurement& measurement) const {
    if (!spec_.has_config_at()) return absl::OkStatus();
    std::ranges::for_each(GetPersistentFiles(measurement.workload()), KeepNewestFile);
    ASSIGN_OR_RETURN(
        *measurement.mutable_configuration(),
        ReadText(placeholders_.ExpandPath(spec_.config_at(), context_), kMaxConfigBytes));
    if (spec_.resolve().empty()) measurement.set_request(context_.target.configuration());
    return absl::OkStatus();
  }

  absl::Status CheckFilesUpdated(int workload) const {
    for (const std::string& path : GetPersistentFiles(workload)) {
      if (!change_times_.contains(path) || ReadStableChangeTime(path) != change_times_.at(path))
        continue;
      return InvalidArgumentError(
          "a run left %s untouched, so its size may be another configuration's; write it under "
          "{scratch}, or remove it in %s",
          path, FormatParameter("setup"));
    }
    return absl::OkStatus();
  }

  absl::Status ResetScratchDirectory() {
    ASSIGN_OR_RETURN(context_.scratch_directory, launcher_.CreateScratchDirectory());
    if (IsInScratch(spec_.config_at())) RETURN_IF_ERROR(WriteConfiguration());
    return placeholders_.WriteConfigFiles(context_);
  }

  absl::StatusOr<CommandResult> RunScript(const std::string& script, bool is_background) {
    proto::Invocation invocation =
        placeholders_.MakeInvocation({"/bin/sh", "-c", script}, context_);
    invocation.set_is_background(is_background);
    return launcher_.RunCommand(invocation);
  }

  absl::Status RecordFailure(const CommandResult& run, Measurement& measurement) const {
    if (run.exit.status() == Measurement::OK) return absl::OkStatus();
    if (IsDiskFull(context_.scratch_directory) || IsDiskFull("."))
      return AbortedError(
          "a run failed on a full disk (%s). Free disk space, and the same command resumes",
          FormatOutputTail(run));
    // If the command runs `espalier check`, exactly the builds that are over budget fail, and those
    // are the most useful for training.
    static const RE2 kCheckOutputPattern(
        R"((?m)^(reject|unknown): .* (<|<=|>|>=) \S+( \(too close to call\))?$|rejected by rule \d+: )");
    if (spec_.has_config_at() && RE2::PartialMatch(run.output, kCheckOutputPattern))
      return InvalidArgumentError(
          "the command ran Espalier's own check, which stopped the build; give it a target without "
          "that check, and delete the journal");
    measurement.set_status(run.exit.status());
    measurement.set_output_tail(FormatOutputTail(
        spec_.has_config_at() ? CommandResult{run.exit, ExtractFirstErrors(run.output)} : run));
    measurement.clear_means();
    measurement.clear_parts();
    return absl::OkStatus();
  }

  // Runs the command until the deviation is below `spec_.deviation()`, within the limits on the run
  // count. Warm-up runs have a negative `run_index`.
  absl::Status RunRepetitions(Measurement& measurement) {
    std::vector<NumberSeries> samples(spec_.metrics_size());
    for (int run_index = -spec_.warmups();
         measurement.status() == Measurement::OK && run_index < spec_.max_runs() &&
         (run_index < spec_.min_runs() || measurement.deviation() >= spec_.deviation());
         ++run_index) {
      if (!spec_.has_setup()) RETURN_IF_ERROR(ResetScratchDirectory());
      ASSIGN_OR_RETURN(CommandResult run,
                       launcher_.RunCommand(placeholders_.MakeInvocation(command_, context_)));
      measurement.clear_parts();
      for (int i = 0;
           i < spec_.metrics_size() && run_index >= 0 && run.exit.status() == Measurement::OK;
           ++i) {
        const proto::Metric& metric = spec_.metrics(i);
        const absl::StatusOr<double> value = ReadMetric(
            metric, run, placeholders_.ExpandPath(metric.argument(), context_), measurement);
        samples[i].push_back(value.value_or(0));
        if (value.ok()) continue;
        run.exit.set_status(Measurement::FAILED);
        run.exit.set_cause(std::string(value.status().message()));
      }
      RETURN_IF_ERROR(RecordFailure(run, measurement));
      if (run_index >= 0 && measurement.status() == Measurement::OK)
        SummarizeSamples(samples, measurement);
    }
    return absl::OkStatus();
  }

  const TrialRequest& request_;
  const proto::MeasurementSpec& spec_;
  const Placeholders& placeholders_;
  Launcher& launcher_;
  RunContext context_;
  std::vector<std::string> command_;
  // The ctime, before this trial, of each file that other targets may also write.
  std::map<std::string, int64_t> change_times_;
};

}  // namespace

absl::Status MeasureTarget(const TrialRequest& request, Launcher& launcher,
                           absl::FunctionRef<absl::Status(Measurement)> record_measurement) {
  return Trial(request, launcher).RunWorkloads(record_measurement);
}

}  // namespace espalier
