// Tallies: weighted sums of tests on options.

#ifndef ESPALIER_MODEL_TALLY_H_
#define ESPALIER_MODEL_TALLY_H_

#include <algorithm>
#include <string>
#include <vector>

#include "model/option.h"

namespace espalier {

// The file format stores a term's weight in 16 bits.
inline constexpr int kMaxWeight = 0x7FFF;

// A summand of a tally. It adds `weight`, which is nonzero, if `test` or any of `or_else` passes,
// and all of `all_of` pass.
struct Term {
  Test test;
  int weight = 0;
  std::vector<Test> or_else = {};
  std::vector<Test> all_of = {};

  size_t size() const { return 1 + or_else.size() + all_of.size(); }

  template <typename Predicate>
  bool IsSatisfied(Predicate passes_test) const {
    return std::ranges::all_of(all_of, passes_test) &&
           (passes_test(test) || std::ranges::any_of(or_else, passes_test));
  }

  bool operator==(const Term&) const = default;
};

// Calls `visit` with each test of `term`, which may be const or mutable.
template <typename TermType, typename Visit>
void ForEachTest(TermType& term, Visit visit) {
  visit(term.test);
  std::ranges::for_each(term.or_else, visit);
  std::ranges::for_each(term.all_of, visit);
}

// A weighted sum of terms. `offset + unit * sum` estimates `metric`, or its natural logarithm if
// `logarithmic`. If `metric` is empty, the sum is a unitless score.
struct Tally {
  std::vector<Term> terms;
  std::string metric = {};
  double offset = 0;
  double unit = 1;
  bool logarithmic = false;

  bool operator==(const Tally&) const = default;
};

// Returns the number of tests in all terms of `tally`, which the file format limits.
inline size_t CountTests(const Tally& tally) {
  size_t count = 0;
  for (const Term& term : tally.terms) count += term.size();
  return count;
}

}  // namespace espalier

#endif  // ESPALIER_MODEL_TALLY_H_
