// Lowers a decision graph to functions of a Program.

#ifndef ESPALIER_CODEGEN_GRAPH_LOWERING_H_
#define ESPALIER_CODEGEN_GRAPH_LOWERING_H_

#include <string>

#include "codegen/condition_lowering.h"
#include "codegen/ir.h"

namespace espalier {

// An optimizing compiler takes superlinear time on longer functions.
inline constexpr int kMaxBranchesPerFunction = 200;

enum class GraphResult { kVerdict, kRuleNumber };

// Adds functions to `program` whose names start with `prefix`, and returns a call that computes
// `result` for the leaf of `graph` that the configuration reaches.
ir::Expression LowerGraph(const Graph& graph, GraphResult result, const std::string& prefix,
                          ConditionLowering& conditions, ir::Program& program);

}  // namespace espalier

#endif  // ESPALIER_CODEGEN_GRAPH_LOWERING_H_
