#include "trainer/learn/guards/guards.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/status.h"
#include "model/graph.h"
#include "model/guard.h"
#include "model/strip.h"
#include "trainer/inference/model_evaluator.h"
#include "trainer/learn/enumerated.h"
#include "trainer/learn/guards/distance.h"
#include "trainer/learn/guards/exclusions.h"
#include "trainer/learn/linear/terms.h"

namespace espalier {
namespace {

// This many pair guards take about 400 kB on a device, and a compiler can still evaluate them.
constexpr size_t kMaxPairGuards = 20'000;
// If a number has more values than this, its gaps are too narrow to matter.
constexpr int kMaxValuesWithGaps = 64;
// Sample size for testing whether the rules accept most rows of a level.
constexpr size_t kMaxTestedRows = 16;

void AddPairGuards(const EncodedData& data, Model& model) {
  std::vector<MutualExclusion> pairs = FindExclusions(data);
  for (const auto& [intervals, significance] : pairs) {
    const auto& [a, b] = intervals;
    if (a.low == a.high && b.low == b.high)
      model.exclusions.push_back({Level{a.option, a.low}, Level{b.option, b.low}});
  }
  std::ranges::stable_sort(pairs, std::greater(), &MutualExclusion::significance);
  pairs.resize(std::min(pairs.size(), kMaxPairGuards));
  for (const MutualExclusion& pair : pairs)
    model.guards.push_back(
        MakeIntervalGuard(model.options, {pair.intervals.begin(), pair.intervals.end()}));
}

void AddGaps(const Dataset& dataset, Model& model) {
  for (int option = 0; option < std::ssize(dataset.options); ++option) {
    if (dataset.options[option].kind < OptionKind::kInteger) continue;
    std::set<int64_t> keys;
    for (const int64_t key : dataset.values[option].keys) {
      if (key != kAbsent && keys.size() <= kMaxValuesWithGaps) keys.insert(key);
    }
    if (keys.size() > kMaxValuesWithGaps) continue;
    for (const auto [low, high] : keys | std::views::pairwise) {
      if (low + 1 < high) model.gaps.push_back({option, low, high});
    }
  }
}

// Guards against a manually edited file in which an option is off that Kconfig's `select` turns on.
void AddSelectionGuards(const Dataset& dataset, Model& model) {
  for (const proto::Findings::Combination& combination : dataset.findings.forbidden()) {
    if (!combination.is_selection()) continue;
    std::vector<KeyInterval> intervals;
    std::vector<std::string> names;
    for (const proto::Findings::Assignment& assignment : combination.all_of()) {
      const std::optional<Level> level = FindLevel(dataset, assignment);
      if (!level || dataset.options[level->option].min == dataset.options[level->option].max)
        continue;
      intervals.push_back({level->option, level->key, level->key});
      names.push_back(assignment.option());
    }
    // No guard is needed for a constant option: any other value already makes the verdict unknown.
    if (intervals.size() < 2 || names[0] != combination.all_of(0).option()) continue;
    model.guards.push_back(MakeIntervalGuard(model.options, intervals));
    model.guards.back().text =
        absl::StrCat("Kconfig switches on ", names.size() > 2 ? "one of " : "",
                     FormatList({names.begin() + 1, names.end()}), " when ",
                     EscapeControlCharacters(names[0]), " is on, so resolve the file");
  }
}

// Returns up to kMaxTestedRows rows of `level` that are in `unacceptable`, or an empty vector if
// `level` has a row in `acceptable`.
std::vector<int> SampleUnacceptableRows(const LevelRows& level, const Bits& acceptable,
                                        const Bits& unacceptable) {
  std::vector<int> rows;
  for (size_t i = 0; i < acceptable.size(); ++i) {
    const uint64_t word = level.bits()[i] ^ level.flip_mask;
    if ((word & acceptable[i]) != 0) return {};
    for (uint64_t remaining = word & unacceptable[i];
         remaining != 0 && rows.size() < kMaxTestedRows; remaining &= remaining - 1)
      rows.push_back(static_cast<int>(i * 64) + std::countr_zero(remaining));
  }
  return rows;
}

}  // namespace

void AddGuards(const Dataset& dataset, const EncodedData& data, Model& model, int slack) {
  model.guards = dataset.constraints;
  if (ClassifyCoverage(dataset) == Coverage::kFewConfigurations) AddUnmeasuredGuard(dataset, model);
  AddSelectionGuards(dataset, model);
  AddDistanceGuards(dataset, model, slack);
  AddPairGuards(data, model);
  for (const proto::Findings::Assignment& assignment : dataset.findings.suspected()) {
    const std::optional<Level> level = FindLevel(dataset, assignment);
    if (!level) continue;
    model.guards.push_back(
        MakeIntervalGuard(model.options, {{level->option, level->key, level->key}}));
    model.guards.back().text = absl::StrCat(
        "some builds with ", EscapeControlCharacters(assignment.option()), "=",
        EscapeControlCharacters(assignment.value()), " failed, and it is not known when");
  }
  AddGaps(dataset, model);
}

void AddUnfittedValueGuards(const EncodedData& data, const std::vector<int>& rows, Model& model) {
  const TermColumns terms(data);
  for (int column = 0; column < std::ssize(terms.columns()); ++column) {
    const int64_t on_count = std::ranges::count_if(
        rows, [&](int row) { return TestBit(terms.columns()[column]->data(), row); });
    if (on_count == 0 || on_count == std::ssize(rows))
      model.guards.push_back(MakePathGuard({{&terms.test(column), on_count == 0}}));
  }
}

absl::StatusOr<std::vector<Guard>> MakeUnacceptableValueGuards(const Dataset& dataset,
                                                               const EncodedData& data,
                                                               const std::vector<int>& rows,
                                                               const std::vector<double>& labels,
                                                               const Model& model) {
  std::array<Bits, 2> rows_by_label = {Bits(CountWords(dataset.row_count())),
                                       Bits(CountWords(dataset.row_count()))};
  for (const int row : rows) SetBit(rows_by_label[labels[row] > 0 ? 1 : 0], row);
  const Model profile_model = {model.options, model.tallies, {model.profiles.back()}};
  const Model rules = StripModel(profile_model, /*rules_only=*/true);
  const std::vector<int> tested_options = ListTestedOptions(StripModel(profile_model));
  ASSIGN_OR_RETURN(const ModelEvaluator evaluator, ModelEvaluator::Create(rules, 0));
  std::vector<Value> values(tested_options.size());
  const auto is_accepted = [&](int row) {
    for (size_t i = 0; i < tested_options.size(); ++i)
      values[i] = {dataset.values[tested_options[i]][row]};
    return evaluator.EvaluateConfiguration(values).decision.accepted();
  };
  std::vector<Guard> guards;
  for (const LevelRows& level : FindLevels(data, kMaxValuesWithGaps)) {
    const std::vector<int> unacceptable =
        SampleUnacceptableRows(level, rows_by_label[1], rows_by_label[0]);
    if (2 * std::ranges::count_if(unacceptable, is_accepted) > std::ssize(unacceptable))
      guards.push_back(MakeIntervalGuard(model.options, {level.interval}));
  }
  return guards;
}

}  // namespace espalier
