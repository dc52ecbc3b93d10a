#include "trainer/inference/ranges/box.h"

#include <algorithm>
#include <map>

namespace espalier {

bool KeyRange::OverlapsInterval(const KeyInterval& interval) const {
  if (categories.empty()) return low <= interval.high && high >= interval.low;
  return std::ranges::any_of(categories,
                             [&](int key) { return key >= interval.low && key <= interval.high; });
}

bool KeyRange::IsWithin(const KeyInterval& interval) const {
  if (categories.empty()) return low >= interval.low && high <= interval.high;
  return std::ranges::all_of(categories,
                             [&](int key) { return key >= interval.low && key <= interval.high; });
}

KeyRange KeyRange::RestrictToOutcome(const Test& test, bool yes) const {
  if (!categories.empty()) {
    KeyRange range = *this;
    std::erase_if(range.categories, [&](int key) { return PassesTest(test, key) != yes; });
    return range.categories.empty() ? KeyRange{1, 0} : range;
  }
  if (test.kind == TestKind::kInSet) return PassesTest(test, low) == yes ? *this : KeyRange{1, 0};
  if (yes) return {std::max(low, test.limit + 1), high};
  return {low, std::min(high, test.limit)};
}

BoundedBox::BoundedBox(const Model& model, Box box)
    : box_(std::move(box)), groups_by_option_(box_.size()), tally_bounds_(model.tallies.size()) {
  for (int tally = 0; tally < std::ssize(model.tallies); ++tally) {
    std::map<int, std::vector<const Term*>> terms_by_option;
    for (const Term& term : model.tallies[tally].terms) {
      if (term.size() == 1) {
        terms_by_option[term.test.operand].push_back(&term);
      } else {
        groups_.push_back({tally, {&term}});
      }
    }
    for (auto& [option, terms] : terms_by_option) groups_.push_back({tally, std::move(terms)});
  }
  for (int group = 0; group < std::ssize(groups_); ++group) {
    ForEachTest(*groups_[group].terms[0],
                [&](const Test& test) { groups_by_option_[test.operand].push_back(group); });
    UpdateBounds(groups_[group]);
  }
}

void BoundedBox::SetRange(int option, KeyRange range) {
  box_[option] = std::move(range);
  for (const int group : groups_by_option_[option]) UpdateBounds(groups_[group]);
}

BoundedBox::Bounds BoundedBox::ComputeBounds(const Term& formula) const {
  const auto can_have_outcome = [&](const Test& test, bool yes) {
    return !box_[test.operand].RestrictToOutcome(test, yes).is_empty();
  };
  const int possible_weight =
      formula.IsSatisfied([&](const Test& test) { return can_have_outcome(test, true); })
          ? formula.weight
          : 0;
  const int certain_weight =
      formula.IsSatisfied([&](const Test& test) { return !can_have_outcome(test, false); })
          ? formula.weight
          : 0;
  return {std::min(possible_weight, certain_weight), std::max(possible_weight, certain_weight)};
}

BoundedBox::Bounds BoundedBox::ComputeBounds(const std::vector<const Term*>& terms) const {
  const KeyRange& range = box_[terms[0]->test.operand];
  std::vector<int64_t> keys(range.categories.begin(), range.categories.end());
  if (keys.empty()) keys.push_back(range.low);
  for (const Term* term : terms) {
    if (range.categories.empty() && term->test.kind == TestKind::kAbove &&
        term->test.limit >= range.low && term->test.limit < range.high)
      keys.push_back(term->test.limit + 1);
  }
  Bounds bounds(INT64_MAX, INT64_MIN);
  for (const int64_t key : keys) {
    int64_t sum = 0;
    for (const Term* term : terms) sum += PassesTest(term->test, key) ? term->weight : 0;
    bounds = {std::min(bounds.first, sum), std::max(bounds.second, sum)};
  }
  return bounds;
}

void BoundedBox::UpdateBounds(TermGroup& group) {
  const Bounds new_bounds =
      group.terms[0]->size() == 1 ? ComputeBounds(group.terms) : ComputeBounds(*group.terms[0]);
  tally_bounds_[group.tally].first += new_bounds.first - group.bounds.first;
  tally_bounds_[group.tally].second += new_bounds.second - group.bounds.second;
  group.bounds = new_bounds;
}

}  // namespace espalier
