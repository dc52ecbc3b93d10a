// Finds a large accepted box by greedy expansion with random restarts. Each restart begins with the
// box around one accepted configuration, and widens one option at a time in random order, by one
// category or to the next endpoint. A step is kept if BoxProver proves that the wider box is
// accepted. The result is the box with the largest volume.

#include "trainer/inference/ranges/safe_ranges.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "base/parallel.h"
#include "base/parameter.h"
#include "base/random.h"
#include "base/status.h"
#include "model/graph.h"
#include "trainer/inference/explanation.h"
#include "trainer/inference/ranges/prover.h"
#include "trainer/space/constraint_guards.h"

namespace espalier {
namespace {

using Values = std::vector<Value>;

// Returns, for each option, the ascending keys at which a range may end: both sides of each test's
// limit, gap endpoints, categories, and the measured minimum and maximum.
std::vector<std::vector<int64_t>> FindEndpoints(const Model& model) {
  std::vector<std::set<int64_t>> keys(model.options.size());
  ForEachOptionTest(model, ListAllGraphs(model), [&](const Test& test) {
    if (test.kind == TestKind::kAbove) keys[test.operand].insert({test.limit, test.limit + 1});
  });
  for (const Gap& gap : model.gaps) {
    std::erase_if(keys[gap.option], [&](int64_t key) { return key > gap.low && key < gap.high; });
    keys[gap.option].insert({gap.low, gap.high});
  }
  std::vector<std::vector<int64_t>> endpoints;
  for (size_t i = 0; i < keys.size(); ++i) {
    const Option& option = model.options[i];
    keys[i].insert({option.min, option.max});
    for (int key = 0; key < std::ssize(option.categories); ++key) keys[i].insert(key);
    endpoints.emplace_back(keys[i].lower_bound(option.min), keys[i].upper_bound(option.max));
  }
  return endpoints;
}

class BoxExpander {
 public:
  BoxExpander(const ModelEvaluator& evaluator, const std::vector<Guard>& constraints)
      : evaluator_(evaluator),
        constraints_(constraints),
        options_(evaluator.model().options),
        endpoints_(FindEndpoints(evaluator.model())) {}

  // Returns up to `count` accepted configurations: only the base if it is accepted, and otherwise
  // random configurations followed by the reference configurations.
  std::vector<Values> SampleSeeds(size_t count) const {
    constexpr size_t kMaxSampledValues = 2'000'000;
    const proto::Estimators& stored = evaluator_.model().estimators.stored();
    Random random(0);
    std::vector<Values> seeds;
    const auto add_if_accepted = [&](Values values) {
      evaluator_.checker().Substitute(values.data(), values.size());
      if (seeds.size() < count && evaluator_.EvaluateConfiguration(values).decision.accepted())
        seeds.push_back(std::move(values));
    };
    if (stored.has_base()) add_if_accepted(ToValues(stored.references(0)));
    if (!seeds.empty()) return seeds;
    for (size_t i = 0; i < kMaxSampledValues / options_.size() && seeds.size() < count; ++i) {
      Values values;
      for (const std::vector<int64_t>& endpoints : endpoints_)
        values.push_back({endpoints[random.DrawIndex(endpoints.size())]});
      add_if_accepted(std::move(values));
    }
    for (const proto::Reference& reference : stored.references())
      add_if_accepted(ToValues(reference));
    return seeds;
  }

  // Widens the box around `seed` in rounds until no step succeeds. A failed step is not retried, as
  // it would also fail on a wider box. Returns nullopt if the initial box is not provably accepted.
  std::optional<Box> ExpandBox(const Values& seed, uint64_t shuffle_seed) const {
    BoxProver prover(evaluator_, constraints_, MakeInitialBox(seed));
    if (!prover.ProveBoxAccepted()) return std::nullopt;
    const Box& box = prover.box();
    // Pairs of an option and a direction: a category, or 0 for down and 1 for up.
    std::vector<std::pair<int, int>> steps;
    for (int i = 0; i < std::ssize(box); ++i) {
      for (int direction = 0;
           box[i].low != kAbsent &&
           direction < (box[i].categories.empty() ? 2 : std::ssize(options_[i].categories));
           ++direction)
        steps.emplace_back(i, direction);
    }
    for (Random random(shuffle_seed); !steps.empty();) {
      random.ShuffleItems(steps);
      std::vector<std::pair<int, int>> successful_steps;
      for (const auto& [option, direction] : steps) {
        KeyRange wider = box[option];
        if (WidenRange(option, direction, wider) && prover.TrySetRange(option, std::move(wider)))
          successful_steps.emplace_back(option, direction);
      }
      steps = std::move(successful_steps);
    }
    return box;
  }

