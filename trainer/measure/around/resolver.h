// The interface that turns changes to a product into a valid configuration, using either the
// project's Kconfig or a space.

#ifndef ESPALIER_TRAINER_MEASURE_AROUND_RESOLVER_H_
#define ESPALIER_TRAINER_MEASURE_AROUND_RESOLVER_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "trainer/measure/around/assignments.h"
#include "trainer/measure/around/kconfig_file.h"
#include "trainer/measure/runner.h"
#include "trainer/space/space.h"

namespace espalier {

// Maps each option to its candidate values.
using Domains = std::map<std::string, std::vector<std::string>>;

class Resolver {
 public:
  virtual ~Resolver() = default;

  // Returns false if the resolved configuration is only known after a build.
  virtual bool can_resolve() const = 0;

  // Returns the resolved product with `changes` applied, or the product itself if `changes` is
  // empty.
  virtual absl::StatusOr<proto::MeasurementTarget> ResolveChanges(const Assignments& changes) = 0;

  // Reconstructs the target that the journal stores as `measurement` under `key`.
  virtual proto::MeasurementTarget RestoreTarget(const std::string& key,
                                                 const proto::Measurement& measurement) const = 0;

  virtual absl::StatusOr<Assignments> GetAssignments(
      const proto::MeasurementTarget& target) const = 0;

  // Returns the values to try for the option of `assignment`, given its observed value.
  virtual std::vector<std::string> GetCandidateValues(const Assignment& assignment) const = 0;
};

// The spec of `runner` provides the configuration path and resolve script. `runner` must outlive
// the result.
absl::StatusOr<std::unique_ptr<Resolver>> MakeKconfigResolver(const KconfigFile& product,
                                                              Runner& runner);

// Returns an error unless the product is a valid configuration of `space`, which must outlive the
// result.
absl::StatusOr<std::unique_ptr<Resolver>> MakeSpaceResolver(const std::string& product_path,
                                                            const Space& space);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_AROUND_RESOLVER_H_
