#include "trainer/measure/selection/build_selector.h"

#include <algorithm>
#include <cmath>

#include "base/status.h"

namespace espalier {
namespace {

// Occasional edits test the model on the kind of configuration that it is used for.
constexpr int kBuildsPerEdit = 8;
constexpr size_t kMaxChangesPerEdit = 8;
// The density is the fraction of options that a random sample changes. Sparse samples show which
// options need shared code, and dense samples separate the effects of the options.
constexpr double kMinDensity = 0.08;
constexpr double kMaxDensity = 0.5;
constexpr double kTypicalDensity = 0.22;
// The risk limit decreases from the initial value to the minimum as a quarter of the budget is
// lost.
constexpr double kInitialRiskLimit = 0.55;
constexpr double kMinRiskLimit = 0.08;
// Near the end of the campaign, it rises up to this value if fewer builds were lost.
constexpr double kFinalRiskLimit = 0.8;

// Returns the mean risk limit for a build, given the number of lost builds so far.
double ComputeMeanRiskLimit(const BuildSelector::State& state) {
  // The target loss rate is one build in this many.
  constexpr double kBuildsPerLoss = 4;
  // Near the end, the risk limit is this multiple of `loss_slack` per remaining build.
  constexpr double kSlackFactor = 1.6;
  if (state.has_prior) return kMinRiskLimit;
  const auto loss_count = static_cast<double>(
      std::ssize(state.builds) -
      std::ranges::count(state.builds, Build::Outcome::kBuilt, &Build::outcome));
  const auto budget = static_cast<double>(state.budget);
  const double loss_slack = budget / kBuildsPerLoss - loss_count;
  const double remaining = std::max(1.0, budget - static_cast<double>(state.builds.size()));
  return std::max({kMinRiskLimit, kInitialRiskLimit * kBuildsPerLoss * loss_slack / budget,
                   std::min(kFinalRiskLimit, kSlackFactor * loss_slack / remaining)});
}

}  // namespace

BuildSelector::BuildSelector(const State& state, int build_index, uint64_t seed)
    : state_(state),
      build_index_(build_index),
      random_(DeriveSeed(seed, build_index)),
      is_edit_(!state.has_parts || build_index % kBuildsPerEdit == 0) {
  // The risk limit is randomized around its mean, so that riskier changes are occasionally
  // selected.
  risk_limit_ = ComputeMeanRiskLimit(state) * (0.5 - 0.5 * std::log(1 - random_.DrawUniform()));
  is_edit_ &= !(state.has_parts && state.has_prior && state.budget < 2 * kBuildsPerEdit);
}

// Returns the number of successful builds with `change`. Without parts, each request counts as half
// a build, so that a change that the resolver always rejects does not keep ranking first.
double BuildSelector::CountAttempts(const Assignment& change) const {
  const auto entry = state_.request_counts.find(change);
  return std::max<double>(
      state_.risk_model.GetSuccessCount(change),
      entry == state_.request_counts.end() || state_.has_parts ? 0 : entry->second / 2.0);
}

const std::string& BuildSelector::SelectRarestValue(const std::string& option,
                                                    const std::vector<std::string>& values) {
  const std::string* best = values.data();
  double min_rank = INFINITY;
  for (const std::string& value : values) {
    const double rank = CountAttempts({option, value}) + random_.DrawUniform() +
                        state_.risk_model.GetRisk({option, value});
    if (rank < min_rank) best = &value;
    min_rank = std::min(min_rank, rank);
  }
  return *best;
}

// Changes with fewer successful builds have a higher probability, and also enable their
// prerequisites.
std::vector<BuildSelector::Candidate> BuildSelector::SampleRandomChanges() {
  // A change's probability is `density` times a weight that decreases with its build count.
  constexpr double kMinWeight = 0.7;
  constexpr double kMaxWeight = 2.5;
  constexpr double kMaxProbability = 0.6;
  // A change that was never built, or that has prerequisites, has a fixed probability instead.
  constexpr double kRareChangeProbability = 0.5;
  constexpr double kNewChangeProbability = 0.8;
  // The rank is the risk times a random factor in [kMinRankFactor, kMinRankFactor + 1), which
  // varies the order.
  constexpr double kMinRankFactor = 0.3;
  const double density =
      state_.has_prior ? 2 * kTypicalDensity
                       : kMinDensity * std::pow(kMaxDensity / kMinDensity, random_.DrawUniform());
  const double expected =
      kTypicalDensity * static_cast<double>(std::ranges::count(
                            state_.builds, Build::Outcome::kBuilt, &Build::outcome));
  std::vector<Candidate> candidates;
  for (const auto& [option, values] : state_.catalog.domains()) {
    const std::string& value = SelectRarestValue(option, values);
    const double build_count = CountAttempts({option, value});
    const bool has_prerequisites =
        value != "n" && !state_.catalog.FindPrerequisites(option).empty();
    double probability =
        std::min(kMaxProbability,
                 density * std::clamp((expected + 1) / (build_count + 1), kMinWeight, kMaxWeight));
    if (has_prerequisites || build_count == 0)
      probability =
          state_.has_prior && build_count == 0 ? kNewChangeProbability : kRareChangeProbability;
    if (random_.DrawUniform() >= probability) continue;
    candidates.push_back(
        {&option, &value,
         state_.risk_model.GetRisk({option, value}) * (kMinRankFactor + random_.DrawUniform()),
         build_count == 0 || (build_count < expected / 2 && random_.DrawUniform() < probability)});
  }
  return candidates;
}

// Without parts, every build is an edit, so changes are ranked by attempt count, which approximates
// round-robin order.
std::vector<BuildSelector::Candidate> BuildSelector::RankEditChanges() {
  // Greater than 1, so that a change can precede one with one attempt fewer.
  constexpr double kRankNoise = 1.5;
  std::vector<Candidate> candidates;
  for (const auto& [option, values] : state_.catalog.domains()) {
    const std::string& value = SelectRarestValue(option, values);
    candidates.push_back({&option, &value,
                          kRankNoise * random_.DrawUniform() +
                              (state_.has_parts ? 0 : CountAttempts({option, value})),
                          true});
  }
  return candidates;
}

// Selects up to `max_changes` changes in ascending rank, skipping those that would exceed the risk
// limit.
Assignments BuildSelector::SelectChanges(std::vector<Candidate> candidates, size_t max_changes) {
  std::ranges::stable_sort(candidates, {}, &Candidate::rank);
  Assignments changes;
  double remaining_risk = risk_limit_;
  for (size_t i = 0; i < candidates.size() && changes.size() < max_changes; ++i) {
    Assignments change_group = {{*candidates[i].option, *candidates[i].value}};
    for (const std::string& prerequisite :
         candidates[i].adds_prerequisites && *candidates[i].value != "n"
             ? state_.catalog.FindPrerequisites(*candidates[i].option)
             : std::set<std::string>())
      change_group[prerequisite] = "y";
    double risk = 0;
    for (const Assignment& change : change_group)
      risk += changes.contains(change.first) ? 0 : state_.risk_model.GetRisk(change);
    if (risk > remaining_risk) continue;
    remaining_risk -= risk;
    changes.merge(change_group);
  }
  return changes;
}

// Switches that are absent from the product are randomly disabled, to separate their cost from that
// of the parent that makes them visible.
Assignments BuildSelector::MakeRequest() {
  constexpr double kDisableProbability = 0.4;
  Assignments request =
      is_edit_ ? SelectChanges(RankEditChanges(), 1 + random_.DrawIndex(kMaxChangesPerEdit))
               : SelectChanges(SampleRandomChanges(), SIZE_MAX);
  for (const Assignment& change : request) ++state_.request_counts[change];
  for (const auto& [option, values] : state_.catalog.domains()) {
    if (!state_.catalog.product().contains(option) && IsSwitch(values[0]) &&
        random_.DrawUniform() < kDisableProbability)
      request.try_emplace(option, "n");
  }
  return request;
}

// Returns whether the changes that the resolver added exceed the risk limit. If so, pins the
// riskiest of them to the product's values in `request`. If `attempt` > 0, also drops each
// requested change that was never built with probability 1/2, in case it selects the added changes.
bool BuildSelector::ReduceAddedRisk(const Assignments& resolved, int attempt,
                                    Assignments& request) {
  // Caps the infinite risk of a known cause, which could not be subtracted from `total`.
  constexpr double kMaxRisk = 1e3;
  std::vector<std::pair<double, std::string>> added;
  double total = 0;
  for (const Assignment& change : DiffAssignments(state_.catalog.product(), resolved)) {
    const auto entry = request.find(change.first);
    if (entry != request.end() && entry->second == change.second) continue;
    total += added.emplace_back(std::min(kMaxRisk, state_.risk_model.GetRisk(change)), change.first)
                 .first;
  }
  if (total <= risk_limit_) return false;
  std::ranges::sort(added);
  for (; !added.empty() && total > risk_limit_ / 2; added.pop_back()) {
    total -= added.back().first;
    request[added.back().second] = GetAssignedValue(state_.catalog.product(), added.back().second);
  }
  std::erase_if(request, [&](const Assignment& change) {
    return attempt > 0 && state_.catalog.ContainsChange(change) &&
           state_.risk_model.GetSuccessCount(change) == 0 && random_.DrawIndex(2) == 0;
  });
  return true;
}

absl::StatusOr<std::optional<proto::MeasurementTarget>> BuildSelector::SelectTarget(
    Resolver& resolver, const std::set<std::string>& keys) {
  // If this many consecutive requests yield no new configuration, the space is considered
  // exhausted.
  constexpr int kMaxRequests = 40;
  constexpr int kMaxAttempts = 5;
  // Each unsuccessful request multiplies the risk limit by this factor.
  constexpr double kRiskLimitGrowth = 1.15;
  for (int request_count = 0; request_count < kMaxRequests;
       ++request_count, risk_limit_ *= kRiskLimitGrowth) {
    Assignments request = MakeRequest();
    for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
      ASSIGN_OR_RETURN(proto::MeasurementTarget target, resolver.ResolveChanges(request));
      if (keys.contains(MakeJournalKey(target.values()))) break;
      ASSIGN_OR_RETURN(const Assignments resolved, resolver.GetAssignments(target));
      if (ReduceAddedRisk(resolved, attempt, request)) continue;
      target.mutable_selection()->set_number(build_index_);
      target.mutable_selection()->set_is_edit(is_edit_);
      return target;
    }
  }
  return std::nullopt;
}

}  // namespace espalier
