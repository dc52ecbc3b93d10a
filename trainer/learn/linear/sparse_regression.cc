#include "trainer/learn/linear/sparse_regression.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/parallel.h"
#include "base/random.h"
#include "base/vectors.h"
#include "model/model.h"

namespace espalier {
namespace {

// The prior mixes zero with normal distributions whose standard deviations start at twice the
// target's and halve with each component.
constexpr size_t kMixtureComponents = 13;
using Mixture = std::array<double, kMixtureComponents>;

// Only columns with a high gain enter the working set, because the Gram matrix takes memory and
// time quadratic in its size.
constexpr size_t kMaxWorkingSetSize = 2400;
constexpr size_t kInitialWorkingSetSize = 1000;

// Sweeps after each expansion of the working set. The next expansion continues from their result,
// so they need not converge.
constexpr int kSweepsAfterExpansion = 25;
// Sweeps after each round of dropping effects, to refit the remaining effects.
constexpr int kSweepsAfterDropping = 5;
// The squared t statistic that a column needs to enter the working set: two standard errors.
constexpr double kMinEntryGain = 4;
// An effect is dropped if its explained sum of squares is at most this fraction of the noise
// variance.
constexpr double kMinExplainedFraction = 0.1;

struct SparseColumn {
  double one_count = 0;
  double centered_squares = 0;  // The sum of squared deviations from its mean.
  double residual_product = 0;  // Its dot product with the residuals.
  double effect = 0;
  int slot = -1;  // Its index in the working set, or -1.
};

// Variational empirical Bayes regression by coordinate ascent, with an active set. It alternates
// between adding the columns with the highest gain to the working set and sweeping over that set,
// until no column qualifies or the set is full. It then drops the weakest effects until at most
// `max_effects` remain.
class SparseSolver {
 public:
  SparseSolver(const std::vector<const Bits*>& bits, const std::vector<int>& rows,
               const std::vector<double>& targets)
      : bits_(bits),
        rows_(rows),
        targets_(targets),
        row_count_(static_cast<double>(rows.size())),
        mask_(bits[0]->size()),
        columns_(bits.size()) {
    for (const int row : rows) {
      SetBit(mask_, row);
      mean_ += targets[row] / row_count_;
    }
    for (size_t c = 0; c < bits.size(); ++c) {
      columns_[c].one_count = static_cast<double>(CountCommonBits(*bits[c], mask_));
      columns_[c].centered_squares =
          columns_[c].one_count * (1 - columns_[c].one_count / row_count_);
    }
    RecomputeResiduals();
    noise_variance_ = target_variance_ = residual_squares_ / row_count_;
    weights_.fill(0.05 / kMixtureComponents);
    weights_[0] = 0.95;
    for (size_t k = 1; k < kMixtureComponents; ++k)
      variances_[k] = std::ldexp(target_variance_, 4 - 2 * static_cast<int>(k));
  }

  SparseFit FitEffects(size_t max_effects) && {
    if (!(target_variance_ > 0)) return {mean_};
    for (size_t capacity = kInitialWorkingSetSize; ExpandWorkingSet(capacity);
         capacity = std::min(kMaxWorkingSetSize, capacity + kInitialWorkingSetSize / 2)) {
      RunSweeps(working_set_, kSweepsAfterExpansion);
      RecomputeResiduals();
    }
    // Drops the weakest effects, about half of them per round.
    std::vector<int> retained = working_set_;
    const auto compute_explained_squares = [&](int c) {
      return std::pow(columns_[c].effect, 2) * columns_[c].centered_squares;
    };
    do {
      std::ranges::stable_sort(retained, std::greater(), compute_explained_squares);
      const size_t max_retained = std::max(max_effects, retained.size() / 2);
      while (!retained.empty() &&
             (retained.size() > max_retained || compute_explained_squares(retained.back()) <=
                                                    kMinExplainedFraction * noise_variance_)) {
        SetEffect(retained.back(), 0);
        retained.pop_back();
      }
      RunSweeps(retained, kSweepsAfterDropping);
    } while (retained.size() > max_effects);
    std::ranges::sort(retained);
    SparseFit fit = {mean_};
    for (const int c : retained) {
      fit.effects.push_back({c, columns_[c].effect});
      fit.intercept -= columns_[c].effect * columns_[c].one_count / row_count_;
    }
    return fit;
  }

