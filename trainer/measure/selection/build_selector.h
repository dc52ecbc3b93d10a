// Selects the next build of a campaign around a product.
//
// A build is either a random sample, which changes many options, or an edit, which changes a few as
// a user would. Changes with few successful builds are preferred. They are added greedily while the
// sum of their risks (see RiskModel) is within a limit that depends on the number of lost builds.
// The request is then resolved, and revised if the resolver added risky changes.

#ifndef ESPALIER_TRAINER_MEASURE_SELECTION_BUILD_SELECTOR_H_
#define ESPALIER_TRAINER_MEASURE_SELECTION_BUILD_SELECTOR_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/random.h"
#include "trainer/measure/selection/risk_model.h"

namespace espalier {

// Each instance selects one build. Everything that `state` refers to must outlive it.
class BuildSelector {
 public:
  struct State {
    const ChangeCatalog& catalog;
    const RiskModel& risk_model;
    const std::vector<Build>& builds;
    size_t budget = 0;
    bool has_parts = false;  // Without parts, only builds close to the product are informative.
    bool has_prior = false;
    // How often this process has requested each change. The resolver rejects some changes every
    // time.
    std::map<Assignment, int>& request_counts;
  };

  BuildSelector(const State& state, int build_index, uint64_t seed);

  // Returns a valid target whose journal key is not in `keys`, or nullopt if repeated attempts find
  // none.
  absl::StatusOr<std::optional<proto::MeasurementTarget>> SelectTarget(
      Resolver& resolver, const std::set<std::string>& keys);

 private:
  struct Candidate {
    const std::string* option;
    const std::string* value;
    double rank;
    bool adds_prerequisites;
  };

  double CountAttempts(const Assignment& change) const;
  const std::string& SelectRarestValue(const std::string& option,
                                       const std::vector<std::string>& values);
  std::vector<Candidate> SampleRandomChanges();
  std::vector<Candidate> RankEditChanges();
  Assignments SelectChanges(std::vector<Candidate> candidates, size_t max_changes);
  Assignments MakeRequest();
  bool ReduceAddedRisk(const Assignments& resolved, int attempt, Assignments& request);

  State state_;
  int build_index_;
  Random random_;
  bool is_edit_;
  double risk_limit_ = 0;  // On the sum of the risks of the build's changes.
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_SELECTION_BUILD_SELECTOR_H_
