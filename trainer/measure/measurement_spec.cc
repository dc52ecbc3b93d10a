#include "trainer/measure/measurement_spec.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "trainer/measure/journal/journal.h"
#include "trainer/measure/metrics.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;
using proto::Metric;

void AddWorkloads(const std::vector<std::string>& texts, proto::MeasurementSpec& spec) {
  for (const std::string& text : texts) {
    const size_t equals = text.find('=');
    const bool is_named = equals < text.find_first_of("/ -");
    std::string name = is_named ? text.substr(0, equals) : fs::path(text).stem().string();
    std::ranges::replace_if(name, std::not_fn(absl::ascii_isalnum), '_');
    proto::Workload& workload = *spec.add_workloads();
    workload.set_name(name);
    workload.set_value(text.substr(is_named ? equals + 1 : 0));
  }
  if (texts.empty()) spec.add_workloads();
}

// A size is deterministic. A time always varies. For other metrics, two runs show whether they
// vary.
int GetDefaultMinRuns(const Metric& metric) {
  if (IsSize(metric)) return 1;
  return IsTime(metric) ? 3 : 2;
}

// Splits lists such as `time,cpu` at commas. An argument with a colon is not split, because a path
// or regular expression may contain commas.
std::vector<std::string> SplitMetricArguments(const std::vector<std::string>& arguments) {
  std::vector<std::string> texts;
  for (const std::string& text : arguments) {
    for (const absl::string_view part :
         absl::StrSplit(text, absl::MaxSplits(',', absl::StrContains(text, ':') ? 0 : -1)))
      texts.emplace_back(part);
  }
  return texts.empty() ? std::vector<std::string>{"time"} : texts;
}

}  // namespace

absl::StatusOr<proto::MeasurementSpec> MakeMeasurementSpec(const CampaignOptions& options,
                                                           bool copies_directory) {
  constexpr int kDefaultMaxRuns = 10;
  if (options.command.empty()) return InvalidArgumentError("there is no command to measure");
  if (!options.slurm.arguments.empty() && !UsesSlurm(options))
    return InvalidArgumentError("%s requires %s", FormatParameter("sbatch"),
                                FormatParameter("executor", "slurm"));
  proto::MeasurementSpec spec;
  spec.set_version(kJournalVersion);
  if (copies_directory) spec.set_copies_directory(true);
  spec.mutable_command()->Add(options.command.begin(), options.command.end());
  int default_min_runs = 1;
  for (const std::string& text : SplitMetricArguments(options.metrics)) {
    ASSIGN_OR_RETURN(const Metric metric, ParseMetric(text));
    if (IsOutsideScratch(metric) && IsConcurrent(options) &&
        !(copies_directory && IsWithinWorkingDirectory(metric.argument()))) {
      return InvalidArgumentError(
          "concurrent runs could overwrite each other's %s; put it under {scratch}, or use "
          "%s",
          QuoteString(metric.argument()), FormatParameter("jobs", "1"));
    }
    default_min_runs = std::max(default_min_runs, GetDefaultMinRuns(metric));
    *spec.add_metrics() = metric;
  }
  AddWorkloads(options.workloads, spec);
  if (!options.setup.empty()) spec.set_setup(options.setup);
  if (!options.cleanup.empty()) spec.set_cleanup(options.cleanup);
  if (!options.stamp.empty()) spec.set_stamp(options.stamp);
  spec.set_warmups(options.warmups);
  spec.set_max_runs(
      options.max_runs.value_or(std::max(kDefaultMaxRuns, options.min_runs.value_or(0))));
  spec.set_min_runs(options.min_runs.value_or(std::min(default_min_runs, spec.max_runs())));
  if (spec.min_runs() > spec.max_runs())
    return InvalidArgumentError("%s is greater than %s", FormatParameter("min_runs"),
                                FormatParameter("max_runs"));
  spec.set_deviation(options.deviation_percent / 100);
  spec.set_timeout(options.timeout);
  return spec;
}

}  // namespace espalier
