#include "trainer/measure/runner.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "base/text.h"
#include "trainer/input/tables/csv_writer.h"
#include "trainer/measure/journal/drift.h"
#include "trainer/measure/metrics.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

// For each table that it has produced, the journal directory holds an empty marker file named after
// the hash of `contents`.
std::string GetMarkerPath(const std::string& table_path, const std::string& contents) {
  return absl::StrCat(GetJournalDirectory(table_path), "/",
                      absl::Hex(HashText(ToText(contents), contents.size()), absl::kZeroPad8),
                      ".made");
}

bool CanOverwriteTable(const std::string& table_path) {
  if (!fs::exists(table_path)) return true;
  if (!fs::is_regular_file(table_path)) return false;
  const absl::StatusOr<std::string> contents = ReadFile(table_path, SIZE_MAX / 4);
  return contents.ok() && (contents->empty() || fs::exists(GetMarkerPath(table_path, *contents)));
}

struct CompletedMeasurement {
  const proto::MeasurementTarget* target = nullptr;
  int workload = 0;
  const proto::Measurement* measurement = nullptr;
};

// Selects the successful measurement to repeat, by its first metric. For a size, this is the
// largest, which includes the most code that could have changed; for other metrics, the median.
std::optional<CompletedMeasurement> SelectDriftBaseline(
    const Campaign& campaign, const std::vector<proto::MeasurementTarget>& targets) {
  std::vector<CompletedMeasurement> completed;
  for (const proto::MeasurementTarget& target : targets) {
    const std::string key = MakeJournalKey(target.values());
    for (int workload = 0; workload < campaign.spec.workloads_size(); ++workload) {
      const proto::Measurement* found = campaign.journal.FindMeasurement(key, workload);
      if (found != nullptr && found->status() == proto::Measurement::OK && found->means_size() > 0)
        completed.push_back({&target, workload, found});
    }
  }
  if (completed.empty()) return std::nullopt;
  std::ranges::stable_sort(
      completed, {}, [](const CompletedMeasurement& entry) { return entry.measurement->means(0); });
  return completed[IsSize(campaign.spec.metrics(0)) ? completed.size() - 1 : completed.size() / 2];
}

}  // namespace

absl::StatusOr<Launchers> StartLaunchers(const CampaignOptions& options) {
  Launchers launchers(UsesSlurm(options) ? 1 : options.jobs.value_or(1));
  for (std::unique_ptr<Launcher>& launcher : launchers) {
    ASSIGN_OR_RETURN(launcher, Launcher::Create());
  }
  return launchers;
}

absl::StatusOr<Runner> Runner::Open(const CampaignOptions& options,
                                    const proto::MeasurementSpec& spec, OutputLocation location,
                                    Launchers launchers, Observer observer) {
  RETURN_IF_ERROR(CheckUniqueColumns(spec));
  const std::string directory = GetJournalDirectory(location.table_path);
  if (!CanOverwriteTable(location.table_path))
    return AlreadyExistsError(
        "%s already exists and is not an unmodified output of its journal; move it away, or choose "
        "another path",
        location.table_path);
  const bool allows_other_writers =
      UsesSlurm(options) ||
      (!location.segment_name.empty() && std::ranges::none_of(spec.metrics(), IsOutsideScratch));
  ASSIGN_OR_RETURN(Journal journal, Journal::Open(directory, spec,
                                                  {.segment_name = location.segment_name,
                                                   .allows_other_writers = allows_other_writers,
                                                   .discards_failures = !options.keep_going}));
  if (journal.size() > 0)
    observer.note(absl::StrCat("resuming from ", directory, ", which has ",
                               FormatCount(static_cast<int64_t>(journal.size()), "configuration")));
  if (UsesSlurm(options))
    observer.note("the jobs outlive this command, which can resume later; to end them: " +
                  FormatCancelCommand(journal, options));
  return Runner(options, std::move(location),
                {.spec = spec,
                 .journal = std::move(journal),
                 .launchers = std::move(launchers),
                 .keep_going = options.keep_going},
                std::move(observer));
}

absl::Status Runner::ResumeCampaign(const std::vector<proto::MeasurementTarget>& targets) {
  if (!options_.trust_journal) RETURN_IF_ERROR(CheckDrift(targets));
  if (!options_.retry_failed) return absl::OkStatus();
  for (const proto::MeasurementTarget& target : targets)
    RETURN_IF_ERROR(campaign_.journal.MarkFailuresPending(MakeJournalKey(target.values())));
  return absl::OkStatus();
}

