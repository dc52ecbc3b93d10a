// The changes that can be made to a product and their prerequisites, as inferred from resolved
// configurations.

#ifndef ESPALIER_TRAINER_MEASURE_AROUND_CHANGE_CATALOG_H_
#define ESPALIER_TRAINER_MEASURE_AROUND_CHANGE_CATALOG_H_

#include <set>
#include <string>
#include <vector>

#include "espalier/campaign_options.h"
#include "trainer/measure/around/dependencies.h"
#include "trainer/measure/around/resolver.h"

namespace espalier {

class ChangeCatalog {
 public:
  // `resolver` must outlive this object.
  ChangeCatalog(Assignments product, OptionFilter option_filter, Resolver& resolver);

  // Discovers values and dependencies by resolving about `request_count` random requests. Resolving
  // takes about a second, whereas a build takes about a minute.
  absl::Status ProbeResolver(int request_count, uint64_t seed, const Observer& observer);

  // Adds the options and values that appear in `resolved` to domains().
  void DiscoverOptions(const Assignments& resolved);

  // Records a resolution for dependency inference. Used if only builds resolve configurations.
  void RecordResolution(const Assignments& request, const Assignments& resolved) {
    finder_.AddObservation(request, resolved);
  }
  void FindDependencies();

  const Assignments& product() const { return product_; }
  // Maps each option that varies to its candidate values, excluding the product's value.
  const Domains& domains() const { return domains_; }
  bool ContainsChange(const Assignment& change) const;
  // Returns whether Kconfig assigns this value when the request does not set the option.
  bool IsDefault(const Assignment& change) const { return defaults_.contains(change); }

  const std::vector<Dependency>& dependencies() const { return dependencies_; }
  // Returns the switches that are off in the product and must be on for `option` to be on.
  std::set<std::string> FindPrerequisites(const std::string& option) const;

 private:
  Assignments MakeRandomRequest(const std::set<std::string>& coupled_switches, uint64_t seed) const;
  absl::StatusOr<Assignments> ResolveRequest(const Assignments& request);

  Assignments product_;
  OptionFilter option_filter_;
  Resolver& resolver_;
  Domains domains_;
  std::set<std::string> finalized_options_;  // Non-switch options whose candidate values are final.
  std::set<Assignment> observed_;
  std::set<Assignment> defaults_;
  DependencyFinder finder_;
  std::vector<Dependency> dependencies_;
  std::multimap<std::string, size_t> dependency_indices_;  // Into `dependencies_`, by option.
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_AROUND_CHANGE_CATALOG_H_
