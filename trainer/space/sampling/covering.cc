// Builds a pairwise covering array by the density algorithm of Bryce and Colbourn (2007), extended
// to constraints. Each row starts from a valid uncovered pair. The other options are assigned
// greedily, each to the value of highest density: the number of uncovered pairs that it forms with
// the values already chosen or still possible. Several randomized candidates are built for each
// row, and the one that covers the most new pairs is kept.

#include <algorithm>
#include <ranges>

#include "base/bits.h"
#include "base/parameter.h"
#include "base/status.h"
#include "trainer/space/constraint_clauses.h"
#include "trainer/space/sampling/completer.h"
#include "trainer/space/sampling/samplers.h"

namespace espalier {
namespace {

constexpr size_t kMaxCoveringValues = 50'000;  // The pair bit matrix then takes 300 MiB.
// Work limit for building candidates, in 64-bit words of the pair matrix, over the rows that the
// two largest options require. Sorting and propagating an item costs kWorkPerItem more words.
constexpr size_t kCandidateWorkLimit = 16'000'000;
constexpr size_t kWorkPerItem = 32;
constexpr size_t kMaxCandidateRows = 30;

void AssignBit(Bits& bits, size_t index, bool on) {
  bits[index / 64] = (bits[index / 64] & ~(uint64_t{1} << index % 64)) | uint64_t{on} << index % 64;
}

// Returns, for each option, whether it occurs in no constraint other than its one-hot clauses.
std::vector<bool> FindUnconstrainedOptions(const Space& space) {
  std::vector<bool> is_used(space.cnf.variable_count() + 1);
  const auto mark_used = [&](int literal) { is_used[std::abs(literal)] = true; };
  for (const Cnf::Clause* clause : GetConstraintClauses(space))
    std::ranges::for_each(clause->literals, mark_used);
  for (const auto& [auxiliary, conjuncts] : space.cnf.definitions() | std::views::reverse) {
    if (is_used[auxiliary]) std::ranges::for_each(conjuncts, mark_used);
  }
  std::vector<bool> unconstrained;
  for (const SpaceOption& option : space.options()) {
    unconstrained.push_back(std::ranges::none_of(MakeIndexRange(option.size()), [&](int value) {
      return is_used[std::abs(option.literal(value))];
    }));
  }
  return unconstrained;
}

// An item is an (option, value) pair whose literal is not in the backbone.
class CoveringArrayBuilder {
 public:
  CoveringArrayBuilder(const Space& space, uint64_t seed)
      : space_(space),
        completer_(space),
        random_(seed),
        is_unconstrained_(FindUnconstrainedOptions(space)),
        item_by_slot_(2 * space.cnf.variable_count() + 2, -1) {
    const std::vector<bool> backbone = FindBackbone(space.cnf, space.GetSelectionLiterals());
    for (const auto [index, option] : std::views::enumerate(space.options())) {
      for (int value = 0; value < option.size(); ++value) {
        const int literal = option.literal(value);
        // A backbone value needs no item: every row that has another value covers their pair.
        // Refuting the false literal makes `completer_` learn the true one as a unit clause.
        if (backbone[ToSlot(literal)] || backbone[ToSlot(-literal)]) {
          completer_.IsSatisfiable({backbone[ToSlot(literal)] ? -literal : literal});
          continue;
        }
        item_by_slot_[ToSlot(literal)] = static_cast<int>(items_.size());
        items_.push_back(literal);
        levels_.push_back({static_cast<int>(index), value});
      }
    }
    all_items_.resize(CountWords(items_.size()));
    for (size_t item = 0; item < items_.size(); ++item) AssignBit(all_items_, item, true);
    uncovered_.assign(items_.size(), all_items_);
    uncovered_counts_.assign(items_.size(), items_.size());
    for (int item = 0; item < std::ssize(items_); ++item) RemoveInfeasiblePairs(item);
  }

