// Detects changes that lead to combinations of values that were never measured.
//
// Without a space, the measurements are the only evidence of validity. An unmeasured combination is
// not necessarily invalid, but an alternative that avoids such combinations is safer.

#ifndef ESPALIER_TRAINER_REPAIR_NOVELTY_H_
#define ESPALIER_TRAINER_REPAIR_NOVELTY_H_

#include <vector>

#include "base/bits.h"
#include "model/estimator.h"

namespace espalier {

class NoveltyDetector {
 public:
  // `estimators` must outlive the detector.
  explicit NoveltyDetector(const Estimators& estimators);

  // Returns the number of features that differ between `before` and `after` and are part of a
  // combination that no measured row has: a pair of values, or a larger set whose absence would be
  // improbable if the values were independent.
  int CountNovelChanges(const std::vector<Value>& before, const std::vector<Value>& after) const;

 private:
  struct RowSet {
    Bits rows;
    double fraction = 0;
  };

  const RowSet& GetMatchingRows(int feature, const std::vector<Value>& values) const;
  bool LeadsToEmptySet(Bits rows, const std::vector<const RowSet*>& others) const;

  const proto::Estimators& stored_;
  std::vector<std::vector<RowSet>> rows_;  // Indexed by feature, then bin.
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_REPAIR_NOVELTY_H_
