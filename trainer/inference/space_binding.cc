#include "trainer/inference/space_binding.h"

#include <algorithm>

#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "espalier/configuration.h"
#include "model/graph.h"
#include "trainer/space/keys.h"
#include "trainer/space/solving/solver.h"

namespace espalier {

absl::StatusOr<SpaceBinding> SpaceBinding::Create(const ModelEvaluator& evaluator,
                                                  const Space& space) {
  const Model& model = evaluator.model();
  SpaceBinding binding(evaluator, space);
  for (const Option& option : model.options) {
    const int source = space.MatchOption(option.name);
    binding.keys_.push_back(source < 0 ? std::vector<int64_t>()
                                       : GetValueKeys(option, space.options()[source]));
    binding.sources_.push_back(binding.keys_.back().empty() ? -1 : source);
  }
  for (const int option : ListTestedOptions(model)) {
    if (binding.source(option) >= 0) continue;
    const std::string& name = model.options[option].name;
    return InvalidArgumentError(
        "the rules test the value of %s, which %s does not define%s; add it to the space, or train "
        "with %s",
        QuoteString(name), space.path,
        space.MatchOption(name) < 0 ? FormatSuggestion(name, space.GetOptionNames()) : "",
        FormatListParameter("ignore", {name}));
  }
  return binding;
}

Formula SpaceBinding::EncodeOutcome(const Test& test, bool passes) const {
  const SpaceOption& option = space_->options()[source(test.operand)];
  Formula matching;
  Formula exclusions;
  for (int value = 0; value < option.size(); ++value) {
    if (PassesTest(test, key(test.operand, value)) == passes) {
      matching.literals.push_back(option.literal(value));
    } else {
      exclusions.literals.push_back(-option.literal(value));
    }
  }
  if (matching.literals.empty()) return Formula::FromConstant(false);
  return matching.literals.size() == 1 && !exclusions.literals.empty() ? matching : exclusions;
}

std::vector<Region> SpaceBinding::ListRegions() const {
  const Graph& graph = evaluator_->profile().graph;
  std::vector<Region> regions;
  const auto visit_node = [&](this const auto& self, const Node& node, Region region) -> void {
    if (node.is_leaf()) {
      region.verdict = node.verdict;
      regions.push_back(std::move(region));
      return;
    }
    for (const bool yes : {false, true}) {
      Region next = region;
      if (node.test.kind == TestKind::kTallyAbove) {
        next.tally_steps.push_back({&node.test, yes});
      } else {
        const Formula condition = EncodeOutcome(node.test, yes);
        if (condition.IsConstant(false)) continue;
        std::ranges::copy_if(
            condition.literals, std::back_inserter(next.literals),
            [&](int literal) { return !std::ranges::contains(region.literals, literal); });
      }
      self(graph[yes ? node.yes : node.no], std::move(next));
    }
  };
  visit_node(graph[0], {});
  return regions;
}

Literals SpaceBinding::FindUnmeasuredLiterals() const {
  const Checker& checker = evaluator_->checker();
  const std::vector<Option>& options = evaluator_->model().options;
  const std::vector<int> tested = ListTestedOptions(evaluator_->model());
  Literals unmeasured;
  for (int option = 0; option < std::ssize(options); ++option) {
    for (int value = 0; value < std::ssize(keys_[option]); ++value) {
      const bool is_unusable =
          key(option, value) < kAbsent && std::ranges::binary_search(tested, option);
      if (is_unusable || evaluator_->IsUnsupportedValue(option, {key(option, value)})) {
        unmeasured.push_back(space_->options()[source(option)].literal(value));
      }
    }
  }
  // Literals that enable options that the model does not have.
  Literals unknown_option_literals;
  for (const SpaceOption& option : space_->options()) {
    const Text name = ToText(option.name);
    if (option.is_abstract || checker.FindOption(name) != kNotFound ||
        evaluator_->IsWaived(option.name))
      continue;
    for (int value = 0; value < option.size(); ++value) {
      if (EnablesOption({name, ToText(option.values[value])}))
        unknown_option_literals.push_back(option.literal(value));
    }
  }
  // A literal that the space forces held in every measurement, even if no table listed it.
  const std::vector<bool> forced = unknown_option_literals.empty()
                                       ? std::vector<bool>()
                                       : FindBackbone(space_->cnf, unknown_option_literals);
  std::ranges::copy_if(unknown_option_literals, std::back_inserter(unmeasured),
                       [&](int literal) { return !forced[ToSlot(literal)]; });
  return unmeasured;
}

}  // namespace espalier
