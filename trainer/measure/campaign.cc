#include "trainer/measure/campaign.h"

#include <mutex>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/random.h"
#include "base/status.h"
#include "trainer/measure/process/trial.h"

namespace espalier {
namespace {

// Appends `measurement` to `journal`. Output that reports a full disk may come from a transient
// condition or from the configuration itself, so the first occurrence is recorded as PENDING and
// aborts the campaign, and the second is recorded as a failure.
absl::Status RecordMeasurement(proto::Measurement measurement, Journal& journal) {
  const std::string output_tail = measurement.output_tail();
  const bool reports_full_disk = absl::StrContains(output_tail, "No space left on device") ||
                                 absl::StrContains(output_tail, "Disk quota exceeded");
  if (!reports_full_disk || journal.FindLatestRecord(MakeJournalKey(measurement.values()),
                                                     measurement.workload()) != nullptr)
    return journal.AppendMeasurement(std::move(measurement));
  measurement.set_status(proto::Measurement::PENDING);
  RETURN_IF_ERROR(journal.AppendMeasurement(std::move(measurement)));
  return AbortedError(
      "a run reported a full disk (%s). Free disk space, and the same command resumes; a second "
      "such failure is recorded for that configuration",
      output_tail);
}

}  // namespace

std::vector<int> Campaign::GetPendingWorkloads(const proto::MeasurementTarget& target) const {
  const std::string key = MakeJournalKey(target.values());
  std::vector<int> workloads = MakeIndexRange(spec.workloads_size());
  std::erase_if(workloads,
                [&](int workload) { return journal.FindMeasurement(key, workload) != nullptr; });
  return workloads;
}

std::vector<const proto::MeasurementTarget*> Campaign::GetPendingTargets(
    const std::vector<proto::MeasurementTarget>& targets) const {
  std::vector<const proto::MeasurementTarget*> pending;
  for (const proto::MeasurementTarget& target : targets) {
    if (!GetPendingWorkloads(target).empty()) pending.push_back(&target);
  }
  Random(seed).ShuffleItems(pending);
  return pending;
}

const proto::Measurement& Campaign::GetOverallMeasurement(
    const proto::MeasurementTarget& target) const {
  const std::string key = MakeJournalKey(target.values());
  const proto::Measurement* measurement = journal.FindMeasurement(key, 0);
  for (int i = 1; i < spec.workloads_size() && measurement->status() == proto::Measurement::OK; ++i)
    measurement = journal.FindMeasurement(key, i);
  return *measurement;
}

absl::Status Campaign::CheckInitialFailures(size_t target_count) const {
  constexpr size_t kMaxInitialFailures = 8;
  const size_t failure_count = journal.initial_failure_count();
  if (keep_going || journal.first_failure().status() != proto::Measurement::FAILED ||
      failure_count < std::clamp<size_t>(target_count, 1, kMaxInitialFailures))
    return absl::OkStatus();
  const proto::Measurement& first = journal.first_failure();
  return AbortedError(
      "the command failed on each of the first %s. With %s:\n  %s\nFix the command and rerun; or, "
      "if these failures are expected, add %s",
      FormatCount(static_cast<int64_t>(failure_count), "configuration"),
      DescribeValues(spec, first.values()), first.output_tail(), FormatParameter("keep_going"));
}

std::string DescribeValues(const proto::MeasurementSpec& spec, const Values& values) {
  std::vector<std::string> settings;
  for (int i = 0; i < std::min(spec.options_size(), values.size()); ++i)
    settings.push_back(absl::StrCat(spec.options(i).name(), "=", values[i]));
  return FormatList(settings);
}

absl::Status MeasureLocalTargets(Campaign& campaign,
                                 const std::vector<proto::MeasurementTarget>& targets) {
  const Placeholders placeholders(campaign.spec);
  const std::vector<const proto::MeasurementTarget*> pending = campaign.GetPendingTargets(targets);
  std::mutex mutex;  // Guards the journal, `started_count`, `done_count` and `status`.
  size_t started_count = 0;
  size_t done_count = targets.size() - pending.size();
  absl::Status status;
  const auto record_measurement = [&](proto::Measurement measurement) {
    const std::lock_guard lock(mutex);
    return status.ok() ? RecordMeasurement(std::move(measurement), campaign.journal) : status;
  };
  const auto run_worker = [&](Launcher* launcher) {
    std::unique_lock lock(mutex);
    while (status.ok() && started_count < pending.size()) {
      campaign.progress(done_count, targets.size());
      const proto::MeasurementTarget& target = *pending[started_count++];
      const TrialRequest trial = {.spec = campaign.spec,
                                  .placeholders = placeholders,
                                  .target = target,
                                  .workloads = campaign.GetPendingWorkloads(target),
                                  .shares_files = campaign.shares_files};
      lock.unlock();
      const absl::Status trial_status = MeasureTarget(trial, *launcher, record_measurement);
      lock.lock();
      ++done_count;
      status.Update(trial_status);
      status.Update(campaign.CheckInitialFailures(targets.size()));
    }
    if (status.ok()) return;
    for (const std::unique_ptr<Launcher>& job_launcher : campaign.launchers)
      job_launcher->StopServer();
  };
  {
    std::vector<std::jthread> jobs;  // Joined at the end of this block.
    jobs.reserve(campaign.launchers.size());
    for (const std::unique_ptr<Launcher>& launcher : campaign.launchers)
      jobs.emplace_back(run_worker, launcher.get());
  }
  status.Update(campaign.journal.SyncFile());
  return status;
}

}  // namespace espalier
