#include "trainer/inference/estimates/option_costs.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "base/messages.h"
#include "trainer/inference/estimates/neighbor_estimator.h"

namespace espalier {
namespace {

// The candidate values of one option, or the members of one choice.
struct CandidateSet {
  struct Candidate {
    std::string text;
    std::vector<Level> levels;
    std::vector<double> means = {};  // Per metric: the mean over the references.
  };

  std::string name;
  bool is_switch = false;
  std::vector<Candidate> members = {};
};

CandidateSet MakeChoiceCandidates(const Model& model, const std::vector<int>& choice) {
  CandidateSet candidates;
  std::vector<std::string> names;
  for (const int selected : choice) {
    names.push_back(model.options[selected].name);
    candidates.members.push_back({names.back(), {}});
    for (const int option : choice)
      candidates.members.back().levels.push_back({option, option == selected ? 1 : 0});
  }
  candidates.name = "one of " + FormatList(names, 3);
  return candidates;
}

CandidateSet MakeOptionCandidates(const Model& model, const proto::Estimators& stored, int index) {
  constexpr size_t kMaxCategories = 64;
  const Option& option = model.options[index];
  std::set<int64_t> keys = {option.min, option.max};
  for (const proto::Reference& reference : stored.references()) keys.insert(reference.keys(index));
  for (size_t key = 0; key < std::min(option.categories.size(), kMaxCategories); ++key)
    keys.insert(static_cast<int64_t>(key));
  CandidateSet candidates = {option.name, option.kind == OptionKind::kBoolean};
  for (const int64_t key : keys) {
    if (key == kAbsent || (key >= option.min && key <= option.max))
      candidates.members.push_back({FormatKey(option, key), {{index, key}}});
  }
  return candidates;
}

// Returns the model's choices, plus the Kconfig choices that have a member on in the base.
std::vector<std::vector<int>> CollectChoices(const Model& model) {
  const proto::Estimators& stored = model.estimators.stored();
  std::vector<std::vector<int>> choices = model.choices;
  if (!stored.has_base()) return choices;
  for (const proto::Findings::Combination& combination : model.findings.forbidden()) {
    if (!combination.is_choice()) continue;
    std::vector<int> members;
    for (const proto::Findings::Assignment& assignment :
         combination.all_of() | std::views::drop(1)) {
      const auto found = std::ranges::find(model.options, assignment.option(), &Option::name);
      if (found != model.options.end() && found->kind == OptionKind::kBoolean)
        members.push_back(static_cast<int>(found - model.options.begin()));
    }
    if (std::ranges::any_of(members,
                            [&](int option) { return stored.references(0).keys(option) != 0; }))
      choices.push_back(std::move(members));
  }
  return choices;
}

std::vector<CandidateSet> CollectCandidateSets(const Model& model) {
  std::vector<CandidateSet> candidate_sets;
  std::set<int> options(model.estimators.options().begin(), model.estimators.options().end());
  for (const std::vector<int>& choice : CollectChoices(model)) {
    size_t estimated_count = 0;
    for (const int option : choice) estimated_count += options.erase(option);
    if (estimated_count > 0) candidate_sets.push_back(MakeChoiceCandidates(model, choice));
  }
  for (const int option : options)
    candidate_sets.push_back(MakeOptionCandidates(model, model.estimators.stored(), option));
  return candidate_sets;
}

void ComputeMeanEstimates(const Estimators& estimators, std::vector<CandidateSet>& candidate_sets) {
  const auto& references = estimators.stored().references();
  for (const proto::Reference& reference : references) {
    NeighborEstimator neighbors(estimators, ToValues(reference));
    for (CandidateSet::Candidate& candidate :
         candidate_sets | std::views::transform(&CandidateSet::members) | std::views::join) {
      const Estimates estimates = neighbors.EstimateNeighbor(candidate.levels);
      candidate.means.resize(estimators.size());
      for (int metric = 0; metric < estimators.size(); ++metric)
        candidate.means[metric] += estimates[metric] / references.size();
    }
  }
}

OptionCost ComputeOptionCost(const CandidateSet& candidates, const proto::Estimators& stored,
                             int metric) {
  const std::vector<CandidateSet::Candidate>& members = candidates.members;
  const auto get_mean = [&](const CandidateSet::Candidate& candidate) {
    return candidate.means[metric];
  };
  auto from =
      candidates.is_switch ? members.begin() : std::ranges::min_element(members, {}, get_mean);
  const auto base = std::ranges::find_if(members, [&](const CandidateSet::Candidate& candidate) {
    return std::ranges::all_of(candidate.levels, [&](const Level& level) {
      return stored.references(0).keys(level.option) == level.key;
    });
  });
  if (stored.has_base() && base != members.end()) from = base;
  const auto to =
      std::ranges::max_element(members, {}, [&](const CandidateSet::Candidate& candidate) {
        return std::abs(get_mean(candidate) - get_mean(*from));
      });
  return {candidates.name, from->text, to->text, get_mean(*to) - get_mean(*from)};
}

}  // namespace

std::vector<std::vector<OptionCost>> ComputeOptionCosts(const Model& model) {
  const Estimators& estimators = model.estimators;
  std::vector<std::vector<OptionCost>> costs(estimators.size());
  if (estimators.stored().references().empty()) return costs;
  std::vector<CandidateSet> candidate_sets = CollectCandidateSets(model);
  std::erase_if(candidate_sets,
                [](const CandidateSet& candidates) { return candidates.members.size() < 2; });
  ComputeMeanEstimates(estimators, candidate_sets);
  for (int metric = 0; metric < estimators.size(); ++metric) {
    // A smaller cost is a rounding error.
    const double min_cost = 1e-7 * std::abs(estimators[metric].median());
    for (const CandidateSet& candidates : candidate_sets) {
      OptionCost cost = ComputeOptionCost(candidates, estimators.stored(), metric);
      if (std::abs(cost.cost) > min_cost) costs[metric].push_back(std::move(cost));
    }
    std::ranges::stable_sort(costs[metric], std::greater(),
                             [](const OptionCost& cost) { return std::abs(cost.cost); });
  }
  return costs;
}

}  // namespace espalier
