#include "trainer/space/counting/decision_diagram.h"

#include <algorithm>
#include <set>

#include "absl/container/flat_hash_set.h"
#include "model/model.h"

namespace espalier {
namespace {

// Work is counted in child edges created. The total limit corresponds to one or two seconds.
constexpr int64_t kMaxDiagramWork = 20'000'000;
constexpr int64_t kMaxOperationWork = kMaxDiagramWork / 100;

}  // namespace

int DiagramManager::MakeEquality(int variable, int domain_size, int value) {
  work_ += domain_size;
  if (work_ > kMaxDiagramWork) return kTooLarge;
  std::vector<int> children(domain_size, kFalse);
  children[value] = kTrue;
  return MakeNode(variable, std::move(children));
}

int DiagramManager::StartOperation(Operation operation, int a, int b) {
  work_limit_ = std::min(kMaxDiagramWork, work_ + kMaxOperationWork);
  return ApplyOperation(operation, a, b, 0);
}

int DiagramManager::ApplyOperation(Operation operation, int a, int b, int depth) {
  if (a == kTooLarge || b == kTooLarge) return kTooLarge;
  if (operation == Operation::kExists) {
    if (nodes_[a].variable > b) return a;
  } else if (operation == Operation::kNot) {
    if (a <= kTrue) return kTrue - a;
  } else {
    if (a > b) std::swap(a, b);
    if (a == b || a <= kTrue) return a == (operation == Operation::kAnd ? kFalse : kTrue) ? a : b;
  }
  if (const auto cached = computed_table_.find({operation, a, b}); cached != computed_table_.end())
    return cached->second;
  if (work_ > work_limit_ || depth > kMaxDepth) return kTooLarge;
  const int result = ExpandTopVariable(operation, a, b, depth + 1);
  if (result != kTooLarge) computed_table_[{operation, a, b}] = result;
  return result;
}

int DiagramManager::ExpandTopVariable(Operation operation, int a, int b, int depth) {
  const bool is_binary = operation == Operation::kAnd || operation == Operation::kOr;
  const int top = is_binary && nodes_[b].variable < nodes_[a].variable ? b : a;
  const int variable = nodes_[top].variable;
  std::vector<int> children = nodes_[top].children;
  work_ += std::ssize(children);
  if (operation == Operation::kExists && variable == b) {
    int disjunction = kFalse;
    for (const int child : children)
      disjunction = ApplyOperation(Operation::kOr, disjunction, child, depth);
    return disjunction;
  }
  for (size_t value = 0; value < children.size(); ++value) {
    const auto get_cofactor = [&](int diagram) {
      return nodes_[diagram].variable == variable ? nodes_[diagram].children[value] : diagram;
    };
    children[value] =
        ApplyOperation(operation, get_cofactor(a), is_binary ? get_cofactor(b) : b, depth);
    if (children[value] == kTooLarge) return kTooLarge;
  }
  return MakeNode(variable, std::move(children));
}

int DiagramManager::MakeNode(int variable, std::vector<int> children) {
  if (std::ranges::count(children, children[0]) == std::ssize(children)) return children[0];
  const auto [entry, is_new] = unique_table_.try_emplace({variable, children}, nodes_.size());
  if (is_new) nodes_.push_back({variable, std::move(children)});
  return entry->second;
}

std::vector<int> DiagramManager::CollectVariables(int diagram) const {
  std::set<int> variables;
  absl::flat_hash_set<int> seen;
  for (std::vector<int> stack = {diagram}; !stack.empty();) {
    const int next = stack.back();
    stack.pop_back();
    if (next <= kTrue || !seen.insert(next).second) continue;
    variables.insert(nodes_[next].variable);
    stack.append_range(nodes_[next].children);
  }
  return {variables.begin(), variables.end()};
}

}  // namespace espalier
