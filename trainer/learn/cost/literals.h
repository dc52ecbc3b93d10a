// Literals (tests on options, or their negations) with the rows in which each holds, formulas over
// literals, and costs of formulas.

#ifndef ESPALIER_TRAINER_LEARN_COST_LITERALS_H_
#define ESPALIER_TRAINER_LEARN_COST_LITERALS_H_

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "schema/estimator.pb.h"
#include "trainer/learn/linear/terms.h"

namespace espalier {

// The row set of each literal. Literal 2c is the test of term column c; 2c + 1 is its negation.
class LiteralRows {
 public:
  // Row i of this object is dataset row `rows[i]`. `terms` must outlive it.
  LiteralRows(const TermColumns& terms, const std::vector<Option>& options,
              const std::vector<int>& rows);

  int row_count() const { return row_count_; }
  size_t word_count() const { return all_rows_.size(); }
  const Bits& all_rows() const { return all_rows_; }
  int size() const { return static_cast<int>(counts_.size()); }
  std::span<const uint64_t> operator[](int literal) const {
    return {&bits_[literal * word_count()], word_count()};
  }
  int count(int literal) const { return counts_[literal]; }
  int option(int literal) const { return terms_.test(literal / 2).operand; }

  // For each nonconstant column, its enabling literal: the polarity that turns more on.
  const std::vector<int>& enabling() const { return enabling_; }

  bool IsEnabling(int literal) const { return TestBit(is_enabling_.data(), literal); }
  // Returns the literals of nonconstant columns that hold in all of `rows`, ascending.
  std::vector<int> FindImpliedLiterals(const Bits& rows) const;
  // Returns the enabling literals that hold in none of `rows`, ascending.
  std::vector<int> FindAbsentEnablingLiterals(const Bits& rows) const;

 private:
  Bits FilterLiterals(Bits literals, const Bits& rows, uint64_t flip_mask) const;

  const TermColumns& terms_;
  int row_count_;
  Bits all_rows_;
  std::vector<uint64_t> bits_;
  std::vector<int> counts_;
  std::vector<int> enabling_;
  // Bitsets indexed by literal: is enabling, is nonconstant, and holds in a given row.
  Bits is_enabling_;
  Bits varies_;
  std::vector<Bits> by_row_;
};

inline bool IsSubset(std::span<const uint64_t> subset, std::span<const uint64_t> superset) {
  for (size_t i = 0; i < subset.size(); ++i) {
    if ((subset[i] & ~superset[i]) != 0) return false;
  }
  return true;
}

inline Bits SubtractRows(Bits rows, std::span<const uint64_t> others) {
  for (size_t i = 0; i < rows.size(); ++i) rows[i] &= ~others[i];
  return rows;
}

// The conjunction of `all_of` and, unless it is empty, the disjunction of `any_of`. Both are
// ascending.
struct LiteralFormula {
  // Returns the rows in which the formula holds.
  Bits ComputeRows(const LiteralRows& literals) const;
  auto operator<=>(const LiteralFormula&) const = default;  // NOLINT(modernize-use-nullptr)

  std::vector<int> all_of = {};
  std::vector<int> any_of = {};  // Enabling literals only.
};

// An additive model of a metric: the sum of the costs whose formulas hold.
struct Costs {
  // Returns the estimate for each row of `literals`.
  std::vector<double> ComputeSums(const LiteralRows& literals) const;
  // Returns the index of `formula` in `formula_indices`, inserting it if it is new.
  int InternFormula(const LiteralFormula& formula) {
    return formula_indices.try_emplace(formula, formula_indices.size()).first->second;
  }

  std::map<LiteralFormula, double> terms;
  // The variance of each option's cost, up to a common factor. Trailing options may be missing.
  std::vector<double> variances = {};
  double noise = 0;  // The variance at the base, in the same unit.
  // Only with PartsSample::records_parts: the parts, and the index by which they refer to each
  // formula.
  proto::PartCosts parts = {};
  std::map<LiteralFormula, int> formula_indices = {};
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_COST_LITERALS_H_
