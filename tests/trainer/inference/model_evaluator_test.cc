// Tests ModelEvaluator and FindFix against brute force on small random systems.

#include <algorithm>
#include <bit>

#include "absl/strings/str_cat.h"
#include "doctest/doctest.h"
#include "model/metadata.h"
#include "model/strip.h"
#include "tests/support/property.h"
#include "tests/support/switches.h"
#include "tests/support/temporary_directory.h"
#include "trainer/inference/model_evaluator.h"
#include "trainer/learn/train.h"
#include "trainer/repair/fix.h"
#include "trainer/space/formats/space_file.h"
#include "trainer/space/space_dataset.h"

namespace espalier {
namespace {

constexpr int kOptionCount = 8;
constexpr Switches kConfigurationCount = 1 << kOptionCount;

// A system with random option costs and three random 3-literal clauses, and a model trained on it.
struct RandomSystem {
  explicit RandomSystem(Random& random) {
    std::string dimacs;
    for (int option = 0; option < kOptionCount; ++option) {
      costs.push_back(1 + random.DrawIndex(20));
      absl::StrAppend(&dimacs, "c ", option + 1, " ",
                      std::string(1, static_cast<char>('a' + option)), "\n");
    }
    absl::StrAppend(&dimacs, "p cnf 8 3\n");
    for (int i = 0; i < 3; ++i) {
      auto& [mask, forbidden] = clauses.emplace_back();
      for (const int option : random.DrawSubset({0, 1, 2, 3, 4, 5, 6, 7}, 3)) {
        const Switches on = random.DrawIndex(2);
        mask |= 1U << option;
        forbidden |= on << option;
        absl::StrAppend(&dimacs, on != 0 ? "-" : "", option + 1, " ");
      }
      dimacs += "0\n";
    }
    space = RequireValue(ParseSpace(dimacs, "s.cnf"));
    Table table = MakeSwitchTable(
        DrawSwitches(random, kOptionCount, 300, [&](Switches row) { return IsValid(row); }),
        kOptionCount, [&](Switches row) { return ComputeCost(row); });
    const std::vector<Objective> objectives =
        RequireValue(ParseObjectives({"t <= p40"}, table.GetColumnNames()));
    model = RequireValue(TrainDataset(
        RequireValue(MakeDatasetInSpace(std::move(table), objectives, {}, space, 0)), {}));
  }

  bool IsValid(Switches row) const {
    return std::ranges::none_of(
        clauses, [&](const auto& clause) { return (row & clause.first) == clause.second; });
  }

  double ComputeCost(Switches row) const {
    double cost = 0;
    for (int option = 0; option < kOptionCount; ++option)
      cost += (row >> option & 1) * costs[option];
    return cost;
  }

  std::vector<double> costs;
  std::vector<std::pair<Switches, Switches>> clauses;
  Space space;
  Model model;
};

Decision DecideRow(const ModelEvaluator& evaluator, Switches row) {
  return evaluator
      .EvaluateConfiguration(
          evaluator.BindConfiguration(MakeSwitchConfiguration(row, kOptionCount)))
      .decision;
}

TEST_CASE("full, stripped and extrapolating models report exactly the invalid configurations") {
  CheckProperty(8, [](Random& random, int) {
    const RandomSystem system(random);
    const Model stripped = StripModel(system.model);
    const ModelEvaluator full_evaluator = RequireValue(ModelEvaluator::Create(system.model, 0));
    const ModelEvaluator stripped_evaluator = RequireValue(ModelEvaluator::Create(stripped, 0));
    const ModelEvaluator extrapolating_evaluator =
        RequireValue(ModelEvaluator::Create(system.model, 0, {.extrapolate = true}));
    for (Switches row = 0; row < kConfigurationCount; ++row) {
      for (const ModelEvaluator* evaluator :
           {&full_evaluator, &stripped_evaluator, &extrapolating_evaluator}) {
        if ((DecideRow(*evaluator, row).reason == Reason::kInvalid) == system.IsValid(row))
          return false;
      }
      if (DecideRow(full_evaluator, row).verdict != DecideRow(stripped_evaluator, row).verdict)
        return false;
    }
    return true;
  });
}

Switches ApplyFix(const ModelEvaluator& evaluator, const RandomSystem& system, Switches start) {
  const proto::FixResult fix = RequireValue(
      FindFix(evaluator, system.space, {MakeSwitchConfiguration(start, kOptionCount), {}}));
  for (const proto::Change& change : fix.changes()) start ^= 1U << (change.option()[0] - 'a');
  return start;
}

TEST_CASE("an estimate-based fix is accepted and has a near-minimal saving for its change count") {
  CheckProperty(8, [](Random& random, int) {
    const RandomSystem system(random);
    const ModelEvaluator evaluator = RequireValue(ModelEvaluator::Create(system.model, 0));
    const double limit = GetClauses(evaluator.profile())[0].limit.value;
    for (const Switches start : DrawSwitches(random, kOptionCount, 10)) {
      const Switches fixed = ApplyFix(evaluator, system, start);
      if (!DecideRow(evaluator, fixed).accepted() || system.ComputeCost(fixed) > limit)
        return false;
      for (Switches row = 0; row < kConfigurationCount && system.ComputeCost(start) > limit;
           ++row) {
        if ((row & ~start) == 0 && DecideRow(evaluator, row).accepted() &&
            system.ComputeCost(row) < 0.98 * limit &&
            std::popcount(row ^ start) <= std::popcount(fixed ^ start) &&
            system.ComputeCost(row) > system.ComputeCost(fixed) + 0.02 * limit)
          return false;
      }
    }
    return true;
  });
}

TEST_CASE("a rule-based fix is accepted and has the minimum Hamming distance") {
  CheckProperty(8, [](Random& random, int) {
    RandomSystem system(random);
    system.model.estimators = {};
    const ModelEvaluator evaluator = RequireValue(ModelEvaluator::Create(system.model, 0));
    for (const Switches start : DrawSwitches(random, kOptionCount, 10)) {
      int min_distance = kOptionCount;
      for (Switches row = 0; row < kConfigurationCount; ++row) {
        if (DecideRow(evaluator, row).accepted())
          min_distance = std::min(min_distance, std::popcount(row ^ start));
      }
      const Switches fixed = ApplyFix(evaluator, system, start);
      if (!DecideRow(evaluator, fixed).accepted() || std::popcount(fixed ^ start) != min_distance)
        return false;
    }
    return true;
  });
}

}  // namespace

}  // namespace espalier
