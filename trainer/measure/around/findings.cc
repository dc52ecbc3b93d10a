#include "trainer/measure/around/findings.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/parameter.h"

namespace espalier {
namespace {

void AppendAssignment(const Assignment& change,
                      google::protobuf::RepeatedPtrField<proto::Findings::Assignment>& list) {
  proto::Findings::Assignment& added = *list.Add();
  added.set_option(change.first);
  added.set_value(change.second);
}

std::string FormatAssignment(const Assignment& change) {
  return EscapeControlCharacters(change.first + "=" + change.second);
}

// Returns the changes with fewer than `min_successes` successful builds, excluding those that are,
// or that require, a known cause of lost builds.
std::vector<std::string> FindUndersampledChanges(const ChangeCatalog& catalog,
                                                 const RiskModel& risk_model, int min_successes) {
  std::vector<std::string> undersampled;
  for (const auto& [option, values] : catalog.domains()) {
    const auto is_blocked = [&](const std::string& prerequisite) {
      return risk_model.GetRisk({prerequisite, "y"}) > 1;
    };
    for (const std::string& value : values) {
      if (risk_model.GetSuccessCount({option, value}) < min_successes &&
          risk_model.GetRisk({option, value}) <= 1 &&
          std::ranges::none_of(catalog.FindPrerequisites(option), is_blocked))
        undersampled.push_back(FormatAssignment({option, value}));
    }
  }
  return undersampled;
}

// A dependency that any of `builds` violates was a coincidence, and is omitted.
void AddForbiddenCombinations(const ChangeCatalog& catalog, const std::vector<Build>& builds,
                              proto::Findings& findings) {
  for (const Dependency& dependency : catalog.dependencies()) {
    const auto violates_dependency = [&](const Build& build) {
      const auto is_on = [&](const std::string& option) {
        return IsOn(GetAssignedValue(
            build.changes.contains(option) ? build.changes : catalog.product(), option));
      };
      return is_on(dependency.option) && std::ranges::none_of(dependency.any_of, is_on);
    };
    if (std::ranges::any_of(builds, violates_dependency)) continue;
    for (const char* on : {"y", "m"}) {
      if (*on == 'm' && !catalog.ContainsChange({dependency.option, on}) &&
          GetAssignedValue(catalog.product(), dependency.option) != on)
        continue;
      proto::Findings::Combination& combination = *findings.add_forbidden();
      combination.set_is_selection(dependency.is_select);
      combination.set_is_choice(dependency.is_choice);
      auto& all_of = *combination.mutable_all_of();
      AppendAssignment({dependency.option, on}, all_of);
      for (const std::string& other : dependency.any_of) AppendAssignment({other, "n"}, all_of);
    }
  }
}

}  // namespace

bool HasSufficientCoverage(const ChangeCatalog& catalog, const RiskModel& risk_model) {
  constexpr int kMinSuccesses = 3;
  constexpr size_t kOptionsPerUndersampledChange = 50;
  return FindUndersampledChanges(catalog, risk_model, kMinSuccesses).size() <=
         catalog.domains().size() / kOptionsPerUndersampledChange;
}

void ReportFindings(const ChangeCatalog& catalog, const RiskModel& risk_model,
                    const Observer& observer) {
  for (const Assignment& change : risk_model.failure_causes())
    observer.note("builds fail with " + FormatAssignment(change) + ", so it was not chosen again");
  for (const Assignment& change : risk_model.partial_causes())
    observer.note("some builds fail with " + FormatAssignment(change) +
                  ", so its verdict is unknown");
  for (const Assignment& change : risk_model.recompilation_causes())
    observer.note(FormatAssignment(change) +
                  " seems to change how all the code is built, so its verdict may be unknown; if "
                  "you need it, give it a campaign of its own");
  if (const std::vector<std::string> unbuilt = FindUndersampledChanges(catalog, risk_model, 1);
      !unbuilt.empty())
    observer.note(
        absl::StrCat(FormatCount(std::ssize(unbuilt), "value"),
                     " had no successful build, and will be unknown: ", FormatList(unbuilt, 4),
                     ". A larger ", FormatParameter("budget"), " tries more"));
}

proto::Findings MakeFindings(const ChangeCatalog& catalog, const RiskModel& risk_model,
                             const std::vector<Build>& builds, const std::string& config_at) {
  proto::Findings findings;
  findings.set_has_product(true);
  findings.set_config_at(config_at);
  for (const auto& [option, values] : catalog.domains()) {
    for (const std::string& value : values) {
      if (risk_model.GetSuccessCount({option, value}) > 0 &&
          !risk_model.partial_causes().contains({option, value}))
        AppendAssignment({option, value}, *findings.mutable_built());
    }
  }
  for (const Assignment& change : risk_model.failure_causes())
    AppendAssignment(change, *findings.mutable_failing());
  for (const Assignment& change : risk_model.partial_causes())
    AppendAssignment(change, *findings.mutable_suspected());
  if (!config_at.empty()) AddForbiddenCombinations(catalog, builds, findings);
  return findings;
}

}  // namespace espalier
