// Bucket elimination (Dechter, 1999) on decision diagrams. Each clause becomes a diagram, with
// auxiliary variables replaced by their definitions, and is put in the bucket of its highest
// variable to be eliminated. Buckets are processed from the highest variable down: the diagrams are
// conjoined, the variable is existentially quantified, and the result moves to its next bucket or
// to the output.

#include "trainer/space/projection.h"

#include <algorithm>
#include <map>
#include <optional>

#include "trainer/space/constraint_clauses.h"
#include "trainer/space/solving/solver.h"

namespace espalier {
namespace {

// Definitions nested this deeply belong to a counter that is far too large for a diagram.
constexpr int kMaxDefinitionDepth = 2000;

class Projector {
 public:
  Projector(const Space& space, const std::vector<bool>& is_projected)
      : space_(space),
        assignments_(space.cnf.variable_count() + 1),
        diagram_by_variable_(assignments_.size()) {
    Literals eliminated;
    for (int option = 0; option < std::ssize(is_projected); ++option) {
      const SpaceOption& space_option = space.options()[option];
      for (int value = space_option.is_boolean() ? 1 : 0; value < space_option.size(); ++value)
        assignments_[space_option.literal(value)] = {option, space_option.size(), value};
      if (is_projected[option]) continue;
      if (space_option.is_boolean()) eliminated.push_back(space_option.variable);
      buckets_[option] = {};
    }
    for (const int variable : space.hidden_variables) {
      assignments_[variable] = {static_cast<int>(is_projected.size()) + variable, 2, 1};
      buckets_[assignments_[variable].variable] = {};
    }
    // Backbone variables become constants. Otherwise, eliminating an always-true root feature would
    // conjoin the constraints of all its children into one.
    const std::vector<bool> backbone = FindBackbone(space.cnf, eliminated);
    for (const int variable : eliminated) {
      if (backbone[ToSlot(variable)]) diagram_by_variable_[variable] = DiagramManager::kTrue;
      if (backbone[ToSlot(-variable)]) diagram_by_variable_[variable] = DiagramManager::kFalse;
    }
  }

  Projection ComputeProjection() && {
    for (const Cnf::Clause* clause : GetConstraintClauses(space_)) {
      const int violation = BuildConjunction(NegateFormula({clause->literals, true}).literals, 0);
      AddToBucket({diagrams().MakeNot(violation), {clause->origin}});
    }
    // Highest index first: child features follow their parents and occur in fewer constraints.
    while (!buckets_.empty()) EliminateVariable(buckets_.rbegin()->first);
    std::erase_if(result_.constraints, [](const auto& constraint) {
      return constraint.diagram == DiagramManager::kTrue;
    });
    return std::move(result_);
  }

 private:
  // The assignment `variable` == `value` in the diagrams that a CNF variable represents.
  struct DiagramAssignment {
    int variable = -1;
    int domain_size = 0;
    int value = 0;
  };

  DiagramManager& diagrams() { return result_.diagrams; }

  int BuildConjunction(const Literals& literals, int depth) {
    int conjunction = DiagramManager::kTrue;
    for (size_t i = literals.size(); i-- > 0 && conjunction != DiagramManager::kTooLarge;) {
      const int diagram = GetVariableDiagram(std::abs(literals[i]), depth);
      conjunction =
          diagrams().MakeAnd(conjunction, literals[i] > 0 ? diagram : diagrams().MakeNot(diagram));
    }
    return conjunction;
  }

  int GetVariableDiagram(int variable, int depth) {
    if (diagram_by_variable_[variable]) return *diagram_by_variable_[variable];
    if (depth > kMaxDefinitionDepth) return DiagramManager::kTooLarge;
    const DiagramAssignment assignment = assignments_[variable];
    return diagram_by_variable_[variable].emplace(
        assignment.variable >= 0
            ? diagrams().MakeEquality(assignment.variable, assignment.domain_size, assignment.value)
            : BuildConjunction(space_.cnf.definitions().at(variable), depth + 1));
  }

  // Adds `constraint` to the bucket of its highest variable to be eliminated, or to the result if
  // it has none.
  void AddToBucket(Projection::Constraint constraint) {
    if (constraint.diagram == DiagramManager::kTooLarge) {
      result_.dropped_origins.append_range(constraint.origins);
      return;
    }
    std::vector<int> variables = diagrams().CollectVariables(constraint.diagram);
    std::erase_if(variables, [&](int variable) { return !buckets_.contains(variable); });
    (variables.empty() ? result_.constraints : buckets_[variables.back()])
        .push_back(std::move(constraint));
  }

  void EliminateVariable(int variable) {
    Projection::Constraint joined;
    for (const Projection::Constraint& constraint : buckets_[variable]) {
      joined.diagram = diagrams().MakeAnd(joined.diagram, constraint.diagram);
      joined.origins.append_range(constraint.origins);
    }
    buckets_.erase(variable);
    joined.diagram = diagrams().MakeExists(joined.diagram, variable);
    AddToBucket(std::move(joined));
  }

  const Space& space_;
  std::vector<DiagramAssignment> assignments_;
  std::vector<std::optional<int>> diagram_by_variable_;
  std::map<int, std::vector<Projection::Constraint>> buckets_;
  Projection result_;
};

}  // namespace

Projection ProjectConstraints(const Space& space, const std::vector<bool>& is_projected) {
  return Projector(space, is_projected).ComputeProjection();
}

}  // namespace espalier
