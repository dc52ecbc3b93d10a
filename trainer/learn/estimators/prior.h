// Evaluates an older model's estimators on the configurations of a new dataset.

#ifndef ESPALIER_TRAINER_LEARN_ESTIMATORS_PRIOR_H_
#define ESPALIER_TRAINER_LEARN_ESTIMATORS_PRIOR_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/model.h"
#include "trainer/input/dataset.h"
#include "trainer/learn/row_keys.h"

namespace espalier {

class Prior {
 public:
  // Fails unless `old_model` estimates one of `metrics`, or estimates exactly one metric, which is
  // then used for all of them. `old_model` must outlive the prior.
  static absl::StatusOr<Prior> Create(const Model& old_model, const Dataset& dataset,
                                      const std::vector<std::string>& metrics);

  bool HasMetric(const std::string& metric) const { return FindEstimator(metric) >= 0; }
  const proto::Estimator& GetEstimator(const std::string& metric) const {
    return model_->estimators[FindEstimator(metric)];
  }
  const Model& model() const { return *model_; }

  // Returns the dataset's index for the old model's `option`, or -1 if the dataset lacks it.
  int GetNewOption(int option) const { return mappings_[option].option; }
  // Converts the dataset's `new_key` to a key of the old model's `option`.
  int64_t GetOldKey(int option, int64_t new_key) const;

  // Returns the estimate of `metric` for each row of `keys`. Requires HasMetric(`metric`).
  std::vector<double> EstimateRows(const std::string& metric, const RowKeys& keys) const;

 private:
  // Maps the dataset's keys to the keys of one option of the old model.
  struct KeyMapping {
    int option = -1;  // The dataset's option with the same name, or -1.
    absl::flat_hash_map<int64_t, int64_t> keys = {};
    int64_t default_key = 0;
  };

  explicit Prior(const Model& model) : model_(&model) {}
  int FindEstimator(const std::string& metric) const {
    return model_->estimators.size() == 1 ? 0 : model_->estimators.FindMetric(metric);
  }

  const Model* model_;

  std::vector<KeyMapping> mappings_;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_ESTIMATORS_PRIOR_H_
