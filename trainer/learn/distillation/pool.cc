#include "trainer/learn/distillation/pool.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "absl/container/flat_hash_map.h"
#include "base/parallel.h"
#include "base/random.h"
#include "base/vectors.h"
#include "trainer/learn/guards/exclusions.h"

namespace espalier {
namespace {

// A sample of this many rows contains every value and pair that is frequent enough to be drawn.
constexpr size_t kMaxAnalyzedRows = 8192;
constexpr int kDrawsPerBatch = 1024;
// The maximum number of draws per requested configuration. A space with too few configurations is
// almost fully covered by then.
constexpr int kMaxDrawsPerConfiguration = 5;

// One value of a variable, which is an option or a one-hot group.
struct PoolLevel {
  int variable = 0;
  int example_row = 0;  // A row that has this level.
  uint64_t hash = 0;    // The hash of its bins.
  Bits rows = {};       // The analyzed rows that have this level.
  int count = 0;
  std::vector<int> excluded_levels = {};  // Levels of later variables.
  double weight = 0;
};

struct PoolVariable {
  std::vector<int> features;
  int first_level = 0;  // Its levels are [first_level, end_level).
  int end_level = 0;
};

// Draws configurations by sequential sampling. Each variable's level is drawn from its empirical
// distribution, and is redrawn if a level of an earlier variable excludes it.
class PoolSampler {
 public:
  PoolSampler(const EncodedData& data, const std::vector<int>& rows,
              const std::vector<std::vector<int>>& choices)
      : x_(data.matrix), row_count_(static_cast<int>(rows.size())) {
    std::map<int, int> group_by_option;
    for (const std::vector<int>& choice : choices) {
      for (const int option : choice) group_by_option[option] = choice[0];
    }
    std::map<int, std::vector<int>> features_by_variable;
    for (int feature = 0; feature < x_.feature_count(); ++feature) {
      const int option = data.features[feature].operand;
      features_by_variable[group_by_option.contains(option) ? group_by_option[option] : option]
          .push_back(feature);
    }
    for (auto& [option, features] : features_by_variable) AddVariable(std::move(features), rows);
    FindExclusions();
    SetWeights();
  }

  size_t variable_count() const { return variables_.size(); }

  // Writes to `example_rows`, for each variable, a row that has the drawn level, and returns the
  // configuration's hash. `excluded` is a scratch buffer.
  uint64_t DrawConfiguration(Random& random, std::vector<uint8_t>& excluded,
                             int* example_rows) const {
    excluded.assign(levels_.size(), 0);
    uint64_t hash = 0;
    for (const PoolVariable& variable : variables_) {
      const int chosen = DrawLevel(variable, excluded, random);
      for (const int other : levels_[chosen].excluded_levels) excluded[other] = 1;
      *example_rows++ = levels_[chosen].example_row;
      hash += levels_[chosen].hash;
    }
    return hash;
  }

  uint64_t HashRow(int row) const {
    uint64_t hash = 0;
    for (const PoolVariable& variable : variables_) hash += HashRow(variable, row);
    return hash;
  }

  // Returns the matrix with one row appended for each variable_count() elements of `example_rows`.
  Matrix ExtendMatrix(const std::vector<int>& example_rows) const {
    std::vector<size_t> variable_by_feature(x_.feature_count());
    for (size_t v = 0; v < variables_.size(); ++v) {
      for (const int feature : variables_[v].features) variable_by_feature[feature] = v;
    }
    return x_.AppendRows(
        static_cast<int>(example_rows.size() / variables_.size()), [&](int row, int feature) {
          return x_.bin(example_rows[row * variables_.size() + variable_by_feature[feature]],
                        feature);
        });
  }

 private:
  uint64_t HashRow(const PoolVariable& variable, int row) const {
    uint64_t hash = 0;
    for (const int feature : variable.features) {
      hash += DeriveSeed(feature, x_.bin(row, feature));
    }
    return hash;
  }