  // Returns the logarithm of the number of combinations of endpoints and categories in `box`.
  double ComputeLogVolume(const Box& box) const {
    double log_volume = 0;
    for (size_t i = 0; i < box.size(); ++i) {
      const auto endpoint_count = std::ranges::count_if(
          endpoints_[i], [&](int64_t key) { return key >= box[i].low && key <= box[i].high; });
      log_volume += std::log(std::max<double>(
          1, static_cast<double>(box[i].categories.empty() ? endpoint_count
                                                           : std::ssize(box[i].categories))));
    }
    return log_volume;
  }

 private:
  Box MakeInitialBox(const Values& seed) const {
    Box box;
    for (size_t i = 0; i < seed.size(); ++i) {
      const int64_t key = seed[i].key < kAbsent ? options_[i].min : seed[i].key;
      box.push_back({key, key});
      if (HasCategories(options_[i].kind) && key != kAbsent)
        box.back().categories = {static_cast<int>(key)};
    }
    for (const Gap& gap : evaluator_.model().gaps) {
      if (box[gap.option].low > gap.low && box[gap.option].high < gap.high)
        box[gap.option] = {gap.low, gap.high};
    }
    return box;
  }

  bool WidenRange(int option, int direction, KeyRange& range) const {
    if (!range.categories.empty()) {
      if (std::ranges::binary_search(range.categories, direction)) return false;
      range.categories.insert(std::ranges::lower_bound(range.categories, direction), direction);
      return true;
    }
    const std::vector<int64_t>& endpoints = endpoints_[option];
    if (direction == 0 ? range.low <= endpoints.front() : range.high >= endpoints.back())
      return false;
    if (direction == 0) range.low = *std::prev(std::ranges::lower_bound(endpoints, range.low));
    if (direction == 1) range.high = *std::ranges::upper_bound(endpoints, range.high);
    return true;
  }

  const ModelEvaluator& evaluator_;
  const std::vector<Guard>& constraints_;
  const std::vector<Option>& options_;
  std::vector<std::vector<int64_t>> endpoints_;
};

std::vector<Guard> BuildConstraintGuards(const Space& space, const Model& model) {
  Dataset dataset;
  dataset.options = model.options;
  dataset.values.resize(model.options.size());
  if (!space.options().empty()) AddConstraintGuards(space, dataset);
  return std::move(dataset.constraints);
}

}  // namespace

absl::StatusOr<Box> FindSafeRanges(const ModelEvaluator& evaluator, const Space& space,
                                   const Configuration* around) {
  // With many options, all restarts reach about the same volume, so fewer are needed.
  constexpr size_t kMaxRestarts = 128;
  constexpr size_t kRestartsTimesOptions = 2000;
  const Model& model = evaluator.model();
  if (model.options.empty()) return InvalidArgumentError("the model has no options");
  const size_t restart_count =
      std::clamp<size_t>(kRestartsTimesOptions / model.options.size(), 1, kMaxRestarts);
  const std::vector<Guard> constraints = BuildConstraintGuards(space, model);
  const BoxExpander expander(evaluator, constraints);
  if (around != nullptr && !IsAccepted(evaluator, *around))
    return InvalidArgumentError(
        "the model does not accept the %s file; run `espalier check` for the reason",
        FormatParameter("around"));
  const std::vector<Values> seeds =
      around != nullptr ? std::vector<Values>(1, evaluator.BindConfiguration(*around).values)
                        : expander.SampleSeeds(restart_count);
  std::vector<std::optional<Box>> boxes(seeds.empty() ? 0 : restart_count);
  RunParallelLoop(static_cast<int>(boxes.size()),
                  [&](int i) { boxes[i] = expander.ExpandBox(seeds[i % seeds.size()], i); });
  const auto best = std::ranges::max_element(boxes, {}, [&](const std::optional<Box>& box) {
    return box ? expander.ComputeLogVolume(*box) : -1;
  });
  if (best != boxes.end() && *best) return **best;
  return FailedPreconditionError(
      "found no accepted configuration to start from; specify one with %s",
      FormatParameter("around"));
}

}  // namespace espalier