absl::Status Runner::CheckDrift(const std::vector<proto::MeasurementTarget>& targets) {
  // A single difference may be noise, so all remeasurements must differ.
  constexpr size_t kRemeasurementCount = 3;
  const std::optional<CompletedMeasurement> baseline = SelectDriftBaseline(campaign_, targets);
  if (!baseline) return absl::OkStatus();
  std::string drift;
  for (std::vector<proto::Measurement> remeasurements;
       remeasurements.size() < kRemeasurementCount;) {
    ASSIGN_OR_RETURN(remeasurements.emplace_back(),
                     RemeasureTarget(*baseline->target, baseline->workload));
    drift = FindDrift(campaign_.spec, *baseline->measurement, remeasurements);
    if (drift.empty()) return absl::OkStatus();
  }
  return AlreadyExistsError(
      "the program has changed since the measurements in %s were made. With %s, %s. To keep them, "
      "choose another path for %s; to discard them, delete that directory; or, if they are still "
      "valid, add %s",
      campaign_.journal.directory(), DescribeValues(campaign_.spec, baseline->target->values()),
      drift, FormatParameter("output"), FormatParameter("trust_journal"));
}

// Uses a temporary journal, which leaves the campaign's journal unchanged and also works with the
// Slurm executor.
absl::StatusOr<proto::Measurement> Runner::RemeasureTarget(const proto::MeasurementTarget& target,
                                                           int workload) {
  proto::MeasurementSpec spec = campaign_.spec;
  spec.clear_workloads();
  *spec.add_workloads() = campaign_.spec.workloads(workload);
  const std::string directory =
      absl::StrCat(campaign_.journal.directory(), "/anew", location_.segment_name);
  std::error_code ignored;
  fs::remove_all(directory, ignored);
  ASSIGN_OR_RETURN(Journal journal, Journal::Open(directory, spec, {.allows_other_writers = true}));
  Campaign temporary_campaign = {.spec = spec,
                                 .journal = std::move(journal),
                                 .launchers = std::move(campaign_.launchers),
                                 .keep_going = true,
                                 .shares_files = false};
  const absl::Status status = DispatchTargets(temporary_campaign, {target});
  campaign_.launchers = std::move(temporary_campaign.launchers);
  RETURN_IF_ERROR(status);
  fs::remove_all(directory, ignored);
  return *temporary_campaign.journal.FindMeasurement(MakeJournalKey(target.values()), 0);
}

absl::Status Runner::DispatchTargets(Campaign& campaign,
                                     const std::vector<proto::MeasurementTarget>& targets) const {
  if (!UsesSlurm(options_)) return MeasureLocalTargets(campaign, targets);
  return MeasureTargetsOnSlurm(campaign, targets, options_);
}

absl::Status Runner::MeasureTargets(const std::vector<proto::MeasurementTarget>& targets,
                                    size_t remaining_count) {
  campaign_.progress = [&, remaining_count](size_t done, size_t total) {
    observer_.progress(done, total + remaining_count);
  };
  return DispatchTargets(campaign_, targets);
}

absl::Status Runner::WriteResults(const Results& results) const {
  const std::string& table_path = location_.table_path;
  if (!CanOverwriteTable(table_path))
    return AlreadyExistsError(
        "%s was modified during the campaign; move it away, and rerun the command", table_path);
  const std::string csv = ToCsv(results.table);
  RETURN_IF_ERROR(WriteFile(GetMarkerPath(table_path, csv), ""));
  RETURN_IF_ERROR(WriteFile(table_path, csv));
  if (results.failed_count + results.timeout_count > 0) {
    observer_.note(absl::StrCat(results.failed_count, " failed and ", results.timeout_count,
                                " timed out; see the columns status and ", kOutputTailColumn,
                                " of ", table_path, ". ", FormatParameter("retry_failed"),
                                " measures them again"));
  }
  if (!results.unstable_lines.empty()) {
    observer_.note(absl::StrCat(FormatCount(std::ssize(results.unstable_lines), "unstable row"),
                                " varied by ", FormatRounded(100 * campaign_.spec.deviation()),
                                "% or more after ", campaign_.spec.max_runs(), " runs; see line ",
                                FormatList(results.unstable_lines, 20), " of ", table_path));
  }
  return absl::OkStatus();
}

}  // namespace espalier
