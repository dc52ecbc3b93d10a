// Tests circuits, completers and adder networks on random inputs, against brute force.

#include "trainer/space/counting/circuit.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "doctest/doctest.h"
#include "trainer/space/sampling/completer.h"
#include "trainer/space/solving/propagator.h"

namespace espalier {
namespace {

constexpr int kVariableCount = 11;
constexpr int kSeedCount = 300;

// Returns a space with random clauses, whose last `hidden_count` variables are hidden.
Space MakeRandomSpace(Random& random, int hidden_count) {
  Space space;
  for (int i = 0; i < kVariableCount - hidden_count; ++i)
    REQUIRE(space.AddOption({absl::StrCat("o", i)}, "").ok());
  for (int i = 0; i < hidden_count; ++i) space.hidden_variables.push_back(space.cnf.AddVariable());
  for (int clause_count = random.DrawIndex(35); clause_count > 0; --clause_count) {
    Formula clause = Formula::FromConstant(false);
    for (int size = 2 + random.DrawIndex(3); size > 0; --size)
      clause.literals.push_back(FromSlot(2 + random.DrawIndex(2 * kVariableCount)));
    space.cnf.RequireFormula(clause, 0);
  }
  return space;
}

std::set<Point> EnumerateValidPoints(const Space& space) {
  std::set<Point> valid;
  for (int bits = 0; bits < 1 << kVariableCount; ++bits) {
    const auto is_true = [&](int literal) {
      return (bits >> (std::abs(literal) - 1) & 1) == (literal > 0 ? 1 : 0);
    };
    if (std::ranges::all_of(space.cnf.clauses(), [&](const Cnf::Clause& clause) {
          return std::ranges::any_of(clause.literals, is_true);
        })) {
      valid.insert(space.MakePoint(is_true));
    }
  }
  return valid;
}

TEST_CASE(
    "unranking a circuit enumerates exactly the valid configurations, with hidden variables") {
  for (int seed = 0; seed < kSeedCount; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Space space = MakeRandomSpace(random, seed % 2 * random.DrawIndex(6));
    const std::set<Point> valid = EnumerateValidPoints(space);
    const Circuit circuit = CompileCircuit(space).value();
    REQUIRE(circuit.count().get_ui() == valid.size());
    std::set<Point> ranked;
    for (size_t rank = 0; rank < valid.size(); ++rank) ranked.insert(circuit.UnrankPoint(rank));
    CHECK(ranked == valid);
  }
}

TEST_CASE("a completer satisfies each preference that is consistent with the earlier ones") {
  for (int seed = 0; seed < kSeedCount; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Space space = MakeRandomSpace(random, seed % 3);
    std::set<Point> remaining = EnumerateValidPoints(space);
    if (remaining.empty()) continue;
    Completer completer(space);
    for (int i = 0; i < kVariableCount; ++i) {
      const int option = random.DrawIndex(space.options().size());
      const int value = random.DrawIndex(2);
      completer.AddPreference(space.options()[option].literal(value));
      const auto violates_preference = [&](const Point& point) { return point[option] != value; };
      if (!std::ranges::all_of(remaining, violates_preference))
        std::erase_if(remaining, violates_preference);
    }
    CHECK(remaining.contains(completer.CompletePoint()));
  }
}

TEST_CASE("an adder network compares a weighted sum with a limit") {
  for (int seed = 0; seed < kSeedCount; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Cnf cnf;
    std::vector<WeightedFormula> terms(random.DrawIndex(12));
    Literals assignment;
    int64_t total = 0;
    for (WeightedFormula& term : terms) {
      term = {Formula::FromLiteral(cnf.AddVariable()), random.DrawIndex(2000) - 1000};
      assignment.push_back(random.DrawIndex(2) == 0 ? -cnf.variable_count() : cnf.variable_count());
      total += assignment.back() > 0 ? term.weight : 0;
    }
    const AdderNetwork sum(cnf, terms);
    const int exceeds_total_minus_one = cnf.DefineLiteral(sum.EncodeGreaterThan(cnf, total - 1));
    const int exceeds_total = cnf.DefineLiteral(sum.EncodeGreaterThan(cnf, total));
    Propagator propagator(cnf);
    for (const int literal : assignment) REQUIRE(propagator.AssignLiteral(literal));
    CHECK(propagator.IsTrue(exceeds_total_minus_one));
    CHECK(propagator.IsFalse(exceeds_total));
  }
}

}  // namespace
}  // namespace espalier