  std::vector<Point> BuildRows() && {
    const size_t candidate_count = CountCandidates();
    std::vector<Point> rows;
    for (Literals start;
         (rows.empty() || !CoverLastTwoOptions(rows)) && !(start = SelectStartPair()).empty();) {
      std::pair<size_t, Point> best;
      for (size_t i = 0; i < candidate_count; ++i) {
        Point row = BuildRow(start);
        best = std::max(best, {candidate_count == 1 ? 1 : CountNewPairs(GetRowItems(row)), row});
      }
      MarkPairsCovered(GetRowItems(best.second));
      rows.push_back(std::move(best.second));
    }
    if (rows.empty()) rows.push_back(completer_.CompletePoint());
    return rows;
  }

 private:
  struct OptionValue {
    int option = 0;
    int value = 0;
  };

  size_t CountCandidates() const {
    std::vector<size_t> sizes = {1, 1};
    for (const SpaceOption& option : space_.options()) sizes.push_back(option.values.size());
    std::ranges::sort(sizes, std::greater());
    const size_t work = sizes[0] * sizes[1] * items_.size() * (all_items_.size() + kWorkPerItem);
    return std::clamp<size_t>(kCandidateWorkLimit / (1 + work), 1, kMaxCandidateRows);
  }

  void RemovePair(int a, int b) {
    for (const auto& [item, partner] : {std::pair(a, b), std::pair(b, a)}) {
      uncovered_counts_[item] -= TestBit(uncovered_[item].data(), partner) ? 1 : 0;
      AssignBit(uncovered_[item], partner, false);
    }
  }

  void RemoveInfeasiblePairs(int item) {
    for (const int implied : completer_.GetImpliedLiterals(items_[item])) {
      if (const int other = item_by_slot_[ToSlot(-implied)]; other >= 0) RemovePair(item, other);
    }
  }

  // Returns a valid uncovered pair: the item with the most uncovered pairs, and its partner with
  // the most. Returns an empty vector if all valid pairs are covered.
  Literals SelectStartPair() {
    while (!uncovered_counts_.empty()) {
      const int item =
          static_cast<int>(std::ranges::max_element(uncovered_counts_) - uncovered_counts_.begin());
      if (uncovered_counts_[item] == 0) break;
      int other = -1;
      ForEachSetBit(uncovered_[item], [&](size_t partner) {
        if (other < 0 || uncovered_counts_[partner] > uncovered_counts_[other])
          other = static_cast<int>(partner);
      });
      if (completer_.IsSatisfiable({items_[item], items_[other]}))
        return {items_[item], items_[other]};
      RemovePair(item, other);
      RemoveInfeasiblePairs(item);
      RemoveInfeasiblePairs(other);
    }
    return {};
  }

  // Fast path for the pairs of two large options, which may need most of the rows. If the uncovered
  // pairs involve at most two options, both unconstrained, appends a copy of the last row for each
  // pair with that pair substituted, and returns true.
  bool CoverLastTwoOptions(std::vector<Point>& rows) const {
    std::vector<int> options;
    for (size_t item = 0; item < items_.size(); ++item) {
      const int option = levels_[item].option;
      if (uncovered_counts_[item] == 0 || std::ranges::contains(options, option)) continue;
      if (options.size() == 2 || !is_unconstrained_[option]) return false;
      options.push_back(option);
    }
    for (size_t item = 0; item < items_.size(); ++item) {
      ForEachSetBit(uncovered_[item], [&](size_t partner) {
        if (partner <= item) return;
        Point row = rows.back();
        for (const OptionValue level : {levels_[item], levels_[partner]})
          row[level.option] = level.value;
        rows.push_back(std::move(row));
      });
    }
    return true;
  }

