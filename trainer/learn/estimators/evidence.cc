#include "trainer/learn/estimators/evidence.h"

#include "base/random.h"

namespace espalier {

void StoreHeldOutPairs(const std::vector<std::pair<double, double>>& pairs,
                       proto::Estimator& estimator) {
  constexpr size_t kMaxStoredPairs = 300;
  for (const int i : Random(0).DrawSubset(MakeIndexRange(pairs.size()), kMaxStoredPairs)) {
    estimator.add_held_out_measurements(static_cast<float>(pairs[i].first));
    estimator.add_held_out_estimates(static_cast<float>(pairs[i].second));
  }
}

void StoreReferences(const Dataset& dataset, const std::vector<int>& rows,
                     proto::Estimators& estimators) {
  for (const int row : rows) {
    proto::Reference& reference = *estimators.add_references();
    for (const OptionValues& values : dataset.values) reference.add_keys(values[row]);
  }
}

}  // namespace espalier
