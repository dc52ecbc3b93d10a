#include "trainer/inference/graph_formulas.h"

#include <algorithm>

namespace espalier {

int GraphEncoder::EncodeStep(const PathStep& step) {
  return cnf_.DefineLiteral(*EncodeTest(*step.test, {})) * (step.outcome ? 1 : -1);
}

Formula GraphEncoder::EncodeViolation(const Guard& guard) {
  return EncodeNonAcceptance(guard.graph, {.is_guard = true});
}

Formula GraphEncoder::EncodeViolation(const Gap& gap) {
  if (binding_.source(gap.option) < 0 || binding_.evaluator().IsIgnored(gap.option))
    return Formula::FromConstant(false);
  const SpaceOption& option = binding_.space().options()[binding_.source(gap.option)];
  Formula in_gap = Formula::FromConstant(false);
  for (int value = 0; value < option.size(); ++value) {
    const int64_t key = binding_.key(gap.option, value);
    if (key > gap.low && key < gap.high) in_gap.literals.push_back(option.literal(value));
  }
  if (in_gap.IsConstant(false)) return in_gap;
  const Graph& rules = binding_.evaluator().profile().graph;
  const Formula low = EncodeNonAcceptance(rules, {false, gap.option, gap.low});
  return cnf_.MakeAnd(
      {in_gap, cnf_.MakeOr({low, EncodeNonAcceptance(rules, {false, gap.option, gap.high})})});
}

std::optional<Formula> GraphEncoder::EncodeTest(const Test& test, const View& view) {
  if (test.kind != TestKind::kTallyAbove) {
    if (test.operand == view.replaced_option)
      return Formula::FromConstant(PassesTest(test, view.key));
    if (binding_.source(test.operand) < 0 ||
        (view.is_guard && binding_.evaluator().IsIgnored(test.operand)))
      return std::nullopt;
    return binding_.EncodeOutcome(test, true);
  }
  const std::pair cache_key(test.operand, view);
  if (!sums_.contains(cache_key)) {
    std::vector<WeightedFormula> terms;
    for (const Term& term : binding_.evaluator().model().tallies[test.operand].terms) {
      const auto encode_test = [&](const Test& term_test) {
        return EncodeTest(term_test, view).value_or(Formula::FromConstant(term.weight < 0));
      };
      std::vector<Formula> disjuncts = {encode_test(term.test)};
      std::ranges::transform(term.or_else, std::back_inserter(disjuncts), encode_test);
      std::vector<Formula> conjuncts = {cnf_.MakeOr(std::move(disjuncts))};
      std::ranges::transform(term.all_of, std::back_inserter(conjuncts), encode_test);
      terms.push_back({cnf_.MakeAnd(conjuncts), term.weight});
    }
    sums_.emplace(cache_key, AdderNetwork(cnf_, terms));
  }
  return sums_.at(cache_key).EncodeGreaterThan(cnf_, test.limit);
}

Formula GraphEncoder::EncodeNonAcceptance(const Graph& graph, const View& view) {
  std::vector<Formula> node_formulas(graph.size());
  for (size_t i = graph.size(); i-- > 0;) {
    const Node& node = graph[i];
    const std::optional<Formula> test_formula =
        node.is_leaf() ? std::nullopt : EncodeTest(node.test, view);
    node_formulas[i] =
        test_formula
            ? cnf_.MakeOr({cnf_.MakeAnd({*test_formula, node_formulas[node.yes]}),
                           cnf_.MakeAnd({NegateFormula(*test_formula), node_formulas[node.no]})})
            : Formula::FromConstant(node.is_leaf() && node.verdict != Verdict::kAccept);
  }
  return node_formulas[0];
}

}  // namespace espalier
