#include "trainer/measure/around/dependencies.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "base/parallel.h"

namespace espalier {

void DependencyFinder::AddObservation(const Assignments& request, const Assignments& resolved) {
  if (request_count_ == kMaxRequests) return;
  for (const auto& [name, value] : resolved) {
    if (IsOn(value)) histories_[name].on[request_count_] = true;
  }
  for (const auto& [name, value] : request) {
    const std::string& resolved_value = GetAssignedValue(resolved, name);
    if (IsOn(value) && resolved_value == "n") histories_[name].forced_off[request_count_] = true;
    if (value == "n" && IsOn(resolved_value)) histories_[name].forced_on[request_count_] = true;
  }
  ++request_count_;
}

// Returns the option other than `excluded` with the largest positive gain, or null. Ties go to the
// option that is on in fewer requests, which is the more direct dependency.
template <typename GainFunction>
const DependencyFinder::Entry* DependencyFinder::FindMaxGainOption(
    const Entry& excluded, GainFunction compute_gain) const {
  const Entry* best = nullptr;
  size_t max_gain = 0;
  for (const Entry& entry : histories_) {
    const size_t gain = &entry == &excluded ? 0 : compute_gain(entry.second.on);
    if (gain > max_gain ||
        (gain == max_gain && gain > 0 && entry.second.on.count() < best->second.on.count())) {
      max_gain = gain;
      best = &entry;
    }
  }
  return best;
}

// Returns a greedy set cover: eligible options of which at least one is on in each `uncovered`
// request. Returns an empty vector if it finds no cover within the size limit.
template <typename Predicate>
std::vector<std::string> DependencyFinder::FindGreedyCover(const Entry& option,
                                                           RequestSet uncovered,
                                                           Predicate is_eligible) const {
  constexpr size_t kMaxOptions = 8;
  std::vector<std::string> names;
  while (uncovered.any()) {
    const Entry* best = FindMaxGainOption(option, [&](const RequestSet& on) {
      return is_eligible(on) ? (uncovered & on).count() : 0;
    });
    if (best == nullptr || names.size() == kMaxOptions) return {};
    names.push_back(best->first);
    uncovered &= ~best->second.on;
  }
  return names;
}

// An option's parents are on whenever it is on, and one of them is off whenever it is forced off.
// Requests that no single parent explains may be explained by a disjunction of other options.
void DependencyFinder::FindParents(const Entry& option, std::vector<Dependency>& found) const {
  // Beyond these limits, a match is likely to be coincidental.
  constexpr size_t kMaxParents = 3;
  const auto min_disjunction_evidence = static_cast<size_t>(std::log2(histories_.size() + 2));
  constexpr size_t kMinPartialEvidence = 25;
  const History& history = option.second;
  std::vector<Dependency> parents;
  std::vector<RequestSet> uncovered = {history.forced_off};  // Indexed by the number of parents.
  while (uncovered.back().any() && parents.size() < kMaxParents) {
    const Entry* best = FindMaxGainOption(option, [&](const RequestSet& on) {
      return (history.on & ~on).any() ? 0 : (uncovered.back() & ~on).count();
    });
    if (best == nullptr) break;
    parents.push_back({option.first, {best->first}});
    uncovered.push_back(uncovered.back() & best->second.on);
  }
  bool is_explained = uncovered.back().none();
  for (size_t parent_count = 0; parent_count < uncovered.size() && !is_explained &&
                                uncovered[parent_count].count() >= min_disjunction_evidence;
       ++parent_count) {
    std::vector<std::string> any_of = FindGreedyCover(
        option, history.on,
        [&](const RequestSet& on) { return (on & uncovered[parent_count]).none(); });
    is_explained = !any_of.empty();
    if (!is_explained) continue;
    parents.resize(parent_count);
    parents.push_back({option.first, std::move(any_of)});
  }
  if (!is_explained)
    parents.resize(
        std::min<size_t>(parents.size(), history.on.count() < kMinPartialEvidence ? 0 : 1));
  found.insert(found.end(), parents.begin(), parents.end());
}

// Finds a Kconfig choice under a menu: its members are mutually exclusive, and one of them is on
// exactly when the menu is on.
std::optional<Dependency> DependencyFinder::FindChoice(const Entry& member) const {
  constexpr size_t kMaxMembers = 32;
  // With fewer requests, a menu's options could be mutually exclusive by coincidence.
  constexpr size_t kMinRequests = 12;
  Dependency choice = {"", {member.first}, true, true};
  for (RequestSet any_member_on = member.second.on; choice.any_of.size() < kMaxMembers;) {
    const Entry* next = FindMaxGainOption(
        member, [&](const RequestSet& on) { return (on & any_member_on).any() ? 0 : on.count(); });
    if (next == nullptr) break;
    choice.any_of.push_back(next->first);
    any_member_on |= next->second.on;
    const Entry* menu = FindMaxGainOption(
        member, [&](const RequestSet& on) { return on == any_member_on ? 1 : 0; });
    if (menu == nullptr || any_member_on.count() < kMinRequests ||
        any_member_on.count() == request_count_)
      continue;
    choice.option = menu->first;
    std::ranges::sort(choice.any_of);
    return choice;
  }
  return std::nullopt;
}

std::vector<Dependency> DependencyFinder::InferDependencies() const {
  std::vector<const Entry*> options;
  for (const Entry& entry : histories_) {
    if (entry.second.on.any() && entry.second.on.count() < request_count_)
      options.push_back(&entry);
  }
  std::vector<std::vector<Dependency>> found(options.size());
  RunParallelLoop(static_cast<int>(options.size()), [&](int i) {
    const History& history = options[i]->second;
    FindParents(*options[i], found[i]);
    for (std::string& selector :
         FindGreedyCover(*options[i], history.forced_on,
                         [&](const RequestSet& on) { return (on & ~history.on).none(); }))
      found[i].push_back({std::move(selector), {options[i]->first}, true});
    if (auto choice = history.forced_off.any() ? FindChoice(*options[i]) : std::nullopt)
      found[i].push_back(*std::move(choice));
  });
  std::vector<Dependency> dependencies;
  std::set<std::vector<std::string>> choices;  // Several members can yield the same choice.
  for (Dependency& dependency : found | std::views::join) {
    if (!dependency.is_choice || choices.insert(dependency.any_of).second)
      dependencies.push_back(std::move(dependency));
  }
  return dependencies;
}

}  // namespace espalier
