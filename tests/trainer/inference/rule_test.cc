// Tests the simplification of graph paths to rule conditions.

#include "trainer/inference/rules/rule.h"

#include "doctest/doctest.h"

namespace espalier {
namespace {

std::string FormatSimplifiedPath(const std::vector<std::pair<Test, bool>>& tests) {
  const Model model = {
      .options = {{"a"},
                  {"b"},
                  {"c"},
                  {"d"},
                  {"n", OptionKind::kInteger, 0, 100, {}, false, true},
                  {"r", OptionKind::kReal, Value::Real(0.0).key, Value::Real(9.0).key},
                  {"cc", OptionKind::kCategory, 0, 4, {"clang", "gcc", "icc", "msvc", "t cc"}}},
      .choices = {{0, 1, 2, 3}}};
  std::vector<PathStep> path;
  path.reserve(tests.size());
  for (const auto& [test, yes] : tests) path.push_back({&test, yes});
  return Rule{.conditions = RuleBuilder(model).SimplifyPath(path)}.ToString();
}

Test MakeAboveTest(int option, int64_t limit = 0) { return {TestKind::kAbove, option, limit}; }

TEST_CASE("bounds on one option are merged and implied bounds are dropped") {
  CHECK(FormatSimplifiedPath({}) == "always");
  CHECK(FormatSimplifiedPath({{MakeAboveTest(4, 2), true},
                              {MakeAboveTest(4, 50), false},
                              {MakeAboveTest(4, 9), true}}) == "10 <= n <= 50");
  CHECK(FormatSimplifiedPath({{MakeAboveTest(4, 2), true}, {MakeAboveTest(4, 3), false}}) ==
        "n = 3");
  CHECK(FormatSimplifiedPath({{MakeAboveTest(4, 2), false}}) == "(n <= 2 or absent)");
  CHECK(FormatSimplifiedPath({{MakeAboveTest(4, kAbsent), false}}) == "n is absent");
  CHECK(FormatSimplifiedPath({{MakeAboveTest(5, Value::Real(0.1).key), true},
                              {MakeAboveTest(5, Value::Real(2.5).key - 1), false}}) ==
        "0.1 < r < 2.5");
}

TEST_CASE("category sets are intersected and formatted as the shorter of set and complement") {
  const Test is_open_source = {TestKind::kInSet, 6, 0, {0, 1, 4}};
  const Test is_gcc = {TestKind::kInSet, 6, 0, {1}};
  CHECK(FormatSimplifiedPath({{is_open_source, true}, {is_gcc, false}}) ==
        "cc is one of {clang, \"t cc\"}");
  CHECK(FormatSimplifiedPath({{is_gcc, false}}) == "cc is not gcc");
}

TEST_CASE("a one-hot group is formatted as one choice") {
  CHECK(FormatSimplifiedPath({{MakeAboveTest(0), false}, {MakeAboveTest(2), true}}) == "c is on");
  CHECK(FormatSimplifiedPath({{MakeAboveTest(0), false}, {MakeAboveTest(2), false}}) ==
        "one of {b, d} is on");
  CHECK(FormatSimplifiedPath(
            {{MakeAboveTest(0), false}, {MakeAboveTest(2), false}, {MakeAboveTest(1), false}}) ==
        "d is on");
}

}  // namespace
}  // namespace espalier
