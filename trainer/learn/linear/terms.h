// The candidate tests for a tally's terms, each with the bitset of the rows that pass it.

#ifndef ESPALIER_TRAINER_LEARN_LINEAR_TERMS_H_
#define ESPALIER_TRAINER_LEARN_LINEAR_TERMS_H_

#include <deque>
#include <vector>

#include "trainer/learn/tree/tree.h"

namespace espalier {

// Holds pointers into `data`, which must outlive this object.
class TermColumns {
 public:
  explicit TermColumns(const EncodedData& data);

  const std::vector<const Bits*>& columns() const { return columns_; }
  const Test& test(int column) const { return tests_[column]; }
  int feature(int column) const { return features_[column]; }

 private:
  void AddColumn(const Matrix& x, const Split& split, Test test, bool is_inverted);

  std::vector<Test> tests_;
  std::vector<int> features_;
  std::vector<const Bits*> columns_;
  std::deque<Bits> owned_columns_;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_LINEAR_TERMS_H_
