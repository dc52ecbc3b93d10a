#include "trainer/learn/cost/literals.h"

#include <algorithm>
#include <functional>

namespace espalier {
namespace {

std::vector<int> ListSetBits(const Bits& bits) {
  std::vector<int> indices;
  ForEachSetBit(bits, [&](size_t index) { indices.push_back(static_cast<int>(index)); });
  return indices;
}

}  // namespace

LiteralRows::LiteralRows(const TermColumns& terms, const std::vector<Option>& options,
                         const std::vector<int>& rows)
    : terms_(terms),
      row_count_(static_cast<int>(rows.size())),
      all_rows_(CountWords(rows.size())),
      bits_(2 * terms.columns().size() * word_count()),
      counts_(2 * terms.columns().size()),
      is_enabling_(CountWords(counts_.size())),
      varies_(is_enabling_),
      by_row_(rows.size(), is_enabling_) {
  for (int row = 0; row < row_count_; ++row) SetBit(all_rows_, row);
  for (int column = 0; column < size() / 2; ++column) {
    for (int row = 0; row < row_count_; ++row) {
      const int literal =
          2 * column + (TestBit(terms.columns()[column]->data(), rows[row]) ? 0 : 1);
      bits_[literal * word_count() + row / 64] |= uint64_t{1} << row % 64;
      ++counts_[literal];
      SetBit(by_row_[row], literal);
    }
    const Test& test = terms.test(column);
    const Option& option = options[test.operand];
    const bool is_off = option.kind == OptionKind::kTristate && test.categories.size() == 1 &&
                        option.categories[test.categories[0]] == "n";
    if (count(2 * column) % row_count_ != 0) enabling_.push_back(2 * column + (is_off ? 1 : 0));
  }
  for (const int literal : enabling_) {
    SetBit(is_enabling_, literal);
    varies_[literal / 64] |= uint64_t{3} << (literal & ~1) % 64;
  }
}

Bits LiteralRows::FilterLiterals(Bits literals, const Bits& rows, uint64_t flip_mask) const {
  ForEachSetBit(rows, [&](size_t row) {
    std::ranges::transform(literals, by_row_[row], literals.begin(),
                           [flip_mask](uint64_t candidates, uint64_t holds) {
                             return candidates & (holds ^ flip_mask);
                           });
  });
  return literals;
}

std::vector<int> LiteralRows::FindImpliedLiterals(const Bits& rows) const {
  return ListSetBits(FilterLiterals(varies_, rows, 0));
}

std::vector<int> LiteralRows::FindAbsentEnablingLiterals(const Bits& rows) const {
  return ListSetBits(FilterLiterals(is_enabling_, rows, ~uint64_t{0}));
}

Bits LiteralFormula::ComputeRows(const LiteralRows& literals) const {
  Bits rows = any_of.empty() ? literals.all_rows() : Bits(literals.word_count());
  for (const int literal : any_of)
    std::ranges::transform(rows, literals[literal], rows.begin(), std::bit_or());
  for (const int literal : all_of)
    std::ranges::transform(rows, literals[literal], rows.begin(), std::bit_and());
  return rows;
}

std::vector<double> Costs::ComputeSums(const LiteralRows& literals) const {
  std::vector<double> sums(literals.row_count());
  for (const auto& [formula, cost] : terms)
    ForEachSetBit(formula.ComputeRows(literals),
                  [&, added = cost](size_t row) { sums[row] += added; });
  return sums;
}

}  // namespace espalier
