// Transformations of decision graphs, and queries on the tests that they contain.

#ifndef ESPALIER_MODEL_GRAPH_H_
#define ESPALIER_MODEL_GRAPH_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "model/model.h"

namespace espalier {

// Returns `graph` with equal subgraphs shared, and without redundant branches or unreachable nodes.
Graph MergeSubgraphs(const Graph& graph);

// Returns `graph` merged after clearing the probabilities and row counts of its leaves.
Graph StripEvidence(Graph graph);

// Returns, for each node, the number of paths from it to a leaf, saturating at INT32_MAX. A
// profile's rules are the paths from its root, numbered from 1 in depth-first order with `no`
// before `yes`.
std::vector<int64_t> CountRules(const Graph& graph);

// Returns the verdict of each rule of `graph`, in rule order.
std::vector<Verdict> ListRuleVerdicts(const Graph& graph);

// Returns the in-degree of each node.
std::vector<int> CountParents(const Graph& graph);

// Returns the number of branches on the longest path.
int ComputeDepth(const Graph& graph);

// Returns the ascending indices of the tallies that `graph` tests.
std::vector<int> ListTestedTallies(const Graph& graph);

// Returns the graph of each profile.
std::vector<const Graph*> ListRuleGraphs(const Model& model);
// Returns the graph of each profile, followed by that of each guard.
std::vector<const Graph*> ListAllGraphs(const Model& model);

// Calls `visit` with each option test in `graphs`, in the tallies that they test, and in the
// integer estimates of `model`.
void ForEachOptionTest(const Model& model, const std::vector<const Graph*>& graphs,
                       absl::FunctionRef<void(const Test&)> visit);

// Returns the ascending indices of the options that ForEachOptionTest visits.
std::vector<int> ListTestedOptions(const Model& model, const std::vector<const Graph*>& graphs);

// Returns `options` together with the options that their substitutions depend on, ascending.
std::vector<int> AddConditionOptions(const Model& model, const std::vector<int>& options);

// Returns the ascending indices of the options that the rules of any profile test.
inline std::vector<int> ListTestedOptions(const Model& model) {
  return ListTestedOptions(model, ListRuleGraphs(model));
}

}  // namespace espalier

#endif  // ESPALIER_MODEL_GRAPH_H_
