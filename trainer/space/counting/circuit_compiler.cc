// Compiles CNF to decision-DNNF by exhaustive DPLL search with component caching. After each
// decision and its unit propagation, the unassigned variables are partitioned into connected
// components of the unsatisfied clauses. Each component is compiled independently by branching on
// its variable of lowest rank (branching_order.h), and is cached by its variables and reduced
// clauses, so it is compiled only once. Hidden variables are branched on last, and only their first
// solution is counted.

#include <algorithm>
#include <ranges>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "base/vectors.h"
#include "trainer/space/counting/branching_order.h"
#include "trainer/space/counting/circuit.h"
#include "trainer/space/solving/propagator.h"
#include "trainer/space/solving/solver.h"

namespace espalier {
namespace {

constexpr int64_t kMaxCircuitBytes = int64_t{2} << 30;
constexpr int kMaxDecisionDepth = 5000;  // Prevents stack overflow.

// A set of unassigned variables that are connected by unsatisfied clauses.
struct Component {
  std::vector<int> variables;
  // Its clauses that have a false literal. `variables` determines its other clauses.
  std::vector<int> reduced_clauses = {};
  int branch_variable = 0;
};

// Appends `numbers`, which are ascending, to `key` as varint deltas followed by a zero byte.
void AppendDeltaVarints(const std::vector<int>& numbers, std::string& key) {
  int previous = -1;
  for (const int number : numbers) {
    int delta = number - std::exchange(previous, number);
    for (; delta > 0x7F; delta >>= 7) key += static_cast<char>(delta | 0x80);
    key += static_cast<char>(delta);
  }
  key += '\0';
}

class CircuitCompiler {
 public:
  CircuitCompiler(const Space& space, int64_t work_limit)
      : space_(space),
        remaining_work_(work_limit),
        propagator_(space.cnf),
        is_hidden_(space.cnf.variable_count() + 1),
        is_selection_(is_hidden_.size()),
        binary_neighbors_(is_hidden_.size()),
        occurrences_(is_hidden_.size()),
        variable_marks_(is_hidden_.size()),
        component_indices_(is_hidden_.size()),
        scores_(is_hidden_.size()) {
    for (const int variable : space.hidden_variables) is_hidden_[variable] = true;
    // An auxiliary variable is determined by the options, unless its definition has a hidden
    // variable.
    for (const auto& [auxiliary, conjuncts] : space.cnf.definitions()) {
      is_hidden_[auxiliary] = std::ranges::any_of(
          conjuncts, [&](int conjunct) { return is_hidden_[std::abs(conjunct)]; });
    }
    for (const int selection : space.GetSelectionLiterals()) is_selection_[selection] = true;
  }

  std::optional<Circuit> BuildCircuit() && {
    if (propagator_.is_unsatisfiable()) return Circuit(space_, {}, {});
    ProbeFailedLiterals();
    IndexClauses();
    const std::vector<int> variables(std::from_range,
                                     std::views::iota(1, space_.cnf.variable_count() + 1));
    Circuit::Branch root = CompileBranch(variables, 0);
    if (remaining_work_ < 0) return std::nullopt;
    return Circuit(space_, std::move(root), std::move(decisions_));
  }

 private:
  // Failed-literal probing: if propagating a literal causes a conflict, adds its negation as a unit
  // clause.
  void ProbeFailedLiterals() {
    // Bounded, because probing takes quadratic time if each option implies all the others.
    constexpr int64_t kMaxProbeWork = 20'000'000;
    const int64_t min_remaining_work = std::max<int64_t>(0, remaining_work_ - kMaxProbeWork);
    for (size_t slot = 2; slot < 2 * is_hidden_.size() && remaining_work_ > min_remaining_work;
         ++slot) {
      const size_t trail_size = propagator_.trail().size();
      const bool is_consistent = propagator_.AssignLiteral(FromSlot(slot));
      remaining_work_ -= static_cast<int64_t>(propagator_.trail().size() - trail_size);
      propagator_.TruncateTrail(trail_size);
      if (!is_consistent) propagator_.AddClause({-FromSlot(slot)});
    }
  }

  void IndexClauses() {
    std::vector<Literals> unsatisfied;
    for (const Cnf::Clause& clause : space_.cnf.clauses()) {
      Literals literals = clause.literals;
      std::erase_if(literals, [&](int literal) { return propagator_.IsFalse(literal); });
      SortAndDeduplicate(literals);
      const auto satisfies_clause = [&](int literal) {
        return propagator_.IsTrue(literal) || std::ranges::binary_search(literals, -literal);
      };
      if (std::ranges::none_of(literals, satisfies_clause))
        unsatisfied.push_back(std::move(literals));
    }
    SortAndDeduplicate(unsatisfied);
    ranks_ = RankVariables(unsatisfied, space_.cnf.variable_count());
    for (Literals& clause : unsatisfied) {
      if (clause.size() == 2) {
        binary_neighbors_[std::abs(clause[0])].push_back(std::abs(clause[1]));
        binary_neighbors_[std::abs(clause[1])].push_back(std::abs(clause[0]));
        continue;
      }
      for (const int literal : clause)
        occurrences_[std::abs(literal)].push_back(static_cast<int>(clauses_.size()));
      clauses_.push_back(std::move(clause));
    }
    clause_marks_.resize(clauses_.size());
  }

  void VisitVariable(int variable, Component& component) {
    if (variable_marks_[variable] != mark_) {
      variable_marks_[variable] = mark_;
      scores_[variable] = 0;
      component.variables.push_back(variable);
    }
    ++scores_[variable];
  }

