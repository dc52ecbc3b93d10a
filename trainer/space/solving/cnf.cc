#include "trainer/space/solving/cnf.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "base/vectors.h"
#include "trainer/space/solving/totalizer.h"

namespace espalier {

Formula NegateFormula(Formula formula) {
  for (int& literal : formula.literals) literal = -literal;
  formula.is_disjunction = !formula.is_disjunction;
  return formula;
}

void Cnf::RequireFormula(const Formula& formula, int origin) {
  if (formula.is_disjunction) {
    clauses_.push_back({formula.literals, origin});
    return;
  }
  for (const int literal : formula.literals) clauses_.push_back({{literal}, origin});
}

int Cnf::DefineLiteral(const Formula& formula) {
  Literals operands = formula.is_disjunction ? NegateFormula(formula).literals : formula.literals;
  const int sign = formula.is_disjunction ? -1 : 1;
  SortAndDeduplicate(operands);
  if (operands.size() == 1) return sign * operands[0];
  if (overflowed()) return variable_count_;
  const auto [entry, is_new] = variable_by_definition_.try_emplace(operands, variable_count_ + 1);
  if (is_new) {
    const int auxiliary = AddVariable();
    Literals converse = {auxiliary};
    for (const int operand : operands) {
      clauses_.push_back({{-auxiliary, operand}});
      converse.push_back(-operand);
    }
    clauses_.push_back({std::move(converse)});
    definitions_[auxiliary] = std::move(operands);
  }
  return sign * entry->second;
}

Formula Cnf::MakeAnd(const std::vector<Formula>& operands) {
  if (std::ranges::any_of(operands,
                          [](const Formula& operand) { return operand.IsConstant(false); })) {
    return Formula::FromConstant(false);
  }
  const auto is_nontrivial = [](const Formula& operand) { return !operand.IsConstant(true); };
  if (std::ranges::count_if(operands, is_nontrivial) == 1)
    return *std::ranges::find_if(operands, is_nontrivial);
  Formula conjunction;
  for (const Formula& operand : operands) {
    if (operand.is_disjunction) {
      conjunction.literals.push_back(DefineLiteral(operand));
    } else {
      conjunction.literals.append_range(operand.literals);
    }
  }
  return conjunction;
}

Formula Cnf::MakeOr(std::vector<Formula> operands) {
  for (Formula& operand : operands) operand = NegateFormula(std::move(operand));
  return NegateFormula(MakeAnd(operands));
}

Formula Cnf::MakeEquivalence(const Formula& a, const Formula& b) {
  return MakeAnd({MakeOr({NegateFormula(a), b}), MakeOr({a, NegateFormula(b)})});
}

std::vector<Formula> Cnf::BuildUnaryCounter(const Literals& literals, int max_count) {
  std::vector<Formula> at_least(max_count + 1, Formula::FromConstant(false));
  at_least[0] = Formula::FromConstant(true);
  for (size_t i = 0; i < literals.size() && !overflowed(); ++i) {
    for (size_t k = std::min<size_t>(max_count, i + 1); k > 0; --k) {
      at_least[k] = Formula::FromLiteral(DefineLiteral(
          MakeOr({at_least[k], MakeAnd({at_least[k - 1], Formula::FromLiteral(literals[i])})})));
    }
  }
  return at_least;
}

void Cnf::RequireCardinality(const Literals& literals, int min_count, int max_count,
                             const Formula& condition, int origin) {
  // Up to this size, the pairwise at-most-one encoding is better than one with auxiliary variables.
  constexpr int kMaxPairwiseLiterals = 40;
  const int size = static_cast<int>(literals.size());
  const auto require_if_condition = [&](Formula formula) {
    RequireFormula(MakeOr({NegateFormula(condition), std::move(formula)}), origin);
  };
  if (min_count == 1) require_if_condition({literals, true});
  if (min_count > 1)
    require_if_condition(min_count > size
                             ? Formula::FromConstant(false)
                             : EncodeCountComparison(*this, literals, min_count).at_least);
  if (max_count >= size) return;
  if (max_count != 1) {
    require_if_condition(
        NegateFormula(EncodeCountComparison(*this, literals, max_count).greater_than));
  } else if (size <= kMaxPairwiseLiterals) {
    for (int i = 0; i < size; ++i) {
      for (int j = i + 1; j < size; ++j) require_if_condition({{-literals[i], -literals[j]}, true});
    }
  } else {
    // At most one literal is true in each half, and at most one half has a true literal.
    const Literals first(literals.begin(), literals.begin() + size / 2);
    const Literals second(literals.begin() + size / 2, literals.end());
    RequireCardinality(first, 0, 1, condition, origin);
    RequireCardinality(second, 0, 1, condition, origin);
    require_if_condition({{-DefineLiteral({first, true}), -DefineLiteral({second, true})}, true});
  }
}

AdderNetwork::AdderNetwork(Cnf& cnf, const std::vector<WeightedFormula>& terms) {
  // `columns[i]` holds the bits of weight 2^i that remain to be added.
  std::vector<std::deque<Formula>> columns(64);
  for (const auto& [formula, weight] : terms) {
    min_sum_ += std::min<int64_t>(weight, 0);
    if (formula.IsConstant(weight < 0)) continue;
    const Formula input_bit =
        Formula::FromLiteral(cnf.DefineLiteral(weight < 0 ? NegateFormula(formula) : formula));
    for (size_t bit = 0; std::abs(weight) >> bit != 0; ++bit) {
      if ((std::abs(weight) >> bit & 1) != 0) columns[bit].push_back(input_bit);
    }
  }
  for (size_t bit = 0; bit + 2 < columns.size(); ++bit) {
    std::deque<Formula>& column = columns[bit];
    const auto pop_bit = [&] {
      if (column.empty()) return Formula::FromConstant(false);
      Formula first = std::move(column.front());
      column.pop_front();
      return first;
    };
    while (column.size() > 1) {
      const Formula a = pop_bit();
      const Formula b = pop_bit();
      const Formula c = pop_bit();
      const Formula half_sum = Formula::FromLiteral(-cnf.DefineLiteral(cnf.MakeEquivalence(a, b)));
      column.push_back(Formula::FromLiteral(-cnf.DefineLiteral(cnf.MakeEquivalence(half_sum, c))));
      columns[bit + 1].push_back(Formula::FromLiteral(
          cnf.DefineLiteral(cnf.MakeOr({cnf.MakeAnd({a, b}), cnf.MakeAnd({half_sum, c})}))));
    }
    bits_.push_back(pop_bit());
  }
}

Formula AdderNetwork::EncodeGreaterThan(Cnf& cnf, int64_t limit) const {
  if (limit < min_sum_) return Formula::FromConstant(true);
  const uint64_t offset_limit = static_cast<uint64_t>(limit) - static_cast<uint64_t>(min_sum_);
  Formula is_greater = Formula::FromConstant(false);
  if (offset_limit >> bits_.size() != 0) return is_greater;
  for (size_t bit = 0; bit < bits_.size(); ++bit) {
    is_greater = (offset_limit >> bit & 1) != 0 ? cnf.MakeAnd({bits_[bit], is_greater})
                                                : cnf.MakeOr({bits_[bit], is_greater});
  }
  return is_greater;
}

}  // namespace espalier
