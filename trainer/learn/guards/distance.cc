#include "trainer/learn/guards/distance.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <numbers>

#include "base/parallel.h"
#include "base/random.h"
#include "base/vectors.h"
#include "model/guard.h"
#include "trainer/learn/tree/encoding.h"

namespace espalier {
namespace {

// An option whose mode is not more frequent than this has no baseline to count changes from.
constexpr double kMinModeFrequency = 0.25;
// With independent options, a count exceeds its mean by this z-score once in 2,000 samples.
constexpr double kTailZScore = 3.3;
// If independent sampling would put more than this many rows above the maximum count, the sample is
// considered truncated by design.
constexpr double kTruncationThreshold = 7;
// For a sample that is not truncated, the bound is at least this much above the maximum count.
constexpr int kMinSlack = 2;
// Options are processed in batches to bound memory. A count within a batch fits in kCounterBits.
constexpr int kCounterBits = 10;
constexpr int kBatchSize = (1 << kCounterBits) - 1;

// The indicator function "option == key", as `offset` plus the sum of `terms`.
struct Indicator {
  std::vector<Term> terms = {};
  int offset = 0;
  Bits rows = {};
  int row_count = 0;
};

Indicator MakeIndicator(const Dataset& dataset, int index, int64_t key) {
  Indicator indicator = {MakeIndicatorTerms(dataset.options, index, key), 1,
                         FindRowsWithKey(dataset.values[index], key)};
  for (const Term& term : indicator.terms)
    indicator.offset -= PassesTest(term.test, key) ? term.weight : 0;
  indicator.row_count = static_cast<int>(CountBits(indicator.rows));
  return indicator;
}

std::optional<int64_t> GetOffKey(const Option& option) {
  if (option.kind == OptionKind::kBoolean) return 0;
  const int64_t key = option.kind == OptionKind::kTristate
                          ? ReadValue(Domain{option}, {{}, "n"}).key
                          : kOtherCategory;
  return key == kOtherCategory ? std::nullopt : std::optional(key);
}

// Adds to `counts[row]` the number of `indicators` that hold in the row, using bit-sliced counters
// that process 64 rows per word.
void AddCounts(const std::vector<Indicator>& indicators, std::vector<int>& counts) {
  const int row_count = static_cast<int>(counts.size());
  const int word_count = static_cast<int>(CountWords(row_count));
  RunParallelChunks(word_count, 64, [&](int first, int end) {
    std::vector<std::array<uint64_t, kCounterBits>> digits(end - first);
    for (const Indicator& indicator : indicators) {
      for (int word = first; word < end; ++word) {
        uint64_t carry = indicator.rows[word];
        for (uint64_t& digit : digits[word - first]) carry &= std::exchange(digit, digit ^ carry);
      }
    }
    for (int row = first * 64; row < std::min(row_count, end * 64); ++row) {
      for (size_t bit = 0; bit < digits[0].size(); ++bit)
        counts[row] += static_cast<int>(digits[row / 64 - first][bit] >> row % 64 & 1) << bit;
    }
  });
}

// Returns the largest count that is consistent with the distribution of `counts`. `variance` is the
// variance under independent options. `optimism` is the expected excess of an unseen row's count.
int ComputeCountBound(const std::vector<int>& counts, double variance, double optimism) {
  const auto row_count = static_cast<double>(counts.size());
  const int max_count = std::ranges::max(counts);
  double mean = 0;
  double sum_of_squares = 0;
  for (const int count : counts) mean += count / row_count;
  for (const int count : counts) sum_of_squares += (count - mean) * (count - mean);
  const double sample_variance = sum_of_squares / std::max(1.0, row_count - 1);
  const double expected_above_max =
      row_count * std::erfc((max_count + 0.5 - mean) / std::sqrt(2 * variance)) / 2;
  // Correlated options vary less than independent ones, so also require that the tail does not
  // decay.
  const auto rows_at_max = static_cast<double>(std::ranges::count(counts, max_count));
  const double decay_ratio =
      rows_at_max / std::max(1.0, static_cast<double>(std::ranges::count(counts, max_count - 1)));
  if (std::min(expected_above_max, rows_at_max * decay_ratio * decay_ratio) > kTruncationThreshold)
    return max_count;
  // First-order approximation of Student's t quantile, which widens the bound for few rows.
  const double t_quantile = kTailZScore * (1 + (kTailZScore * kTailZScore + 3) / (4 * row_count));
  return static_cast<int>(
      optimism +
      std::max<double>(max_count + kMinSlack,
                       mean + t_quantile * std::sqrt(std::min(sample_variance, variance))));
}

class IndicatorCounter {
 public:
  // Counts, per row, the options that have the key returned by `get_key`. Skips options whose key
  // has a frequency of 1 or at most `min_frequency`.
  template <typename KeyGetter>
  IndicatorCounter(const Dataset& dataset, double min_frequency, KeyGetter get_key)
      : counts_(dataset.row_count()) {
    for (int first = 0; first < std::ssize(dataset.options); first += kBatchSize) {
      std::vector<Indicator> batch(std::min<size_t>(kBatchSize, dataset.options.size() - first));
      RunParallelLoop(static_cast<int>(batch.size()), [&](int i) {
        if (const std::optional<int64_t> key = get_key(first + i))
          batch[i] = MakeIndicator(dataset, first + i, *key);
      });
      std::erase_if(batch, [&](const Indicator& indicator) {
        return indicator.row_count <= min_frequency * dataset.row_count() ||
               indicator.row_count == dataset.row_count();
      });
      AddCounts(batch, counts_);
      for (Indicator& indicator : batch)
        indicators_.push_back(
            {std::move(indicator.terms), indicator.offset, {}, indicator.row_count});
    }
    for (const Indicator& indicator : indicators_) {
      const double frequency = static_cast<double>(indicator.row_count) / dataset.row_count();
      variance_ += frequency * (1 - frequency);
    }
  }

