// The jobs of `espalier count` and `espalier sample`.

#ifndef ESPALIER_SPACES_H_
#define ESPALIER_SPACES_H_

#include <cstdint>

#include <string>

#include "espalier/library.h"
#include "espalier/observer.h"
#include "espalier/sampling_options.h"

namespace espalier::api {

// Returns the exact number of valid configurations in the space at `space_path`.
absl::StatusOr<proto::CountResult> CountConfigurations(const std::string& space_path,
                                                       const Observer& observer = {});

struct SampleRequest {
  std::string space_path = {};
  SampleSize size = {};
  SamplingStrategy strategy = SamplingStrategy::kRandom;
  // An optional model. If set, its most uncertain configurations are selected, and `strategy` is
  // unused.
  std::string model_path = {};
  std::string measured_path = {};  // That model's optional training data, whose rows are excluded.
  uint64_t seed = 0;
  std::string output_path = {};  // Optional.
};

struct Sample {
  std::string csv;
  int64_t row_count = 0;
};

// Returns distinct valid configurations, and writes them to `request.output_path` if that is set.
absl::StatusOr<Sample> SampleConfigurations(const SampleRequest& request,
                                            const Observer& observer = {});

}  // namespace espalier::api

#endif  // ESPALIER_SPACES_H_