  void AddVariable(std::vector<int> features, const std::vector<int>& rows) {
    PoolVariable variable = {std::move(features), static_cast<int>(levels_.size())};
    absl::flat_hash_map<uint64_t, size_t> level_by_hash;
    for (int i = 0; i < row_count_; ++i) {
      const auto [entry, is_new] =
          level_by_hash.try_emplace(HashRow(variable, rows[i]), levels_.size());
      if (is_new) {
        levels_.push_back({static_cast<int>(variables_.size()), rows[i], entry->first,
                           Bits(CountWords(row_count_))});
      }
      SetBit(levels_[entry->second].rows, i);
      ++levels_[entry->second].count;
    }
    variable.end_level = static_cast<int>(levels_.size());
    variables_.push_back(std::move(variable));
  }

  void FindExclusions() {
    const double min_surprisal = ComputeMinSurprisal(levels_.size());
    for (size_t a = 0; a < levels_.size(); ++a) {
      PoolLevel& level = levels_[a];
      for (size_t b = variables_[level.variable].end_level; b < levels_.size(); ++b) {
        if (FindFirstCommonWord(level.rows, levels_[b].rows) == level.rows.size() &&
            ComputeSurprisal(level.count, levels_[b].count, row_count_) > min_surprisal) {
          level.excluded_levels.push_back(static_cast<int>(b));
        }
      }
    }
  }

  // Sets each level's weight to its frequency among the rows in which no earlier level excludes it.
  void SetWeights() {
    std::vector<Bits> excluded_rows(levels_.size(), Bits(CountWords(row_count_)));
    for (size_t a = 0; a < levels_.size(); ++a) {
      const int eligible_count = row_count_ - static_cast<int>(CountBits(excluded_rows[a]));
      levels_[a].weight = static_cast<double>(levels_[a].count) / eligible_count;
      for (const int b : levels_[a].excluded_levels) {
        for (size_t i = 0; i < excluded_rows[b].size(); ++i)
          excluded_rows[b][i] |= levels_[a].rows[i];
      }
    }
    for (const PoolVariable& variable : variables_) {
      double sum = 0;
      for (int i = variable.first_level; i < variable.end_level; ++i)
        cumulative_weights_.push_back(sum += levels_[i].weight);
    }
  }

  // Draws a level of `variable` by rejection sampling. After kMaxAttempts, which is rare, it
  // returns an excluded level.
  int DrawLevel(const PoolVariable& variable, const std::vector<uint8_t>& excluded,
                Random& random) const {
    constexpr int kMaxAttempts = 32;
    const auto first = cumulative_weights_.begin() + variable.first_level;
    const auto last = cumulative_weights_.begin() + variable.end_level - 1;
    for (int attempts = 1;; ++attempts) {
      const auto chosen =
          std::upper_bound(first, last, random.DrawUniform() * *last) - cumulative_weights_.begin();
      if (excluded[chosen] == 0 || attempts == kMaxAttempts) return static_cast<int>(chosen);
    }
  }

