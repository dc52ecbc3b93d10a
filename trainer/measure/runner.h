// Runs a campaign: opens the journal next to the output table, dispatches targets to the local or
// Slurm executor, and writes the table.

#ifndef ESPALIER_TRAINER_MEASURE_RUNNER_H_
#define ESPALIER_TRAINER_MEASURE_RUNNER_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "espalier/observer.h"
#include "trainer/measure/campaign.h"
#include "trainer/measure/measurement_spec.h"
#include "trainer/measure/results.h"

namespace espalier {

using Launchers = std::vector<std::unique_ptr<Launcher>>;

// Starts one launcher per job, or a single one for Slurm. This forks, so call it before the process
// starts threads or allocates much memory.
absl::StatusOr<Launchers> StartLaunchers(const CampaignOptions& options);

class Runner {
 public:
  struct OutputLocation {
    std::string table_path;
    std::string segment_name = {};  // The journal segment of a shard, or empty.
  };

  // Opens the journal. Returns an error if `location.table_path` exists and is neither empty nor an
  // unmodified output of that journal.
  static absl::StatusOr<Runner> Open(const CampaignOptions& options,
                                     const proto::MeasurementSpec& spec, OutputLocation location,
                                     Launchers launchers, Observer observer);

  Campaign& campaign() { return campaign_; }

  // Call before MeasureTargets. Unless `trust_journal` is set, remeasures one completed target and
  // returns an error if the measured program has changed. Then, if `retry_failed` is set, marks the
  // failures among `targets` as pending.
  absl::Status ResumeCampaign(const std::vector<proto::MeasurementTarget>& targets);

  // Measures the pending `targets`. `remaining_count`, the number of configurations that later
  // calls will add, is included in the progress total.
  absl::Status MeasureTargets(const std::vector<proto::MeasurementTarget>& targets,
                              size_t remaining_count = 0);

  // Writes the table, and emits notes on failed and unstable runs.
  absl::Status WriteResults(const Results& results) const;

 private:
  Runner(CampaignOptions options, OutputLocation location, Campaign campaign, Observer observer)
      : options_(std::move(options)),
        location_(std::move(location)),
        campaign_(std::move(campaign)),
        observer_(std::move(observer)) {}

  absl::Status DispatchTargets(Campaign& campaign,
                               const std::vector<proto::MeasurementTarget>& targets) const;
  absl::StatusOr<proto::Measurement> RemeasureTarget(const proto::MeasurementTarget& target,
                                                     int workload);
  absl::Status CheckDrift(const std::vector<proto::MeasurementTarget>& targets);

  CampaignOptions options_;
  OutputLocation location_;
  Campaign campaign_;
  Observer observer_;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_RUNNER_H_
