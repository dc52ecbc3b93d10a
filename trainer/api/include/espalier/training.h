// The jobs of `espalier train` and `espalier pack`.

#ifndef ESPALIER_TRAINING_H_
#define ESPALIER_TRAINING_H_

#include <string>

#include "espalier/library.h"
#include "espalier/observer.h"

namespace espalier::api {

struct TrainFileRequest {
  std::string data_path = {};
  std::string model_path = {};  // The output.
  std::string prior_path = {};  // An optional model, which replaces `training.options.prior`.
  TrainRequest training = {};   // The observer replaces its callbacks.
};

// Trains on the table at `request.data_path`, and writes the model.
absl::StatusOr<Trained> TrainFile(TrainFileRequest request, const Observer& observer = {});

// Returns the text that `espalier train` prints about the profiles and estimators of `trained`. If
// `has_prior` is true, it says whether the prior was used.
std::string FormatTrainingSummary(const Trained& trained, bool has_prior = false);

struct PackRequest {
  std::string data_path = {};
  std::string output_path = {};
  std::string config_column = {};
};

struct PackResult {
  int row_count = 0;
  int column_count = 0;
  size_t byte_count = 0;
};

// Writes the table at `request.data_path` in a binary format that loads quickly.
absl::StatusOr<PackResult> PackTableFile(const PackRequest& request, const Observer& observer = {});

}  // namespace espalier::api

#endif  // ESPALIER_TRAINING_H_