  void VisitClause(int index, Component& component) {
    if (std::exchange(clause_marks_[index], mark_) == mark_) return;
    const Literals& clause = clauses_[index];
    remaining_work_ -= std::ssize(clause);
    if (std::ranges::any_of(clause, [&](int literal) { return propagator_.IsTrue(literal); }))
      return;
    bool is_reduced = false;
    for (const int literal : clause) {
      if (propagator_.IsFalse(literal)) {
        is_reduced = true;
      } else {
        VisitVariable(std::abs(literal), component);
      }
    }
    if (is_reduced) component.reduced_clauses.push_back(index);
  }

  Component CollectComponent(int start) {
    Component component;
    VisitVariable(start, component);
    for (size_t i = 0; i < component.variables.size(); ++i) {
      const int variable = component.variables[i];
      remaining_work_ -=
          std::ssize(binary_neighbors_[variable]) + std::ssize(occurrences_[variable]) + 8;
      for (const int neighbor : binary_neighbors_[variable]) {
        if (propagator_.IsUnassigned(neighbor)) VisitVariable(neighbor, component);
      }
      for (const int clause : occurrences_[variable]) VisitClause(clause, component);
    }
    component.branch_variable = std::ranges::min(component.variables, {}, [&](int variable) {
      return std::tuple<bool, int, int>(is_hidden_[variable], ranks_[variable], -scores_[variable]);
    });
    return component;
  }

  // Compiles the residual formula over `variables`, which are ascending. The branch's literals are
  // the selections assigned from trail index `trail_start` on.
  Circuit::Branch CompileBranch(const std::vector<int>& variables, size_t trail_start) {
    Circuit::Branch branch = {propagator_.is_unsatisfiable() ? 0 : 1};
    for (const int literal : propagator_.trail() | std::views::drop(trail_start)) {
      if (is_selection_[std::abs(literal)]) branch.literals.push_back(literal);
    }
    ++mark_;
    std::vector<Component> components;
    for (const int variable : variables) {
      if (!propagator_.IsUnassigned(variable)) continue;
      if (variable_marks_[variable] == mark_) {
        components[component_indices_[variable]].variables.push_back(variable);
        continue;
      }
      Component component = CollectComponent(variable);
      if (component.variables.size() > 1) {
        // The outer loop refills `variables` in ascending order, which is faster than sorting.
        for (const int member : component.variables)
          component_indices_[member] = static_cast<int>(components.size());
        component.variables = {variable};
        components.push_back(std::move(component));
      } else if (!is_hidden_[variable]) {
        branch.free_variables.push_back(variable);
      }
    }
    branch.count <<= branch.free_variables.size();
    // Smallest first, to detect an unsatisfiable component early.
    std::ranges::stable_sort(components, {},
                             [](const Component& component) { return component.variables.size(); });
    for (Component& component : components) {
      branch.components.push_back(CompileComponent(component));
      branch.count *= decisions_[branch.components.back()].count;
      if (branch.count == 0) return {};
    }
    byte_count_ += 4 * static_cast<int64_t>(branch.literals.size() + branch.free_variables.size() +
                                            components.size());
    return branch;
  }

  // Returns the index in `decisions_` of the decision for `component`.
  int CompileComponent(Component& component) {
    std::string key;
    AppendDeltaVarints(component.variables, key);
    std::ranges::sort(component.reduced_clauses);
    AppendDeltaVarints(component.reduced_clauses, key);
    if (const auto cached = cache_.find(key); cached != cache_.end()) return cached->second;
    Circuit::Decision decision;
    byte_count_ += std::ssize(key) + 512;
    if (++depth_ > kMaxDecisionDepth || byte_count_ > kMaxCircuitBytes) remaining_work_ = -1;
    const size_t trail_size = propagator_.trail().size();
    // Hidden variables are existentially quantified, so one solution suffices.
    for (int side = 0; side < 2 && remaining_work_ >= 0 &&
                       !(is_hidden_[component.branch_variable] && decision.count > 0);
         ++side) {
      if (!propagator_.AssignLiteral(side == 0 ? -component.branch_variable
                                               : component.branch_variable))
        continue;
      decision.branches[side] = CompileBranch(component.variables, trail_size);
      decision.count += decision.branches[side].count;
      propagator_.TruncateTrail(trail_size);
    }
    --depth_;
    decisions_.push_back(std::move(decision));
    return cache_[std::move(key)] = static_cast<int>(decisions_.size()) - 1;
  }

  const Space& space_;
  int64_t remaining_work_;
  int64_t byte_count_ = 0;
  int depth_ = 0;
  Propagator propagator_;
  // Indexed by variable.
  std::vector<bool> is_hidden_;
  std::vector<bool> is_selection_;
  std::vector<std::vector<int>> binary_neighbors_;  // Variables that share a binary clause.
  std::vector<std::vector<int>> occurrences_;       // Indices of the longer clauses in `clauses_`.
  std::vector<int64_t> variable_marks_;
  std::vector<int> component_indices_;  // Valid while a branch is being partitioned.
  std::vector<int> ranks_;
  std::vector<int> scores_;  // Occurrences in the component; breaks ties between equal ranks.

  std::vector<Literals> clauses_;
  std::vector<int64_t> clause_marks_;
  int64_t mark_ = 0;
  absl::flat_hash_map<std::string, int> cache_;
  std::vector<Circuit::Decision> decisions_;
};

}  // namespace

std::optional<Circuit> CompileCircuit(const Space& space, int64_t work_limit) {
  return CircuitCompiler(space, work_limit).BuildCircuit();
}

}  // namespace espalier
