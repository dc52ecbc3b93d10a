// The input and the result of fitting the estimators of a model, for every kind of estimator.

#ifndef ESPALIER_TRAINER_LEARN_ESTIMATORS_ESTIMATOR_FIT_H_
#define ESPALIER_TRAINER_LEARN_ESTIMATORS_ESTIMATOR_FIT_H_

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "espalier/options.h"
#include "schema/estimator.pb.h"
#include "trainer/input/dataset.h"
#include "trainer/learn/estimators/prior.h"
#include "trainer/learn/gaussian_process/gaussian_process.h"
#include "trainer/learn/tree/encoding.h"

namespace espalier {

struct EstimatorRequest {
  const Dataset& dataset;
  const EncodedData& data;
  const TrainOptions& options;
  const std::vector<std::vector<int>>& choices;  // As in Model.
  std::vector<std::string> metrics;
  const Prior* prior = nullptr;
};

// The out-of-fold (estimate, margin) of each dataset row, or nullopt if it was not held out.
using HeldOutEstimates = std::vector<std::optional<std::pair<double, double>>>;

struct EstimatorFit {
  // One estimator for each requested metric, in order. The caller sets their names and units, and
  // adds the failure causes.
  proto::Estimators stored = {};
  std::vector<int> rows = {};  // The rows that the estimators were fitted to.
  // How many more changes than any measured row has the estimators can extrapolate to.
  int extra_change_count = 0;
  std::map<std::string, HeldOutEstimates> held_out = {};  // By metric. Only for cost estimators.
  std::map<std::string, std::vector<RegionKernel>> kernels = {};  // By metric. Only for blends.
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_ESTIMATORS_ESTIMATOR_FIT_H_
