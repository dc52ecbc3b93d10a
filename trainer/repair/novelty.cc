#include "trainer/repair/novelty.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace espalier {

NoveltyDetector::NoveltyDetector(const Estimators& estimators) : stored_(estimators.stored()) {
  for (const proto::MeasuredColumn& column : stored_.measured()) {
    const size_t count = column.bins().size();
    std::vector<RowSet>& rows_by_bin = rows_.emplace_back(1, RowSet{Bits(CountWords(count))});
    for (size_t row = 0; row < count; ++row) {
      const auto bin = static_cast<uint8_t>(column.bins()[row]);
      rows_by_bin.resize(std::max<size_t>(rows_by_bin.size(), bin + 1), {Bits(CountWords(count))});
      SetBit(rows_by_bin[bin].rows, row);
      rows_by_bin[bin].fraction += 1 / static_cast<double>(count);
    }
  }
}

const NoveltyDetector::RowSet& NoveltyDetector::GetMatchingRows(
    int feature, const std::vector<Value>& values) const {
  const proto::Axis& axis = stored_.measured(feature).axis();
  const int64_t bin = std::lround(ComputeAxisPosition(axis, values[axis.option()].key));
  return rows_[feature][std::clamp<int64_t>(bin, 0, std::ssize(rows_[feature]) - 1)];
}

int NoveltyDetector::CountNovelChanges(const std::vector<Value>& before,
                                       const std::vector<Value>& after) const {
  std::vector<const RowSet*> sets(rows_.size());
  for (int feature = 0; feature < std::ssize(sets); ++feature)
    sets[feature] = &GetMatchingRows(feature, after);
  int count = 0;
  for (int feature = 0; feature < std::ssize(sets); ++feature) {
    if (sets[feature] == &GetMatchingRows(feature, before)) continue;
    const Bits& rows = sets[feature]->rows;
    const auto unseen_pair_count = std::ranges::count_if(sets, [&](const RowSet* other) {
      return FindFirstCommonWord(rows, other->rows) == rows.size();
    });
    count += unseen_pair_count > 0 || LeadsToEmptySet(rows, sets) ? 1 : 0;
  }
  return count;
}

// Greedily intersects `rows` with the set in `others` that is most underrepresented in it (the
// lowest z-score). Returns true on finding an empty intersection that is improbable under
// independence.
bool NoveltyDetector::LeadsToEmptySet(Bits rows, const std::vector<const RowSet*>& others) const {
  // Enough to eliminate the members of a choice one at a time.
  constexpr int kMaxSteps = 12;
  const double min_surprisal = 1 + std::log(kMaxSteps * static_cast<double>(rows_.size()));
  for (int step = 0; step < kMaxSteps; ++step) {
    const auto count = static_cast<double>(CountBits(rows));
    const RowSet* rarest = nullptr;
    double min_deviation = 0;
    for (const RowSet* other : others) {
      const auto overlap = static_cast<double>(CountCommonBits(rows, other->rows));
      if (overlap == 0 && -count * std::log1p(-std::min(other->fraction, 0.999)) > min_surprisal)
        return true;
      const double deviation = (overlap - count * other->fraction) /
                               std::sqrt(count * other->fraction * (1 - other->fraction) + 1e-9);
      if (overlap > 0 && overlap < count && deviation < min_deviation) {
        min_deviation = deviation;
        rarest = other;
      }
    }
    if (rarest == nullptr) return false;
    std::ranges::transform(rows, rarest->rows, rows.begin(), std::bit_and());
  }
  return false;
}

}  // namespace espalier