 private:
  // Recomputes the residuals from the effects, and each column's dot product with them.
  void RecomputeResiduals() {
    std::vector<double> fitted(mask_.size() * 64);
    double center = mean_;
    for (const int c : working_set_) {
      const double effect = columns_[c].effect;
      center -= effect * columns_[c].one_count / row_count_;
      ForEachSetBit(masked_[columns_[c].slot], [&](size_t row) { fitted[row] += effect; });
    }
    std::vector<double> residuals(fitted.size());
    residual_squares_ = 0;
    for (const int row : rows_) {
      residuals[row] = targets_[row] - center - fitted[row];
      residual_squares_ += residuals[row] * residuals[row];
    }
    RunParallelChunks(static_cast<int>(columns_.size()), 64, [&](int first, int end) {
      for (int c = first; c < end; ++c)
        columns_[c].residual_product = SumMaskedValues(*bits_[c], residuals.data());
    });
  }

  // Adds the columns with the highest gain until the working set has `capacity` columns. Returns
  // false if none was added.
  bool ExpandWorkingSet(size_t capacity) {
    std::vector<int> candidates = MakeIndexRange(columns_.size());
    const auto compute_gain = [&](int c) {
      return std::pow(columns_[c].residual_product, 2) / columns_[c].centered_squares;
    };
    std::erase_if(candidates, [&](int c) {
      return columns_[c].slot >= 0 || columns_[c].centered_squares < 0.1 ||
             (!working_set_.empty() && compute_gain(c) < kMinEntryGain * noise_variance_);
    });
    std::ranges::stable_sort(candidates, std::greater(), compute_gain);
    candidates.resize(std::min(candidates.size(), capacity - working_set_.size()));
    const int old_size = static_cast<int>(working_set_.size());
    for (const int c : candidates) {
      columns_[c].slot = static_cast<int>(working_set_.size());
      working_set_.push_back(c);
      Bits& masked = masked_.emplace_back(*bits_[c]);
      for (size_t i = 0; i < masked.size(); ++i) masked[i] &= mask_[i];
    }
    gram_matrix_.resize(working_set_.size());
    for (std::vector<float>& row : gram_matrix_) row.resize(working_set_.size());
    constexpr int kColumnsInCache = 16;
    RunParallelChunks(
        static_cast<int>(candidates.size()), kColumnsInCache, [&](int first, int end) {
          for (int b = 0; b < old_size + end; ++b) {
            for (int a = std::max(b, old_size + first); a < old_size + end; ++a) {
              gram_matrix_[a][b] = gram_matrix_[b][a] =
                  static_cast<float>(static_cast<double>(CountCommonBits(masked_[a], masked_[b])) -
                                     columns_[working_set_[a]].one_count *
                                         columns_[working_set_[b]].one_count / row_count_);
            }
          }
        });
    return !candidates.empty();
  }

  void SetEffect(int c, double effect) {
    SparseColumn& column = columns_[c];
    const double change = effect - std::exchange(column.effect, effect);
    residual_squares_ += change * (change * column.centered_squares - 2 * column.residual_product);
    const std::vector<float>& products = gram_matrix_[column.slot];
    for (size_t slot = 0; slot < working_set_.size(); ++slot)
      columns_[working_set_[slot]].residual_product -= change * products[slot];
  }