  const Matrix& x_;
  int row_count_;
  std::vector<PoolVariable> variables_;
  std::vector<PoolLevel> levels_;
  std::vector<double> cumulative_weights_;  // Restarts at each variable.
};

}  // namespace

Pool DrawPool(const EncodedData& data, const std::vector<int>& rows,
              const std::vector<std::vector<int>>& choices, int count, uint64_t seed) {
  constexpr int kDrawsPerTask = 128;
  const PoolSampler sampler(data, Random(seed).DrawSubset(rows, kMaxAnalyzedRows), choices);
  const size_t width = sampler.variable_count();
  constexpr int kDrawn = -1;
  absl::flat_hash_map<uint64_t, int> row_by_configuration;
  for (const int row : rows) row_by_configuration.try_emplace(sampler.HashRow(row), row);

  std::vector<int> drawn_rows;
  std::vector<int> example_rows;
  std::vector<int> batch(kDrawsPerBatch * width);
  std::vector<uint64_t> hashes(kDrawsPerBatch);
  for (int draw_count = 0;
       std::ssize(drawn_rows) < count && draw_count < kMaxDrawsPerConfiguration * count;
       draw_count += kDrawsPerBatch) {
    RunParallelChunks(kDrawsPerBatch, kDrawsPerTask, [&](int first, int end) {
      Random random(DeriveSeed(seed, draw_count + first));
      std::vector<uint8_t> excluded;
      for (int i = first; i < end; ++i)
        hashes[i] = sampler.DrawConfiguration(random, excluded, &batch[i * width]);
    });
    const size_t previous_size = drawn_rows.size();
    for (int i = 0; i < kDrawsPerBatch; ++i) {
      const int next_row = data.matrix.row_count() + static_cast<int>(example_rows.size() / width);
      const auto [entry, is_new] = row_by_configuration.try_emplace(hashes[i], next_row);
      if (entry->second != kDrawn) drawn_rows.push_back(std::exchange(entry->second, kDrawn));
      if (is_new) example_rows.append_range(std::span(batch).subspan(i * width, width));
    }
    if (drawn_rows.size() == previous_size) break;  // The space is exhausted.
  }
  std::ranges::sort(drawn_rows);
  const bool is_exhaustive = std::ssize(drawn_rows) < count;
  return {{data.features, sampler.ExtendMatrix(example_rows)},
          std::move(drawn_rows),
          {},
          is_exhaustive};
}

Pool MakePoolForDataset(const Dataset& dataset, const EncodedData& data,
                        const std::vector<std::vector<int>>& choices, int count, uint64_t seed) {
  // Finding the mutually exclusive pairs takes time quadratic in the feature count.
  constexpr int kMaxPoolFeatures = 2048;
  constexpr int kMaxPoolCells = 4'000'000;
  const int feature_count = data.matrix.feature_count();
  if (feature_count > kMaxPoolFeatures) return {data, {}};
  count = std::min(count, kMaxPoolCells / feature_count);
  if (dataset.unmeasured.empty())
    return DrawPool(data, MakeIndexRange(dataset.row_count()), choices, count, seed);
  std::vector<OptionValues> truncated = dataset.unmeasured;
  for (OptionValues& values : truncated) {
    if (values.codes.size() > count) values = values.SelectRows(MakeIndexRange(count));
  }
  return MakePoolFromConfigurations(data, MakeIndexRange(dataset.row_count()), truncated, seed);
}

Pool MakePoolFromConfigurations(const EncodedData& data, const std::vector<int>& rows,
                                const std::vector<OptionValues>& unmeasured, uint64_t seed) {
  // A space is sampled without replacement, so fewer configurations than this means that it is
  // exhausted.
  constexpr int kMinDraws = 1000;
  const Matrix& x = data.matrix;
  int count = 0;
  for (const OptionValues& values : unmeasured) count = std::max(count, values.codes.size());
  std::vector<std::vector<int>> bins(x.feature_count());  // Indexed by feature, then by code.
  for (int feature = 0; feature < x.feature_count(); ++feature) {
    for (const int64_t key : unmeasured[data.features[feature].operand].keys)
      bins[feature].push_back(FindBin(data.features[feature], key));
  }
  absl::flat_hash_map<std::vector<uint8_t>, int> row_by_configuration;
  std::vector<uint8_t> cells(x.feature_count());
  for (const int row : rows) {
    for (int feature = 0; feature < x.feature_count(); ++feature)
      cells[feature] = x.bin(row, feature);
    row_by_configuration.try_emplace(cells, row);
  }
  Random random(seed);
  std::vector<int> drawn_rows;
  std::vector<uint8_t> added_cells;
  for (int draw = 0; draw < count; ++draw) {
    const int fallback_row = rows[random.DrawIndex(rows.size())];
    for (int feature = 0; feature < x.feature_count(); ++feature) {
      const int bin = bins[feature].empty()
                          ? -1
                          : bins[feature][unmeasured[data.features[feature].operand].codes[draw]];
      cells[feature] = bin < 0 ? x.bin(fallback_row, feature) : bin;
    }
    const auto [entry, is_new] =
        row_by_configuration.try_emplace(cells, x.row_count() + added_cells.size() / cells.size());
    if (is_new) added_cells.append_range(cells);
    drawn_rows.push_back(entry->second);
  }
  std::vector<int> input_rows = drawn_rows;
  SortAndDeduplicate(drawn_rows);
  const bool is_exhaustive = 2 * std::ssize(drawn_rows) < count || count < kMinDraws;
  const auto get_bin = [&](int row, int feature) {
    return added_cells[row * cells.size() + feature];
  };
  return {
      {data.features, x.AppendRows(static_cast<int>(added_cells.size() / cells.size()), get_bin)},
      std::move(drawn_rows),
      std::move(input_rows),
      is_exhaustive};
}

}  // namespace espalier
