#include "tests/support/random_model.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "model/graph.h"

namespace espalier {
namespace {

Option MakeRandomOption(Random& random, int index) {
  constexpr std::array<int64_t, 5> kIntegers = {0, -7, INT32_MAX - 2, int64_t{1} << 53,
                                                INT64_MAX - 1001};
  // Values with more digits than a float holds detect a comparison in single precision.
  constexpr std::array kReals = {-1e300, -0.1, -3e-308, 1.0000000001, 3e-308, 123456.789};
  Option option = {absl::StrCat("option_", index), static_cast<OptionKind>(index % 5)};
  if (option.kind == OptionKind::kTristate) option.categories = {"m", "n", "y"};
  if (option.kind == OptionKind::kCategory) {
    for (int i = 2 + random.DrawIndex(20); i > 0; --i)
      option.categories.push_back(absl::StrCat("c", i));
  }
  if (HasCategories(option.kind)) option.max = std::ssize(option.categories) - 1;
  if (option.kind == OptionKind::kInteger)
    option.min = kIntegers[random.DrawIndex(kIntegers.size())];
  if (option.kind == OptionKind::kReal)
    option.min = Value::Real(kReals[random.DrawIndex(kReals.size())]).key;
  if (option.kind >= OptionKind::kInteger) option.max = option.min + 2 + random.DrawIndex(998);
  option.may_be_absent = option.kind >= OptionKind::kCategory && random.DrawIndex(3) == 0;
  return option;
}

Test MakeRandomOptionTest(Random& random, const std::vector<Option>& options) {
  const int option_index = random.DrawIndex(options.size());
  const Option& option = options[option_index];
  if (!HasCategories(option.kind)) {
    const bool on_absence = option.may_be_absent && random.DrawIndex(4) == 0;
    return {TestKind::kAbove, option_index,
            on_absence ? kAbsent : option.min + random.DrawIndex(option.max - option.min)};
  }
  return {TestKind::kInSet, option_index, 0,
          random.DrawSubset(MakeIndexRange(option.categories.size()),
                            1 + random.DrawIndex(option.max))};
}

Graph MakeRandomGraph(Random& random, const Model& model, int branches) {
  Graph tree(1);
  std::vector<int> leaves = {0};
  for (int i = 0; i < branches; ++i) {
    std::swap(leaves[random.DrawIndex(leaves.size())], leaves.back());
    const int next = static_cast<int>(tree.size());
    const Test test = random.DrawIndex(5) == 0
                          ? Test{TestKind::kTallyAbove, random.DrawIndex(model.tallies.size()),
                                 random.DrawIndex(21) - 10}
                          : MakeRandomOptionTest(random, model.options);
    tree[leaves.back()] = {test, next, next + 1};
    leaves.back() = next;
    leaves.push_back(next + 1);
    tree.resize(next + 2);
  }
  for (const int leaf : leaves) tree[leaf].verdict = static_cast<Verdict>(random.DrawIndex(3));
  return MergeSubgraphs(tree);
}

bool PassesReferenceTest(const Test& test, const std::vector<Value>& values) {
  const int64_t key = values[test.operand].key;
  return test.kind == TestKind::kAbove ? key > test.limit
                                       : std::ranges::contains(test.categories, key);
}

Verdict EvaluateReferenceGraph(const Model& model, const Graph& graph,
                               const std::vector<Value>& values) {
  const Node* node = graph.data();
  while (!node->is_leaf()) {
    bool yes = false;
    if (node->test.kind == TestKind::kTallyAbove) {
      int64_t sum = 0;
      for (const Term& term : model.tallies[node->test.operand].terms) {
        bool holds = PassesReferenceTest(term.test, values);
        for (const Test& test : term.or_else) holds |= PassesReferenceTest(test, values);
        for (const Test& test : term.all_of) holds &= PassesReferenceTest(test, values);
        sum += holds ? term.weight : 0;
      }
      yes = sum > node->test.limit;
    } else {
      yes = PassesReferenceTest(node->test, values);
    }
    node = &graph[yes ? node->yes : node->no];
  }
  return node->verdict;
}

// Adds a guard that about a sixth of all configurations violate, so that the rules still decide
// most verdicts.
void AddRandomGuard(Random& random, const Model& model, bool is_constraint,
                    std::vector<Guard>& guards) {
  Graph graph = MakeRandomGraph(random, model, 1 + random.DrawIndex(5));
  for (Node& node : graph) {
    if (node.is_leaf())
      node.verdict = node.verdict == Verdict::kUnknown && random.DrawIndex(2) == 0
                         ? Verdict::kUnknown
                         : Verdict::kAccept;
  }
  graph = MergeSubgraphs(graph);
  if (graph.size() > 1) guards.push_back({graph, is_constraint});
}

void AddRandomGuards(Random& random, Model& model) {
  for (const bool is_constraint : {true, true, false, false})
    AddRandomGuard(random, model, is_constraint, model.guards);
  for (Profile& profile : model.profiles) AddRandomGuard(random, model, false, profile.guards);
  for (int i = 0; i < std::ssize(model.options); ++i) {
    const Option& option = model.options[i];
    if (option.kind >= OptionKind::kInteger && random.DrawIndex(2) == 0)
      model.gaps.push_back(
          {i, option.min, option.min + 2 + random.DrawIndex(option.max - option.min - 1)});
  }
}

}  // namespace

Model MakeRandomModel(Random& random, int options, int branches, int profiles) {
  Model model;
  for (int i = 0; i < options; ++i) model.options.push_back(MakeRandomOption(random, i));
  model.tallies.resize(2);
  for (Tally& tally : model.tallies) {
    for (int i = 1 + random.DrawIndex(6); i > 0; --i) {
      const int weight = random.DrawIndex(10) == 0 ? -kMaxWeight : random.DrawIndex(13) - 6;
      Term& term = tally.terms.emplace_back(
          Term{MakeRandomOptionTest(random, model.options), weight == 0 ? 1 : weight});
      for (std::vector<Test>* extra_tests : {&term.or_else, &term.all_of}) {
        while (random.DrawIndex(4) == 0)
          extra_tests->push_back(MakeRandomOptionTest(random, model.options));
      }
    }
  }
  for (int i = 0; i < profiles; ++i) {
    model.profiles.push_back({absl::StrCat("p", i), MakeRandomGraph(random, model, branches)});
  }
  AddRandomGuards(random, model);
  return model;
}

std::vector<Value> MakeRandomValues(Random& random, const Model& model,
                                    bool includes_out_of_range) {
  std::vector<Value> values;
  values.reserve(model.options.size());
  for (const Option& option : model.options) {
    values.push_back({option.may_be_absent && random.DrawIndex(4) == 0
                          ? kAbsent
                          : option.min + random.DrawIndex(option.max - option.min + 1)});
  }
  const Graph& graph = model.profiles[random.DrawIndex(model.profiles.size())].graph;
  for (const Node* node = graph.data(); !node->is_leaf();
       node = &graph[random.DrawIndex(2) == 0 ? node->no : node->yes]) {
    if (node->test.kind != TestKind::kAbove || node->test.limit == kAbsent) continue;
    const Option& option = model.options[node->test.operand];
    values[node->test.operand].key =
        std::clamp(node->test.limit + random.DrawIndex(3) - 1, option.min, option.max);
  }
  const int out_of_range_index = random.DrawIndex(values.size());
  const Option& option = model.options[out_of_range_index];
  if (includes_out_of_range && random.DrawIndex(4) == 0 && option.kind >= OptionKind::kInteger) {
    values[out_of_range_index].key = random.DrawIndex(2) == 0 ? option.min - 1 : option.max + 1;
  }
  return values;
}

Verdict ComputeReferenceVerdict(const Model& model, const Profile& profile,
                                const std::vector<Value>& values) {
  for (size_t i = 0; i < values.size(); ++i) {
    const Option& option = model.options[i];
    if (values[i].key == kAbsent && option.may_be_absent) continue;
    if (values[i].key < option.min || values[i].key > option.max) return Verdict::kUnknown;
  }
  const auto violates_guard = [&](const std::vector<Guard>& guards, bool is_constraint) {
    return std::ranges::any_of(guards, [&](const Guard& guard) {
      return guard.is_constraint == is_constraint &&
             EvaluateReferenceGraph(model, guard.graph, values) != Verdict::kAccept;
    });
  };
  if (violates_guard(model.guards, true)) return Verdict::kUnknown;
  const Verdict verdict = EvaluateReferenceGraph(model, profile.graph, values);
  if (verdict != Verdict::kAccept) return verdict;
  if (violates_guard(model.guards, false) || violates_guard(profile.guards, false))
    return Verdict::kUnknown;
  for (const auto& [option, low, high] : model.gaps) {
    for (const int64_t end : {low, high}) {
      std::vector<Value> moved = values;
      if (low < values[option].key && values[option].key < high) moved[option].key = end;
      if (EvaluateReferenceGraph(model, profile.graph, moved) != Verdict::kAccept)
        return Verdict::kUnknown;
    }
  }
  return verdict;
}

}  // namespace espalier