  // Adds a guard on the number of options that have their key, or that lack it if `have_key` is
  // false. `description` follows the number in the guard's text.
  void AddGuard(bool have_key, const char* description, Model& model, int slack,
                double optimism = 0) const {
    const int indicator_count = static_cast<int>(indicators_.size());
    const std::vector<int> counts =
        MapElements(counts_, [&](int count) { return have_key ? count : indicator_count - count; });
    const int bound = indicator_count == 0
                          ? 0
                          : std::max(std::ranges::max(counts) + slack,
                                     ComputeCountBound(counts, variance_, optimism));
    if (bound >= indicator_count) return;
    Tally tally;
    int offset = 0;
    for (const Indicator& indicator : indicators_) {
      offset += have_key ? indicator.offset : 1 - indicator.offset;
      for (const Term& term : indicator.terms)
        tally.terms.push_back({term.test, have_key ? term.weight : -term.weight});
    }
    if (tally.terms.size() > kMaxIndexCount || std::ranges::contains(model.tallies, tally)) return;
    const Test test = {TestKind::kTallyAbove, static_cast<int>(model.tallies.size()),
                       bound - offset};
    model.tallies.push_back(std::move(tally));
    model.guards.push_back(MakePathGuard({{&test, true}}));
    model.guards.back().text =
        std::format("more than {} of its {}; no measured configuration has more than {}", bound,
                    description, std::ranges::max(counts));
  }

  // Returns the expected bias of the count from estimating the modes on the same sample, which
  // matters when two values are about equally frequent. The normal approximation is unbiased at
  // frequency 0.5.
  double ComputeModeOptimism() const {
    const auto row_count = static_cast<double>(counts_.size());
    double sum = 0;
    for (const Indicator& indicator : indicators_) {
      const double lead = std::max(0.0, 2 * indicator.row_count - row_count);
      sum += std::exp(-lead * lead / (2 * row_count)) / std::sqrt(std::numbers::pi * row_count);
    }
    return sum;
  }

 private:
  std::vector<Indicator> indicators_;
  std::vector<int> counts_;
  double variance_ = 0;
};

}  // namespace

int64_t FindModeKey(const OptionValues& values) {
  constexpr int kMaxSampledRows = 1024;
  std::map<int64_t, int> counts;
  const int step = 1 + values.codes.size() / kMaxSampledRows;
  std::vector<int> counts_by_code(values.keys.size() <= kMaxSampledRows ? values.keys.size() : 0);
  for (int row = 0; row < values.codes.size(); row += step)
    ++(counts_by_code.empty() ? counts[values[row]] : counts_by_code[values.codes[row]]);
  for (size_t code = 0; code < counts_by_code.size(); ++code)
    counts[values.keys[code]] += counts_by_code[code];
  return std::ranges::max_element(counts, {}, &std::pair<const int64_t, int>::second)->first;
}

std::vector<Term> MakeIndicatorTerms(const std::vector<Option>& options, int index, int64_t key) {
  const Option& option = options[index];
  if (HasCategories(option.kind) && key != kAbsent)
    return {{{TestKind::kInSet, index, 0, {static_cast<int>(key)}}, 1}};
  if (HasCategories(option.kind))
    return {{{TestKind::kInSet, index, 0, MakeIndexRange(option.categories.size())}, -1}};
  std::vector<Term> terms;
  if (key != (option.may_be_absent ? kAbsent : option.min))
    terms.push_back({{TestKind::kAbove, index, key - 1}, 1});
  if (key < option.max) terms.push_back({{TestKind::kAbove, index, key}, -1});
  return terms;
}

void AddDistanceGuards(const Dataset& dataset, Model& model, int slack) {
  const IndicatorCounter off_counter(
      dataset, 0, [&](int option) { return GetOffKey(dataset.options[option]); });
  off_counter.AddGuard(false, "switches are on", model, slack);
  off_counter.AddGuard(true, "switches are off", model, slack);
  const IndicatorCounter mode_counter(dataset, kMinModeFrequency, [&](int option) {
    return std::optional(FindModeKey(dataset.values[option]));
  });
  mode_counter.AddGuard(false, "options differ from their commonest measured values", model, slack,
                        mode_counter.ComputeModeOptimism());
}

void AddUnmeasuredGuard(const Dataset& dataset, Model& model) {
  const int row_count = dataset.row_count();
  Guard guard = {
      .graph = {},
      .text = std::format("it is none of the {} configurations that were measured", row_count)};
  for (int row = 0; row < row_count; ++row) {
    int offset = 0;
    Tally& changes = model.tallies.emplace_back();
    for (int option = 0; option < std::ssize(dataset.options); ++option) {
      const Indicator same = MakeIndicator(dataset, option, dataset.values[option][row]);
      if (same.row_count == dataset.row_count()) continue;
      offset += 1 - same.offset;
      for (const Term& term : same.terms) changes.terms.push_back({term.test, -term.weight});
    }
    guard.graph.push_back(
        {{TestKind::kTallyAbove, static_cast<int>(model.tallies.size()) - 1, -offset},
         row_count + 1,
         row + 1});
  }
  guard.graph.push_back({.verdict = Verdict::kUnknown});
  guard.graph.push_back({.verdict = Verdict::kAccept});
  model.guards.push_back(std::move(guard));
}

}  // namespace espalier
