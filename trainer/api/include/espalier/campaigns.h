// The jobs of `espalier measure` and `espalier specialize`, which run commands.
//
//   auto trained = api::Specialize({.space_path = "space.txtpb",
//                                   .objectives = {"time < 2"},
//                                   .budget = 100,
//                                   .campaign = {.command = {"./bench", "{options}"}},
//                                   .model_path = "fast.espl"});
//
// Each function forks the servers that launch the commands. Call it before the process starts
// threads (training starts some) or allocates much memory, which would inflate the metric "memory".

#ifndef ESPALIER_CAMPAIGNS_H_
#define ESPALIER_CAMPAIGNS_H_

#include <string>

#include "espalier/campaign_options.h"
#include "espalier/library.h"
#include "espalier/observer.h"

namespace espalier::api {

// Measures each configuration in `request.configurations_path` that the journal lacks, writes the
// table, and returns its row count.
absl::StatusOr<int> MeasureConfigurations(const MeasureRequest& request,
                                          const Observer& observer = {});

// Selects and measures up to `request.budget` configurations, trains on them, and writes the table
// and the model. In `request.training`, the observer replaces `progress`, and the campaign's stamp
// replaces `stamp`.
absl::StatusOr<Trained> Specialize(SpecializeRequest request, const Observer& observer = {});

struct MeasureTaskRequest {
  std::string job_array_path = {};
  int task_index = 0;
};

// Runs one task of a Slurm job array. The Slurm executor starts the calling executable on each node
// with the arguments `measure-task JOB_ARRAY_PATH TASK_INDEX`, so a program that uses that executor
// must pass them to this function.
absl::Status RunMeasureTask(const MeasureTaskRequest& request);

}  // namespace espalier::api

#endif  // ESPALIER_CAMPAIGNS_H_
