// Implements `--safety`: selects the most flexible cutoff whose safety a held-out set confirms.

#ifndef ESPALIER_TRAINER_LEARN_CERTIFICATE_H_
#define ESPALIER_TRAINER_LEARN_CERTIFICATE_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "trainer/inference/confusion.h"

namespace espalier {

struct RowSplit {
  std::vector<int> training;
  std::vector<int> held_out;
};

// Randomly splits `row_count` rows into a training set and a held-out set. The split depends on the
// labels only through `base_rate`, the fraction of acceptable rows. If the held-out set would be
// too small to certify `safety`, returns an error that states the required row count.
absl::StatusOr<RowSplit> SplitHeldOutRows(int row_count, double base_rate, double safety,
                                          uint64_t seed);

// Returns the minimum number of accepted rows that can certify `safety`, if all are acceptable.
int ComputeMinAcceptedRows(double safety);

// Returns every cutoff that CertifyCutoff may select, in descending order.
std::vector<double> ListCertifiableCutoffs();

struct LabeledPrediction {
  double probability = 0;
  bool acceptable = false;
};

struct CertifiedCutoff {
  double cutoff = 0;
  Proportion safety;
};

// Fixed-sequence testing: tests cutoffs on `held_out` in descending order and stops at the first
// that fails to certify `safety`, so the family-wise error rate is 5%. `out_of_fold` determines the
// first cutoff: the one most likely to pass on `held_out.size()` rows. Fails if that one fails.
absl::StatusOr<CertifiedCutoff> CertifyCutoff(const std::vector<LabeledPrediction>& out_of_fold,
                                              const std::vector<LabeledPrediction>& held_out,
                                              double safety);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_CERTIFICATE_H_
