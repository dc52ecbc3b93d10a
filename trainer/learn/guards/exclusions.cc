#include "trainer/learn/guards/exclusions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "base/vectors.h"

namespace espalier {
namespace {

// A number with more values has too few rows per value for a significant exclusion.
constexpr int kMaxExclusionBins = 32;
// Keeps the output linear in the number of options. The most frequent partners are kept.
constexpr size_t kMaxExclusionsPerLevel = 16;
// Number of a level's rows to scan. That eliminates most levels that co-occur with it.
constexpr int kMaxWitnesses = 96;

// For each level, eliminates the flags that co-occur with it in a few of its rows (the witnesses),
// then tests the remaining candidates on all rows.
class ExclusionFinder {
 public:
  explicit ExclusionFinder(const EncodedData& data)
      : x_(data.matrix),
        levels_(FindLevels(data, kMaxExclusionBins)),
        levels_by_flag_(x_.flag_count(), {-1, -1}) {
    for (int i = 0; i < size(); ++i) {
      if (levels_[i].flag_bits == nullptr) {
        binned_levels_.push_back(i);
      } else {
        levels_by_flag_[levels_[i].feature][levels_[i].flip_mask != 0 ? 0 : 1] = i;
      }
    }
  }

  int size() const { return static_cast<int>(levels_.size()); }

  // Returns the exclusions between `level` and more frequent levels, so each pair is found once.
  std::vector<MutualExclusion> FindLevelExclusions(int level) const {
    const double min_surprisal = ComputeMinSurprisal(levels_.size());
    const LevelRows& a = levels_[level];
    std::vector<int> candidates = FindCandidateLevels(a);
    std::erase_if(candidates, [&](int other) {
      return other < 0 ||
             std::pair(levels_[other].row_count, other) <= std::pair(a.row_count, level) ||
             levels_[other].interval.option == a.interval.option;
    });
    std::ranges::stable_sort(candidates, std::greater(),
                             [&](int other) { return levels_[other].row_count; });
    std::vector<MutualExclusion> found;
    // Levels that `a` implies. Their exclusions are redundant for `a`.
    std::vector<const LevelRows*> implied;
    for (size_t i = 0; i < candidates.size() && found.size() < kMaxExclusionsPerLevel; ++i) {
      const LevelRows& b = levels_[candidates[i]];
      const auto implies_exclusion = [&](const LevelRows* between) {
        return between->row_count + b.row_count < x_.row_count() && AreDisjoint(*between, b);
      };
      if (std::ranges::any_of(implied, implies_exclusion) || !AreDisjoint(a, b)) continue;
      const double surprisal = ComputeSurprisal(a.row_count, b.row_count, x_.row_count());
      if (surprisal <= min_surprisal) continue;
      found.push_back({{a.interval, b.interval}, surprisal - min_surprisal});
      const int opposite =
          b.flag_bits != nullptr ? levels_by_flag_[b.feature][b.flip_mask != 0 ? 1 : 0] : -1;
      if (opposite >= 0 && levels_[opposite].row_count > a.row_count)
        implied.push_back(&levels_[opposite]);
    }
    return found;
  }

 private:
  uint64_t GetRowWord(const LevelRows& rows, size_t i) const {
    return (rows.bits()[i] ^ rows.flip_mask) &
           (i + 1 == rows.bits().size() ? ~uint64_t{0} >> (-x_.row_count() & 63) : ~uint64_t{0});
  }

  // Returns true if no row has both `a` and `b`.
  bool AreDisjoint(const LevelRows& a, const LevelRows& b) const {
    // Most pairs intersect in the first few words, which avoids a full scan.
    constexpr size_t kPrecheckWords = 8;
    for (size_t i = 0; i < std::min(kPrecheckWords, a.bits().size()); ++i) {
      if ((GetRowWord(a, i) & GetRowWord(b, i)) != 0) return false;
    }
    const auto intersection_count = static_cast<int>(CountCommonBits(a.bits(), b.bits()));
    if (a.flip_mask == b.flip_mask)
      return intersection_count ==
             (a.flip_mask != 0 ? x_.row_count() - a.row_count - b.row_count : 0);
    return intersection_count == (a.flip_mask != 0 ? b.row_count : a.row_count);
  }

  // Returns the binned levels and the flag levels that occur in no witness of `a`, with -1 for
  // missing levels. Flags are stored by row, so each witness takes a few word operations.
  std::vector<int> FindCandidateLevels(const LevelRows& a) const {
    std::array<Bits, 2> unseen = {Bits(x_.flag_stride(), ~uint64_t{0}),
                                  Bits(x_.flag_stride(), ~uint64_t{0})};
    int witness_count = 0;
    for (size_t i = 0; i < a.bits().size() && witness_count < kMaxWitnesses; ++i) {
      for (uint64_t word = GetRowWord(a, i); word != 0; word &= word - 1, ++witness_count) {
        const uint64_t* flags = x_.flag_row(i * 64 + std::countr_zero(word));
        for (size_t w = 0, word_count = unseen[0].size(); w < word_count; ++w) {
          unseen[0][w] &= flags[w];
          unseen[1][w] &= ~flags[w];
        }
      }
    }
    std::vector<int> candidates = binned_levels_;
    for (const int bin : {0, 1}) {
      ForEachSetBit(unseen[bin], [&](size_t flag) {
        candidates.push_back(flag < levels_by_flag_.size() ? levels_by_flag_[flag][bin] : -1);
      });
    }
    return candidates;
  }

  const Matrix& x_;
  std::vector<LevelRows> levels_;

  std::vector<std::array<int, 2>> levels_by_flag_;  // Level indices of each flag's two bins, or -1.
  std::vector<int> binned_levels_;                  // Indices of the other levels.
};

}  // namespace

double ComputeSurprisal(int count_a, int count_b, int row_count) {
  return std::max(count_a * -std::log1p(-count_b / (row_count + 1.0)),
                  count_b * -std::log1p(-count_a / (row_count + 1.0)));
}

double ComputeMinSurprisal(size_t level_count) {
  return 2 + std::log(static_cast<double>(level_count));
}

std::vector<MutualExclusion> FindExclusions(const EncodedData& data) {
  const ExclusionFinder finder(data);
  const auto by_level =
      MapInParallel(finder.size(), [&](int level) { return finder.FindLevelExclusions(level); });
  return by_level | std::views::join | std::ranges::to<std::vector>();
}

}  // namespace espalier
