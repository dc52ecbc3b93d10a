// Tests writing, reading and stripping a model.

#include "model/model_file.h"

#include "espalier/checker.h"
#include "model/graph.h"
#include "model/strip.h"
#include "tests/support/property.h"
#include "tests/support/random_model.h"
#include "tests/support/temporary_directory.h"

namespace espalier {
namespace {

// Returns a model that rejects if the last of `count` Boolean options is on.
Model MakeWideModel(int count) {
  Model model;
  for (int i = 0; i < count; ++i) model.options.push_back({std::to_string(i)});
  model.profiles = {{"p",
                     {{{TestKind::kAbove, count - 1, 0}, 1, 2},
                      {.verdict = Verdict::kAccept},
                      {.verdict = Verdict::kReject}}}};
  return model;
}

TEST_CASE("a model reads back with the same options, tallies and verdicts") {
  CheckProperty(50, [](Random& random, int size) {
    const Model model = MakeRandomModel(random, 1 + size, size);
    const Model read = RequireValue(ReadModel(RequireValue(WriteModel(model))));
    return read.options == model.options && read.tallies == model.tallies &&
           MergeSubgraphs(read.profiles[0].graph) == model.profiles[0].graph;
  });
}

TEST_CASE("a stripped model, written and read again, gives the same verdicts") {
  CheckProperty(50, [](Random& random, int size) {
    const Model model = MakeRandomModel(random, 1 + size, size / 2);
    const Model stripped = RequireValue(ReadModel(RequireValue(WriteModel(StripModel(model)))));
    bool is_equal = stripped.options == model.options;
    for (int i = 0; is_equal && i < 100; ++i) {
      const std::vector<Value> values = MakeRandomValues(random, model, true);
      is_equal = ComputeReferenceVerdict(stripped, stripped.profiles[0], values) ==
                 ComputeReferenceVerdict(model, model.profiles[0], values);
    }
    return is_equal;
  });
}

TEST_CASE("stripping to the rules changes none of their verdicts, and keeps only tested options") {
  CheckProperty(50, [](Random& random, int size) {
    const Model model = MakeRandomModel(random, 1 + size, size / 2);
    const Model stripped = StripModel(model, /*rules_only=*/true);
    const Model unguarded = StripGuards(model);
    const std::vector<int> tested = ListTestedOptions(model);
    bool is_equal = stripped.options.size() == tested.size();
    for (int i = 0; is_equal && i < 100; ++i) {
      const std::vector<Value> values = MakeRandomValues(random, model, false);
      std::vector<Value> tested_values;
      tested_values.reserve(tested.size());
      for (const int option : tested) tested_values.push_back(values[option]);
      is_equal = ComputeReferenceVerdict(stripped, stripped.profiles[0], tested_values) ==
                 ComputeReferenceVerdict(unguarded, unguarded.profiles[0], values);
    }
    return is_equal;
  });
}

TEST_CASE("equal subtrees are merged") {
  const Node accept = {.verdict = Verdict::kAccept};
  const Node reject = {.verdict = Verdict::kReject};
  const Test a = {TestKind::kAbove, 0};
  const Test b = {TestKind::kAbove, 1};
  const Graph merged =
      MergeSubgraphs({{a, 1, 2}, {b, 3, 4}, {b, 5, 6}, accept, reject, accept, reject});
  CHECK(merged == Graph{{b, 1, 2}, accept, reject});
}

TEST_CASE("large indices do not overflow, and writing fails above the format's limits") {
  for (const int count : {129, 257, 32769, 65535}) {
    const std::string bytes = RequireValue(WriteModel(MakeWideModel(count)));
    Checker checker;
    REQUIRE(checker.Open(bytes.data(), bytes.size()) == OpenResult::kOk);
    std::vector<Value> values(count, Value::Boolean(false));
    CHECK(checker.Check(values.data(), count).verdict == Verdict::kAccept);
    values[checker.FindOption(ToText(std::to_string(count - 1)))] = Value::Boolean(true);
    CHECK(checker.Check(values.data(), count).verdict == Verdict::kReject);
  }
  CheckErrorMessage(WriteModel(MakeWideModel(65536)), "65536 options");
  Model overweight = MakeWideModel(1);
  overweight.tallies = {{{{{TestKind::kAbove, 0, 0}, 32768}}}};
  CheckErrorMessage(WriteModel(overweight), "weight is 32768");
}

}  // namespace
}  // namespace espalier
