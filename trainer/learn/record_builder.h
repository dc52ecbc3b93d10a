// Builds the TrainingRecord, which describes how a profile was trained.

#ifndef ESPALIER_TRAINER_LEARN_RECORD_BUILDER_H_
#define ESPALIER_TRAINER_LEARN_RECORD_BUILDER_H_

#include <vector>

#include "schema/results.pb.h"
#include "trainer/input/dataset.h"
#include "trainer/learn/model_selection.h"

namespace espalier {

// Returns a record of the method of `winner` and of the scores in `selection`.
proto::TrainingRecord MakeSelectionRecord(const Problem& problem, const Candidate& winner,
                                          const Selection& selection);

// Records the rates at `cutoff`, unless they are undefined. `accepted` counts the acceptable rows
// among the accepted ones.
void RecordTradeOffPoint(double cutoff, const Proportion& accepted, double acceptable_count,
                         proto::TrainingRecord& record);

void RecordCutoff(const Cutoff& cutoff, proto::TrainingRecord& record);

// Records a certificate for `safety`. `held_out` counts the held-out verdicts at `cutoff`.
void RecordCertificate(double safety, const Cutoff& cutoff, const ConfusionMatrix& held_out,
                       proto::TrainingRecord& record);

// Records the most important options, each with its fraction of the total importance.
void RecordImportances(const std::vector<Option>& options, std::vector<double> importances,
                       proto::TrainingRecord& record);

// Records the scores of a final model that accepts nothing: accepts in `held_out` count as unknown.
void RecordNoAccepts(const ConfusionMatrix& held_out, proto::TrainingRecord& record);

// Records `objective`, and statistics of `dataset` and of the training `rows`.
void RecordData(const Dataset& dataset, const Objective& objective, const std::vector<int>& rows,
                proto::TrainingRecord& record);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_RECORD_BUILDER_H_
