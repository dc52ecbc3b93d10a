// Estimates which changes to a product cause a lost build: one that fails, or in which all code is
// compiled differently.
//
// The model is a noisy OR: each change has a prior probability of being a cause, and a build is
// lost if any of its changes is an active cause. Loopy belief propagation computes the posterior
// probabilities from all builds so far, regardless of their order. Tokens shared by an option's
// name and an error message raise that option's prior odds.

#ifndef ESPALIER_TRAINER_MEASURE_SELECTION_RISK_MODEL_H_
#define ESPALIER_TRAINER_MEASURE_SELECTION_RISK_MODEL_H_

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "schema/estimator.pb.h"
#include "trainer/measure/around/change_catalog.h"

namespace espalier {

struct Build {
  enum class Outcome { kBuilt, kFailed, kRecompiled };

  Assignments changes;  // Relative to the product, after resolution.
  Outcome outcome = Outcome::kBuilt;
  std::string errors = {};
};

class RiskModel {
 public:
  // `prior_findings` come from the campaign of a prior model. `catalog` must outlive this object.
  RiskModel(const std::vector<Build>& builds, const ChangeCatalog& catalog,
            const proto::Findings& prior_findings);

  // Returns the probability that `change` causes a lost build, or infinity if it is in
  // failure_causes() or recompilation_causes().
  double GetRisk(const Assignment& change) const;

  // Returns the number of builds with `change` that were not lost.
  int GetSuccessCount(const Assignment& change) const;

  // Respectively: the changes with which all builds fail, those with which some builds fail, and
  // those that affect the compilation of all code.
  const std::set<Assignment>& failure_causes() const { return failure_causes_; }
  const std::set<Assignment>& partial_causes() const { return partial_causes_; }
  const std::set<Assignment>& recompilation_causes() const { return recompilation_causes_; }

 private:
  enum Kind { kOff, kDefault, kOther, kCompilerFlag, kKindCount };
  struct Record {
    Kind kind = kOther;
    int success_count = 0;
    bool is_built_in_prior = false;
    int failure_count = 0;
    int recompilation_count = 0;
    double token_odds_factor = 1;  // From the tokens of error messages.
    double evidence = 0;           // The log likelihood ratio from the lost builds.

    bool has_succeeded() const { return success_count > 0 || is_built_in_prior; }
    // The probability of a lost build, given that the change is a cause.
    double strength() const { return has_succeeded() ? 0.5 : 1; }
  };

  Kind ClassifyChange(const Assignment& change) const;
  Record& GetOrCreateRecord(const Assignment& change);
  double ComputePosterior(const Record& record, double excluded_evidence = 0) const;
  void PropagateBeliefs(const std::vector<std::vector<Record*>>& lost_builds);
  void FindCauses();

  const ChangeCatalog& catalog_;
  std::array<double, kKindCount> rates_;
  std::map<Assignment, Record> records_;
  std::set<Assignment> failure_causes_;
  std::set<Assignment> partial_causes_;
  std::set<Assignment> recompilation_causes_;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_SELECTION_RISK_MODEL_H_
