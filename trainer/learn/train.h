// The entry point of training: builds a model from a dataset.

#ifndef ESPALIER_TRAINER_LEARN_TRAIN_H_
#define ESPALIER_TRAINER_LEARN_TRAIN_H_

#include "absl/status/statusor.h"
#include "espalier/options.h"
#include "model/model.h"
#include "trainer/input/dataset.h"

namespace espalier {

// Returns a model with one profile for each objective of `dataset` that has a limit. Fails if a
// profile does not beat the constant baseline, unless `options` sets a cutoff.
absl::StatusOr<Model> TrainDataset(const Dataset& dataset, const TrainOptions& options);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_TRAIN_H_
