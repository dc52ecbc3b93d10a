// Scores a model on measured configurations.

#ifndef ESPALIER_TRAINER_INFERENCE_SCORING_H_
#define ESPALIER_TRAINER_INFERENCE_SCORING_H_

#include "absl/status/statusor.h"
#include "model/model.h"
#include "schema/results.pb.h"
#include "trainer/inference/model_evaluator.h"
#include "trainer/input/tables/table.h"

namespace espalier {

// Returns the summary of `model`, with each profile's scores on the measured rows of `table`.
absl::StatusOr<proto::ModelResult> ScoreModel(const Model& model, const Table& table,
                                              const Waivers& waivers);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_SCORING_H_
