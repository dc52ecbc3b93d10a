#include "trainer/learn/guards/choices.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/vectors.h"

namespace espalier {
namespace {

// Work limits, in 64-bit words compared: the budget added per option, the maximum per search, and
// the initial budget. A missed choice only makes the rules longer.
constexpr int64_t kWorkPerOption = 2000;
constexpr int64_t kMaxWorkPerSearch = 4'000'000;
constexpr int64_t kInitialWorkBudget = 20'000'000;
// The members of a choice are declared close together, so only this many later options are tried.
constexpr int kMaxMemberDistance = 300;

// Backtracking search for an exact cover of the rows by flag columns. Each step branches on the
// flags that are disjoint from all members and are set in the first uncovered row.
class ExactCoverSearch {
 public:
  // The search subtracts its work from `work_budget`.
  ExactCoverSearch(const Matrix& x, int64_t& work_budget)
      : x_(x),
        work_budget_(work_budget),
        min_work_budget_(std::max<int64_t>(0, work_budget - kMaxWorkPerSearch)) {}

  // Returns a cover that consists of `first` and a subset of `others`, or an empty vector.
  std::vector<int> FindCover(int first, const std::vector<int>& others) && {
    TryAddMember(first, others);
    return members_;
  }

 private:
  bool TryAddMember(int member, const std::vector<int>& others) {
    members_.push_back(member);
    std::vector<int> disjoint;
    for (const int other : others) {
      const size_t word = FindFirstCommonWord(x_.flag_column(member), x_.flag_column(other));
      if (word == CountWords(x_.row_count())) disjoint.push_back(other);
      work_budget_ -= static_cast<int64_t>(word) + 1;
      if (work_budget_ < min_work_budget_) break;
    }
    const int row = FindFirstUncoveredRow();
    if (row >= x_.row_count()) return true;
    for (const int other : disjoint) {
      if (work_budget_ >= min_work_budget_ && x_.bin(row, other) != 0 &&
          TryAddMember(other, disjoint))
        return true;
    }
    members_.pop_back();
    return false;
  }

  int FindFirstUncoveredRow() const {
    for (size_t word = 0; word < CountWords(x_.row_count()); ++word) {
      uint64_t covered = 0;
      for (const int member : members_) covered |= x_.flag_column(member)[word];
      if (~covered != 0) return static_cast<int>(word * 64) + std::countr_one(covered);
    }
    return x_.row_count();
  }

  const Matrix& x_;
  int64_t& work_budget_;
  int64_t min_work_budget_;
  std::vector<int> members_;
};

// Returns true if independent columns with the frequencies of `members` would form an exact cover
// with probability below 1%, after a Bonferroni correction for selecting among `candidate_count`.
bool IsSignificantCover(const Matrix& x, const std::vector<int>& members, size_t candidate_count) {
  double all_off_probability = 1;
  double odds = 0;
  for (const int member : members) {
    const Bits& column = x.flag_column(member);
    const double on_fraction = static_cast<double>(CountBits(column)) / x.row_count();
    all_off_probability *= 1 - on_fraction;
    odds += on_fraction / (1 - on_fraction);
  }
  const double log_probability = x.row_count() * std::log(all_off_probability * odds);
  return log_probability + static_cast<double>(members.size()) * std::log(candidate_count) <
         std::log(0.01);
}

}  // namespace

std::vector<std::vector<int>> FindChoices(const EncodedData& data,
                                          const std::vector<Option>& options) {
  std::vector<int> unassigned = FilterElements(
      MakeIndexRange(data.matrix.flag_count()),
      [&](int flag) { return options[data.features[flag].operand].kind == OptionKind::kBoolean; });
  const size_t candidate_count = unassigned.size();
  std::vector<std::vector<int>> choices;
  int64_t work_budget = kInitialWorkBudget;
  for (size_t i = 0; i < unassigned.size(); ++i) {
    const auto others = unassigned.begin() + static_cast<ptrdiff_t>(i) + 1;
    std::vector<int> members =
        ExactCoverSearch(data.matrix, work_budget += kWorkPerOption)
            .FindCover(unassigned[i],
                       {others, others + std::min<ptrdiff_t>(kMaxMemberDistance,
                                                             unassigned.end() - others)});
    if (members.empty() || !IsSignificantCover(data.matrix, members, candidate_count)) continue;
    for (size_t m = 1; m < members.size(); ++m) std::erase(unassigned, members[m]);
    for (int& member : members) member = data.features[member].operand;
    std::ranges::sort(members);
    choices.push_back(std::move(members));
  }
  return choices;
}

}  // namespace espalier
