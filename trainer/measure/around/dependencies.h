// Infers dependencies between switches by comparing requested configurations with their resolved
// forms, without parsing Kconfig files.
//
// Each option has a bit set of the requests in which it was on, forced off and forced on. Greedy
// set cover then finds a few other options that explain the forced requests: parents for those
// forced off, and selectors for those forced on.

#ifndef ESPALIER_TRAINER_MEASURE_AROUND_DEPENDENCIES_H_
#define ESPALIER_TRAINER_MEASURE_AROUND_DEPENDENCIES_H_

#include <bitset>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trainer/measure/around/assignments.h"

namespace espalier {

// `option` is off whenever all of `any_of` are.
struct Dependency {
  std::string option;
  std::vector<std::string> any_of;
  bool is_select = false;  // Kconfig turns on `any_of` instead of turning off `option`.
  bool is_choice = false;  // At most one of `any_of` is on.
};

class DependencyFinder {
 public:
  // Further observations are ignored, as they would add little information.
  static constexpr int kMaxRequests = 256;

  void AddObservation(const Assignments& request, const Assignments& resolved);

  // Returns the parent, `select` and choice dependencies that explain the observations.
  std::vector<Dependency> InferDependencies() const;

 private:
  using RequestSet = std::bitset<kMaxRequests>;
  struct History {
    RequestSet on;
    RequestSet forced_off;  // Requested on, resolved to off.
    RequestSet forced_on;   // Requested off, resolved to on.
  };
  using Entry = std::pair<const std::string, History>;

  template <typename GainFunction>
  const Entry* FindMaxGainOption(const Entry& excluded, GainFunction compute_gain) const;
  template <typename Predicate>
  std::vector<std::string> FindGreedyCover(const Entry& option, RequestSet uncovered,
                                           Predicate is_eligible) const;
  void FindParents(const Entry& option, std::vector<Dependency>& found) const;
  std::optional<Dependency> FindChoice(const Entry& member) const;

  size_t request_count_ = 0;
  std::map<std::string, History> histories_;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_AROUND_DEPENDENCIES_H_
