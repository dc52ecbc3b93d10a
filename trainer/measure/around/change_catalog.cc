#include "trainer/measure/around/change_catalog.h"

#include <algorithm>

#include "base/globs.h"
#include "base/random.h"
#include "base/status.h"

namespace espalier {

ChangeCatalog::ChangeCatalog(Assignments product, OptionFilter option_filter, Resolver& resolver)
    : product_(std::move(product)), option_filter_(std::move(option_filter)), resolver_(resolver) {
  DiscoverOptions(product_);
}

void ChangeCatalog::DiscoverOptions(const Assignments& resolved) {
  for (const Assignment& assignment : resolved) {
    const auto& [name, value] = assignment;
    if (!observed_.insert(assignment).second || finalized_options_.contains(name) ||
        MatchesAnyGlob(option_filter_.keep, name) ||
        !(option_filter_.vary.empty() || MatchesAnyGlob(option_filter_.vary, name)))
      continue;
    const std::vector<std::string> alternatives = resolver_.GetCandidateValues(assignment);
    // Some Kconfig dialects write a hidden number or string as a switch that is off.
    if (!IsSwitch(value)) domains_.erase(name);
    if (!IsSwitch(value) && value != "0") finalized_options_.insert(name);
    for (const std::string& candidate : alternatives) {
      if (candidate != GetAssignedValue(product_, name) && !ContainsChange({name, candidate}))
        domains_[name].push_back(candidate);
    }
  }
}

bool ChangeCatalog::ContainsChange(const Assignment& change) const {
  const auto found = domains_.find(change.first);
  return found != domains_.end() && std::ranges::contains(found->second, change.second);
}

absl::StatusOr<Assignments> ChangeCatalog::ResolveRequest(const Assignments& request) {
  ASSIGN_OR_RETURN(const proto::MeasurementTarget target, resolver_.ResolveChanges(request));
  ASSIGN_OR_RETURN(Assignments resolved, resolver_.GetAssignments(target));
  DiscoverOptions(resolved);
  for (const Assignment& assignment : resolved) {
    const auto requested = request.find(assignment.first);
    if (requested == request.end() ? !product_.contains(assignment.first)
                                   : requested->second.empty())
      defaults_.insert(assignment);
  }
  return resolved;
}

// The density, the probability that a switch is on, is random. Dense requests reach options with
// many parents, and sparse requests reveal `select` relations.
Assignments ChangeCatalog::MakeRandomRequest(const std::set<std::string>& coupled_switches,
                                             uint64_t seed) const {
  constexpr double kMinDensity = 0.2;
  constexpr double kMaxDensity = 0.9;
  Random random(seed);
  const double density = kMinDensity + (kMaxDensity - kMinDensity) * random.DrawUniform();
  Assignments request;
  for (const std::string& name : coupled_switches)
    request[name] = random.DrawUniform() < density ? "y" : "n";
  for (const auto& [name, candidates] : domains_) {
    const std::string& candidate = candidates[random.DrawIndex(candidates.size())];
    if (!IsSwitch(candidate)) {
      request[name] = candidate;
    } else {
      request[name] = random.DrawUniform() >= density ? "n"
                      : IsOn(candidate)               ? candidate
                                                      : GetAssignedValue(product_, name);
    }
  }
  return request;
}

absl::Status ChangeCatalog::ProbeResolver(int request_count, uint64_t seed,
                                          const Observer& observer) {
  // About this many additional requests set every switch to "m", to identify the tristates.
  constexpr int kModuleRequestCount = 3;
  const bool has_modules = std::ranges::any_of(product_, [](const Assignment& assignment) {
    return assignment.second == "m" ||
           (assignment.first.ends_with("MODULES") && assignment.second == "y");
  });
  Assignments default_request;
  for (const auto& [name, candidates] : domains_) {
    if (const std::string& value = GetAssignedValue(product_, name); value == "n" || value == "0")
      default_request[name] = "";
  }
  RETURN_IF_ERROR(ResolveRequest(default_request).status());
  // Switches that do not vary, but that Kconfig changes together with those that do.
  std::set<std::string> coupled_switches;
  for (int i = 0; i < request_count; ++i) {
    observer.step("resolving", i, request_count);
    const bool is_early = 4 * i < request_count;
    const Assignments request = MakeRandomRequest(
        is_early ? std::set<std::string>() : coupled_switches, DeriveSeed(seed, i));
    ASSIGN_OR_RETURN(const Assignments resolved, ResolveRequest(request));
    finder_.AddObservation(request, resolved);
    for (const auto& [name, value] :
         is_early ? DiffAssignments(product_, resolved) : Assignments()) {
      if (IsSwitch(value) && IsSwitch(GetAssignedValue(product_, name)) && !domains_.contains(name))
        coupled_switches.insert(name);
    }
    if (!has_modules || i % (1 + request_count / kModuleRequestCount) != 0) continue;
    Assignments modules;
    for (const auto& [name, candidates] : domains_) {
      if (IsSwitch(candidates[0]))
        modules[name] =
            IsOn(GetAssignedValue(resolved, name)) && name.ends_with("MODULES") ? "y" : "m";
    }
    RETURN_IF_ERROR(ResolveRequest(modules).status());
  }
  // A value that never appeared in a resolved configuration is computed, out of range, or specific
  // to another platform.
  for (auto& [name, candidates] : domains_) {
    std::erase_if(candidates, [&](const std::string& value) {
      return value != "n" && !observed_.contains({name, value});
    });
  }
  std::erase_if(domains_, [](const auto& domain) { return domain.second.empty(); });
  FindDependencies();
  return absl::OkStatus();
}

void ChangeCatalog::FindDependencies() {
  dependencies_ = finder_.InferDependencies();
  dependency_indices_.clear();
  for (size_t i = 0; i < dependencies_.size(); ++i) {
    if (!dependencies_[i].is_select) dependency_indices_.emplace(dependencies_[i].option, i);
  }
}

std::set<std::string> ChangeCatalog::FindPrerequisites(const std::string& option) const {
  std::set<std::string> prerequisites;
  for (std::vector<std::string> worklist = {option}; !worklist.empty();) {
    const auto [first, end] = dependency_indices_.equal_range(worklist.back());
    worklist.pop_back();
    for (auto entry = first; entry != end; ++entry) {
      const std::vector<std::string>& any_of = dependencies_[entry->second].any_of;
      const auto is_satisfied = [&](const std::string& name) {
        return IsOn(GetAssignedValue(product_, name)) || prerequisites.contains(name) ||
               name == option;
      };
      if (std::ranges::any_of(any_of, is_satisfied)) continue;
      prerequisites.insert(any_of[0]);
      worklist.push_back(any_of[0]);
    }
  }
  return prerequisites;
}

}  // namespace espalier
