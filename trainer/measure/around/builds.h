// The main loop of a campaign around a product: selects builds, measures them and collects the
// findings.

#ifndef ESPALIER_TRAINER_MEASURE_AROUND_BUILDS_H_
#define ESPALIER_TRAINER_MEASURE_AROUND_BUILDS_H_

#include <functional>
#include <vector>

#include "trainer/input/tables/table.h"
#include "trainer/measure/around/change_catalog.h"
#include "trainer/measure/specialize.h"

namespace espalier {

struct BuildResults {
  std::vector<proto::MeasurementTarget> targets;  // The first is the product.
  proto::Findings findings;
};

struct BuildRequest {
  const SpecializeRequest& request;
  std::string product_path;  // For error messages.
  OptionFilter option_filter;
  // Returns whether a model trained on these builds is accurate enough to stop early.
  std::function<absl::StatusOr<bool>(const BuildResults&)> is_sufficient;
};

// Builds the product and then its variants, resuming from the builds in the journal of `runner`.
absl::StatusOr<BuildResults> RunBuilds(const BuildRequest& request, Resolver& resolver,
                                       Runner& runner, const Observer& observer);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_AROUND_BUILDS_H_