  Point BuildRow(const Literals& start) {
    constexpr double kJitter = 0.3;
    const Propagator& propagator = completer_.propagator();
    for (const int literal : start) completer_.AddPreference(literal);
    std::vector<std::pair<double, int>> order;  // Items with the most uncovered pairs first.
    for (int item = 0; item < std::ssize(items_); ++item) {
      if (propagator.IsUnassigned(items_[item]))
        order.emplace_back(
            -static_cast<double>(uncovered_counts_[item]) * (1 + kJitter * random_.DrawUniform()),
            item);
    }
    std::ranges::sort(order);
    Bits chosen(all_items_.size());
    Bits possible = all_items_;
    size_t trail_index = 0;
    // Chosen items are in both sets, so a pair with one counts twice as much as a pair with an
    // unassigned item.
    const auto compute_density = [&](int item) {
      return CountCommonBits(uncovered_[item], chosen) +
             CountCommonBits(uncovered_[item], possible);
    };
    for (const int item : order | std::views::values) {
      if (!propagator.IsUnassigned(items_[item])) continue;
      for (trail_index = std::min(trail_index, propagator.trail().size());
           trail_index < propagator.trail().size(); ++trail_index) {
        const int literal = propagator.trail()[trail_index];
        if (item_by_slot_[ToSlot(literal)] >= 0)
          AssignBit(chosen, item_by_slot_[ToSlot(literal)], true);
        if (item_by_slot_[ToSlot(-literal)] >= 0)
          AssignBit(possible, item_by_slot_[ToSlot(-literal)], false);
      }
      int best = item;
      size_t best_density = compute_density(item);
      for (const int alternative : GetAlternativeItems(item)) {
        if (!TestBit(possible.data(), alternative)) continue;
        if (const size_t density = compute_density(alternative); density > best_density)
          std::tie(best, best_density) = std::pair(alternative, density);
      }
      if (best_density > 0) completer_.AddPreference(items_[best]);
    }
    return completer_.CompletePoint();
  }

  // Returns the items for the other values of the option of `item`.
  std::vector<int> GetAlternativeItems(int item) const {
    const SpaceOption& option = space_.options()[levels_[item].option];
    std::vector<int> alternatives;
    for (int value = 0; value < option.size(); ++value) {
      if (const int alternative = item_by_slot_[ToSlot(option.literal(value))];
          alternative >= 0 && alternative != item)
        alternatives.push_back(alternative);
    }
    return alternatives;
  }

  Bits GetRowItems(const Point& row) const {
    Bits items(all_items_.size());
    for (const int literal : space_.GetLiterals(row)) {
      if (item_by_slot_[ToSlot(literal)] >= 0)
        AssignBit(items, item_by_slot_[ToSlot(literal)], true);
    }
    return items;
  }

  size_t CountNewPairs(const Bits& items) const {
    size_t gain = 0;
    ForEachSetBit(items, [&](size_t item) { gain += CountCommonBits(uncovered_[item], items); });
    return gain;
  }

  void MarkPairsCovered(const Bits& items) {
    ForEachSetBit(items, [&](size_t item) {
      uncovered_counts_[item] -= CountCommonBits(uncovered_[item], items);
      for (size_t word = 0; word < items.size(); ++word) uncovered_[item][word] &= ~items[word];
    });
  }

  const Space& space_;
  Completer completer_;
  Random random_;
  std::vector<bool> is_unconstrained_;  // Indexed by option.
  Literals items_;
  std::vector<OptionValue> levels_;  // Indexed by item.
  std::vector<int> item_by_slot_;    // -1 for a literal that is not an item.
  Bits all_items_;
  std::vector<Bits> uncovered_;  // For each item, the items it forms an uncovered pair with.
  std::vector<size_t> uncovered_counts_;  // Population count of each `uncovered_` entry.
};

}  // namespace

absl::StatusOr<std::vector<Point>> BuildCoveringArray(const Space& space, uint64_t seed) {
  size_t value_count = 0;
  for (const SpaceOption& option : space.options()) value_count += option.values.size();
  if (value_count > kMaxCoveringValues) {
    return ResourceExhaustedError("%s has %d values in all, and %s takes at most %d", space.path,
                                  value_count, FormatParameter("strategy", "covering"),
                                  kMaxCoveringValues);
  }
  return CoveringArrayBuilder(space, seed).BuildRows();
}

}  // namespace espalier
