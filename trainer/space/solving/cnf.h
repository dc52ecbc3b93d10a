// Propositional formulas and their encoding in conjunctive normal form (CNF). As in DIMACS, a
// literal is a variable number, starting from 1, or its negation.

#ifndef ESPALIER_TRAINER_SPACE_SOLVING_CNF_H_
#define ESPALIER_TRAINER_SPACE_SOLVING_CNF_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

namespace espalier {

using Literals = std::vector<int>;

// Convert between a literal and its slot, a dense array index starting from 2. The slots of a
// literal and its negation differ only in the lowest bit.
inline size_t ToSlot(int literal) { return literal > 0 ? 2 * literal : 1 - 2 * literal; }
inline int FromSlot(size_t slot) { return static_cast<int>(slot / 2) * (slot % 2 == 0 ? 1 : -1); }

// A conjunction or disjunction of literals. The empty conjunction is true, and the empty
// disjunction false.
struct Formula {
  static Formula FromConstant(bool value) { return {{}, !value}; }
  static Formula FromLiteral(int literal) { return {{literal}}; }
  bool IsConstant(bool value) const { return literals.empty() && is_disjunction != value; }

  Literals literals;
  bool is_disjunction = false;
};

Formula NegateFormula(Formula formula);

struct WeightedFormula {
  Formula formula;
  int64_t weight = 0;
};

// A clause set, built by the Tseitin transformation. Each auxiliary variable is defined as
// equivalent to a conjunction, so it changes neither the model count nor any configuration's
// sampling probability.
class Cnf {
 public:
  struct Clause {
    Literals literals;
    int origin = kDefinition;  // The caller's index of the source constraint.
  };
  static constexpr int kDefinition = -1;

  int variable_count() const { return variable_count_; }
  const std::vector<Clause>& clauses() const { return clauses_; }
  // Maps each auxiliary variable to its conjunction, which has only lower-numbered variables.
  const std::map<int, Literals>& definitions() const { return definitions_; }

  // Once overflowed() is true, the clauses are incorrect and must be discarded.
  static constexpr int kMaxVariables = 1'000'000;
  bool overflowed() const { return variable_count_ >= kMaxVariables; }

  int AddVariable() { return ++variable_count_; }
  // Adds clauses, tagged with `origin`, that require `formula` to be true.
  void RequireFormula(const Formula& formula, int origin);
  void RemoveClauses(int origin) {
    std::erase_if(clauses_, [&](const Clause& clause) { return clause.origin == origin; });
  }

  // Returns a literal equivalent to `formula`, defining an auxiliary variable if necessary.
  int DefineLiteral(const Formula& formula);

  Formula MakeAnd(const std::vector<Formula>& operands);
  Formula MakeOr(std::vector<Formula> operands);
  Formula MakeEquivalence(const Formula& a, const Formula& b);

  // Encodes a sequential counter. Element k of the result, for k in [0, `max_count`], is true if
  // and only if at least k of `literals` are true.
  std::vector<Formula> BuildUnaryCounter(const Literals& literals, int max_count);

  // Requires that if `condition` is true, the number of true `literals` be in [`min_count`,
  // `max_count`].
  void RequireCardinality(const Literals& literals, int min_count, int max_count,
                          const Formula& condition, int origin);

 private:
  int variable_count_ = 0;
  std::vector<Clause> clauses_;
  std::map<int, Literals> definitions_;
  std::map<Literals, int> variable_by_definition_;
};

// Encodes the sum of the weights of the true formulas in binary, as a network of full adders.
class AdderNetwork {
 public:
  AdderNetwork(Cnf& cnf, const std::vector<WeightedFormula>& terms);

  // Returns a formula that is true if and only if the sum is greater than `limit`.
  Formula EncodeGreaterThan(Cnf& cnf, int64_t limit) const;

 private:
  int64_t min_sum_ = 0;
  std::vector<Formula> bits_;  // Bits of the sum minus `min_sum_`, least significant first.
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_SOLVING_CNF_H_
