#include "trainer/learn/folds.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/random.h"
#include "base/vectors.h"

namespace espalier {
namespace {

// This many held-out rows determine an accuracy to within one percentage point.
constexpr size_t kTargetHeldOutRows = 12'000;
// Bounds memory use: each of several hundred candidates stores one score per held-out row.
constexpr size_t kMaxScoredRows = 50'000;
// Enough blocks for a smooth bootstrap distribution.
constexpr int kMaxBlocks = 128;

}  // namespace

Folds MakeFolds(const Matrix& x, const std::vector<double>& labels, std::vector<int> rows,
                std::optional<int> requested_count, uint64_t seed) {
  Folds folds = {std::move(rows)};
  if (requested_count == 0) return folds;
  std::vector<std::pair<uint64_t, int>> hashed = MapElements(
      folds.rows, [&](int row) { return std::pair(DeriveSeed(x.HashRow(row), seed), row); });
  std::ranges::sort(hashed);
  std::stable_partition(hashed.begin(), hashed.end(),
                        [&](const auto& entry) { return labels[entry.second] > 0; });

  const int fold_count =
      static_cast<int>(std::min<size_t>(requested_count.value_or(kDefaultFolds), hashed.size()));
  if (fold_count < 2) return folds;
  std::vector<int> rank_by_row(x.row_count());
  for (size_t rank = 0; rank < hashed.size(); ++rank)
    rank_by_row[hashed[rank].second] = static_cast<int>(rank);
  Random random(seed);
  std::vector<int> block_by_rank = MakeIndexRange(hashed.size());
  random.ShuffleItems(block_by_rank);
  folds.block_count = std::min(kMaxBlocks, static_cast<int>(hashed.size()));
  for (int fold_index = 0;
       fold_index < fold_count && (requested_count || folds.held_out.size() < kTargetHeldOutRows);
       ++fold_index) {
    Fold& fold = folds.splits.emplace_back();
    for (const int row : folds.rows) {
      (rank_by_row[row] % fold_count == fold_index ? fold.held_out : fold.training).push_back(row);
    }
    fold.held_out =
        random.DrawSubset(fold.held_out, kMaxScoredRows / (requested_count ? fold_count : 2));
    fold.offset = folds.held_out.size();
    for (const int row : fold.held_out) {
      folds.held_out.push_back(row);
      folds.blocks.push_back(block_by_rank[rank_by_row[row]] % folds.block_count);
    }
  }
  return folds;
}

}  // namespace espalier