  // Coordinate ascent: sets each effect in `order` to its posterior mean given the others, then
  // updates the mixture weights and the noise variance.
  void RunSweeps(const std::vector<int>& order, int sweep_count) {
    while (sweep_count-- > 0) {
      Mixture responsibilities = {static_cast<double>(columns_.size() - order.size())};
      double uncertainty = 0;
      for (const int c : order) {
        const SparseColumn& column = columns_[c];
        const double least_squares =
            column.effect + column.residual_product / column.centered_squares;
        const double effect =
            least_squares * ComputeShrinkage(least_squares,
                                             noise_variance_ / column.centered_squares,
                                             responsibilities);
        uncertainty += column.centered_squares * effect * (least_squares - effect);
        SetEffect(c, effect);
      }
      for (size_t k = 0; k < kMixtureComponents; ++k)
        weights_[k] = (responsibilities[k] + 1e-3) / static_cast<double>(columns_.size());
      noise_variance_ =
          std::max((residual_squares_ + uncertainty) / row_count_, 1e-7 * target_variance_);
    }
  }

  // Returns the ratio of the posterior mean to `estimate`, and adds the posterior probability of
  // each mixture component to `responsibilities`.
  double ComputeShrinkage(double estimate, double error_variance, Mixture& responsibilities) const {
    Mixture posterior;
    const double exponent_offset = estimate * estimate / (variances_[1] + error_variance) / 2;
    for (size_t k = 0; k < kMixtureComponents; ++k) {
      const double variance = variances_[k] + error_variance;
      posterior[k] = weights_[k] * std::exp(exponent_offset - estimate * estimate / variance / 2) /
                     std::sqrt(variance);
    }
    const double sum = std::accumulate(posterior.begin(), posterior.end(), 0.0);
    double shrinkage = 0;
    for (size_t k = 0; k < kMixtureComponents; ++k) {
      responsibilities[k] += posterior[k] / sum;
      shrinkage += posterior[k] / sum * variances_[k] / (variances_[k] + error_variance);
    }
    return shrinkage;
  }

  const std::vector<const Bits*>& bits_;
  const std::vector<int>& rows_;
  const std::vector<double>& targets_;
  double row_count_;
  Bits mask_;
  std::vector<SparseColumn> columns_;
  double mean_ = 0;
  double target_variance_ = 0;
  double residual_squares_ = 0;  // The residual sum of squares.
  double noise_variance_ = 0;
  Mixture variances_ = {};
  Mixture weights_ = {};
  std::vector<int> working_set_;
  std::vector<Bits> masked_;
  std::vector<std::vector<float>> gram_matrix_;  // Of the centered working set columns.
};

}  // namespace

SparseFit FitSparseRegression(const std::vector<const Bits*>& columns, const std::vector<int>& rows,
                              const std::vector<double>& targets, int max_effects) {
  if (rows.empty()) return {};
  std::vector<int> word_indices;
  for (const int row : rows) {
    if (word_indices.empty() || word_indices.back() != row / 64) word_indices.push_back(row / 64);
  }
  if (2 * word_indices.size() > columns[0]->size())
    return SparseSolver(columns, rows, targets).FitEffects(max_effects);
  // Most words contain none of `rows`, so the solver gets copies of the columns without those.
  const std::vector<Bits> copies = MapElements(
      columns, [&](const Bits* column) { return GatherElements(*column, word_indices); });
  const std::vector<const Bits*> compact_columns =
      MapElements(copies, [](const Bits& copy) { return &copy; });
  std::vector<int> compact_rows;
  std::vector<double> compact_targets(64 * word_indices.size());
  for (const int row : rows) {
    compact_rows.push_back(
        static_cast<int>(std::ranges::lower_bound(word_indices, row / 64) - word_indices.begin()) *
            64 +
        row % 64);
    compact_targets[compact_rows.back()] = targets[row];
  }
  return SparseSolver(compact_columns, compact_rows, compact_targets).FitEffects(max_effects);
}

double ComputeTallyUnit(const SparseFit& fit) {
  double max_effect = 0;
  for (const SparseFit::Effect& effect : fit.effects)
    max_effect = std::max(max_effect, std::abs(effect.coefficient));
  return max_effect > 0 ? max_effect / kMaxWeight : 1;
}

}  // namespace espalier
