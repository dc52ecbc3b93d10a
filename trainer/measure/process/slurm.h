// The Slurm executor: runs a campaign as job arrays whose tasks write to a shared journal.

#ifndef ESPALIER_TRAINER_MEASURE_PROCESS_SLURM_H_
#define ESPALIER_TRAINER_MEASURE_PROCESS_SLURM_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "espalier/campaign_options.h"
#include "trainer/measure/campaign.h"

namespace espalier {

// Waits for any existing job array of this journal, then submits the pending `targets` until none
// remain. Returns an error if several consecutive arrays make no progress.
absl::Status MeasureTargetsOnSlurm(Campaign& campaign,
                                   const std::vector<proto::MeasurementTarget>& targets,
                                   const CampaignOptions& options);

// Returns the shell command that cancels the jobs of `journal`.
std::string FormatCancelCommand(const Journal& journal, const CampaignOptions& options);

// The entry point of an array task: measures the targets assigned to `task_index` in the serialized
// JobArray at `job_array_path`.
absl::Status RunSlurmTask(const std::string& job_array_path, int task_index);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_PROCESS_SLURM_H_
