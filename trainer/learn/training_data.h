// The data that passes between the stages of training.

#ifndef ESPALIER_TRAINER_LEARN_TRAINING_DATA_H_
#define ESPALIER_TRAINER_LEARN_TRAINING_DATA_H_

#include <vector>

#include "model/model.h"
#include "trainer/learn/estimators/estimator_fit.h"

namespace espalier {

// The inputs that the rules of all profiles are built from.
struct TrainingData {
  const Dataset& dataset;
  const EncodedData& encoded;
  const Estimators& estimators;
  const EstimatorFit& fit;
  const Prior* prior = nullptr;
};

// The rules for one budget.
struct ProfileRules {
  // Its record has only the fields that describe the method and its validation.
  Profile profile;
  std::vector<Tally> tallies;  // The model's, followed by any that `profile` adds.
  std::vector<int> training_rows;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_TRAINING_DATA_H_
