// Validates the parameters of a request, and what a job requires of a model.

#ifndef ESPALIER_TRAINER_API_PRECONDITIONS_H_
#define ESPALIER_TRAINER_API_PRECONDITIONS_H_

#include <cstdint>
#include <initializer_list>
#include <optional>

#include "espalier/library.h"
#include "espalier/parameter_ranges.h"
#include "trainer/inference/model_evaluator.h"

namespace espalier::api {

struct IntParameter {
  const char* name;
  std::optional<int64_t> value;
  IntRange range;
};

// Fails on the first of `parameters` whose value is set and outside its range.
absl::Status ValidateRanges(std::initializer_list<IntParameter> parameters);

absl::Status RequireOneProfile(const Model& model);
absl::Status RequireBudget(const Model& model);

// Fails if `waivers.stamp` is not that of `model`. For jobs that have no unknown verdict to return.
absl::Status RequireMatchingStamp(const Model& model, const Waivers& waivers);

// Returns an evaluator for `model`, which must have a budget and exactly one profile.
absl::StatusOr<ModelEvaluator> MakeEvaluator(const Model& model, const Waivers& waivers);

// Returns the names of the profiles of `model`, as a list for a message.
std::string FormatProfileNames(const Model& model);

}  // namespace espalier::api

#endif  // ESPALIER_TRAINER_API_PRECONDITIONS_H_
