// Each partial sum is in order encoding: one formula "sum >= v" for each reachable value v. Partial
// sums are merged in pairs until one remains. Values that decide the comparison regardless of the
// remaining addends saturate to kTooLow or kTooHigh, which bounds the size of the encoding.

#include "trainer/space/solving/totalizer.h"

#include <algorithm>
#include <deque>
#include <ranges>
#include <utility>

namespace espalier {
namespace {

// Merging two partial sums takes an auxiliary variable for each pair of their values. Up to this
// many values, the merge tree is balanced; beyond it, addends are merged one at a time.
constexpr int64_t kMaxBalancedValues = 128;

// The sum of a subset of the addends. `at_least[v]` is true if and only if the sum is at least v.
struct PartialSum {
  static constexpr int64_t kTooLow = INT64_MIN;
  static constexpr int64_t kTooHigh = INT64_MAX;

  int64_t min = 0;
  int64_t max = 0;
  std::map<int64_t, Formula> at_least = {};
};

class Totalizer {
 public:
  Totalizer(Cnf& cnf, const std::vector<Addend>& addends, int64_t limit)
      : cnf_(cnf), addends_(addends), limit_minus_min_(limit), max_minus_limit_(-limit) {
    for (const Addend& addend : addends) {
      limit_minus_min_ -= addend.begin()->first;
      max_minus_limit_ += addend.rbegin()->first;
    }
  }

  PartialSum EncodeTotal() {
    const bool is_balanced = std::min(limit_minus_min_, max_minus_limit_) <= kMaxBalancedValues;
    std::deque<PartialSum> sums;
    for (const Addend& addend : addends_) sums.push_back(EncodeAddend(addend));
    while (sums.size() > 1 && !cnf_.overflowed()) {
      PartialSum merged = MergeSums(sums[0], sums[1]);
      sums.erase(sums.begin(), sums.begin() + 2);
      sums.insert(is_balanced ? sums.end() : sums.begin(), std::move(merged));
    }
    return std::move(sums[0]);
  }

 private:
  using FormulasByValue = std::map<int64_t, std::vector<Formula>>;

  int64_t SaturateValue(const PartialSum& sum, int64_t value) const {
    if (value - sum.min > limit_minus_min_) return PartialSum::kTooHigh;
    return sum.max - value > max_minus_limit_ ? PartialSum::kTooLow : value;
  }

  // Each value's formula includes that of the next higher value, so that unit propagation enforces
  // their order.
  void BuildOrderEncoding(FormulasByValue formulas_by_value, PartialSum& sum) {
    sum.at_least[formulas_by_value.begin()->first] = Formula::FromConstant(true);
    Formula higher = Formula::FromConstant(false);
    for (auto& [value, formulas] : formulas_by_value | std::views::drop(1) | std::views::reverse) {
      formulas.push_back(higher);
      sum.at_least[value] = higher =
          Formula::FromLiteral(cnf_.DefineLiteral(cnf_.MakeOr(std::move(formulas))));
    }
  }

  PartialSum EncodeAddend(const Addend& addend) {
    PartialSum sum = {addend.begin()->first, addend.rbegin()->first};
    FormulasByValue formulas_by_value;
    for (const auto& [value, condition] : addend)
      formulas_by_value[SaturateValue(sum, value)].push_back(condition);
    BuildOrderEncoding(std::move(formulas_by_value), sum);
    return sum;
  }

  PartialSum MergeSums(const PartialSum& a, const PartialSum& b) {
    PartialSum sum = {a.min + b.min, a.max + b.max};
    const auto add_saturated = [&](int64_t x, int64_t y) {
      if (std::max(x, y) == PartialSum::kTooHigh) return PartialSum::kTooHigh;
      return std::min(x, y) == PartialSum::kTooLow ? PartialSum::kTooLow
                                                   : SaturateValue(sum, x + y);
    };
    // A pair (x, y) is redundant if lowering x or y gives the same saturated sum.
    FormulasByValue formulas_by_value = {
        {add_saturated(a.at_least.begin()->first, b.at_least.begin()->first), {}}};
    for (auto x = a.at_least.begin(); x != a.at_least.end() && !cnf_.overflowed(); ++x) {
      for (auto y = b.at_least.begin(); y != b.at_least.end(); ++y) {
        const int64_t value = add_saturated(x->first, y->first);
        if (value != formulas_by_value.begin()->first &&
            (x == a.at_least.begin() || add_saturated(std::prev(x)->first, y->first) != value) &&
            (y == b.at_least.begin() || add_saturated(x->first, std::prev(y)->first) != value))
          formulas_by_value[value].push_back(
              Formula::FromLiteral(cnf_.DefineLiteral(cnf_.MakeAnd({x->second, y->second}))));
        if (value == PartialSum::kTooHigh) break;
      }
    }
    BuildOrderEncoding(std::move(formulas_by_value), sum);
    return sum;
  }

  Cnf& cnf_;
  const std::vector<Addend>& addends_;
  // Distances from `limit` to the minimum and maximum of the total sum.
  int64_t limit_minus_min_;
  int64_t max_minus_limit_;
};

}  // namespace

SumComparison EncodeSumComparison(Cnf& cnf, const std::vector<Addend>& addends, int64_t limit) {
  const PartialSum total = Totalizer(cnf, addends, limit).EncodeTotal();
  const auto get_at_least = [&](int64_t value) {
    const auto it = total.at_least.lower_bound(value);
    return it == total.at_least.end() ? Formula::FromConstant(false) : it->second;
  };
  return {get_at_least(limit), get_at_least(limit + 1)};
}

SumComparison EncodeCountComparison(Cnf& cnf, const Literals& literals, int64_t limit) {
  std::vector<Addend> addends;
  for (const int literal : literals)
    addends.push_back({{0, Formula::FromLiteral(-literal)}, {1, Formula::FromLiteral(literal)}});
  return EncodeSumComparison(cnf, addends, limit);
}

}  // namespace espalier
