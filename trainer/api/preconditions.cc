#include "trainer/api/preconditions.h"

#include <ranges>

#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "trainer/inference/explanation.h"

namespace espalier::api {

absl::Status ValidateRanges(std::initializer_list<IntParameter> parameters) {
  for (const auto& [name, value, range] : parameters) {
    if (value && !range.Contains(*value))
      return InvalidArgumentError("%s must be from %d to %d", FormatParameter(name), range.min,
                                  range.max);
  }
  return absl::OkStatus();
}

absl::Status RequireOneProfile(const Model& model) {
  if (model.profiles.size() == 1) return absl::OkStatus();
  return InvalidArgumentError("the model has several profiles (%s); choose one with %s",
                              FormatProfileNames(model), FormatParameter("profile"));
}

absl::Status RequireBudget(const Model& model) {
  if (HasBudget(model)) return absl::OkStatus();
  return NotFoundError(
      "the model only estimates, for `predict`; for verdicts, train it with %s, or give a budget "
      "with %s",
      FormatParameter("accept"), FormatParameter("limit"));
}

absl::Status RequireMatchingStamp(const Model& model, const Waivers& waivers) {
  if (!IsStale(model, waivers)) return absl::OkStatus();
  return AlreadyExistsError(
      "%s; update it with %s",
      DescribeUnknownVerdict(model, {.decision = {Verdict::kUnknown, Reason::kStale}}),
      FormatParameter("prior"));
}

absl::StatusOr<ModelEvaluator> MakeEvaluator(const Model& model, const Waivers& waivers) {
  RETURN_IF_ERROR(RequireBudget(model));
  RETURN_IF_ERROR(RequireOneProfile(model));
  return ModelEvaluator::Create(model, 0, waivers);
}

std::string FormatProfileNames(const Model& model) {
  return FormatList(model.profiles | std::views::transform(&Profile::name) |
                    std::ranges::to<std::vector>());
}

}  // namespace espalier::api
