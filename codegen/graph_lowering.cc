#include "codegen/graph_lowering.h"

#include "absl/strings/str_cat.h"
#include "model/graph.h"

namespace espalier {
namespace {

// A node becomes a function if it is the root, has several parents, or heads too many branches.
// Other nodes are inlined into their parents. The smaller child of a branch is nested in a case and
// the larger continues the list of cases, so the nesting depth is logarithmic in a function's size.
//
// A shared node has a different rule number on each path to it. So a function numbers its rules
// from 1, and its caller adds the count of the rules that precede them (Ball-Larus path numbering).
class GraphLowering {
 public:
  GraphLowering(const Graph& graph, GraphResult result, ConditionLowering& conditions)
      : graph_(graph),
        result_(result),
        conditions_(conditions),
        rule_counts_(CountRules(graph)),
        inline_branch_counts_(graph.size()) {}

  // Returns a call to the root's function.
  ir::Expression AddFunctions(const std::string& prefix, ir::Program& program) {
    const std::vector<int> parent_counts = CountParents(graph_);
    for (int index = static_cast<int>(graph_.size()); index-- > 0;) {
      const Node& node = graph_[index];
      if (node.is_leaf() && index > 0) continue;
      int& branch_count = inline_branch_counts_[index];
      branch_count = 1 + inline_branch_counts_[node.no] + inline_branch_counts_[node.yes];
      // A copy of one test with two leaves is no larger than a call.
      const bool is_shared = parent_counts[index] > 1 && rule_counts_[index] > 2;
      if (index > 0 && !is_shared && branch_count <= kMaxBranchesPerFunction / 2) continue;
      calls_.emplace(index, program.AddFunction(absl::StrCat(prefix, index), LowerNode(index, 0)));
      branch_count = 0;
    }
    return calls_[0];
  }

 private:
  // `rule_offset` is the count of the current function's rules that precede those of node `index`.
  ir::Expression LowerNode(int index, int64_t rule_offset) {
    std::vector<ir::Case> cases;
    while (!graph_[index].is_leaf() && !calls_.contains(index)) {
      const Node& node = graph_[index];
      // Only a guard tests an optional field, and it passes if the field has no value.
      cases.push_back(
          {MakeNot(conditions_.LowerHasValue(node.test)), ir::MakeVerdict(Verdict::kAccept)});
      const bool nests_yes = inline_branch_counts_[node.yes] <= inline_branch_counts_[node.no];
      const int64_t yes_offset = rule_offset + rule_counts_[node.no];
      cases.push_back(
          {conditions_.LowerTest(node.test, nests_yes),
           nests_yes ? LowerNode(node.yes, yes_offset) : LowerNode(node.no, rule_offset)});
      rule_offset = nests_yes ? rule_offset : yes_offset;
      index = nests_yes ? node.no : node.yes;
    }
    return MakeConditional(std::move(cases), LowerLeafOrCall(index, rule_offset));
  }

  ir::Expression LowerLeafOrCall(int index, int64_t rule_offset) const {
    const Node& node = graph_[index];
    if (result_ == GraphResult::kVerdict)
      return node.is_leaf() ? ir::MakeVerdict(node.verdict) : calls_.at(index);
    return node.is_leaf() ? MakeLiteral(ir::Type::kInt, rule_offset + 1)
                          : MakeSum(ir::Type::kInt,
                                    {MakeLiteral(ir::Type::kInt, rule_offset), calls_.at(index)});
  }

  const Graph& graph_;
  GraphResult result_;
  ConditionLowering& conditions_;
  std::vector<int64_t> rule_counts_;
  std::vector<int> inline_branch_counts_;  // 0 for a leaf and for a function.
  std::map<int, ir::Expression> calls_;    // For each node that is a function.
};

}  // namespace

ir::Expression LowerGraph(const Graph& graph, GraphResult result, const std::string& prefix,
                          ConditionLowering& conditions, ir::Program& program) {
  return GraphLowering(graph, result, conditions).AddFunctions(prefix, program);
}

}  // namespace espalier
