// The sampling strategies that enumerate SAT solutions: solver-based and distance-based.

#include <algorithm>
#include <map>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "trainer/space/sampling/samplers.h"
#include "trainer/space/solving/solver.h"

namespace espalier {
namespace {

// Enumerates the distinct configurations that satisfy a CNF.
class SolutionEnumerator {
 public:
  SolutionEnumerator(const Space& space, const Cnf& cnf) : space_(space), solver_(cnf) {}

  Solver& solver() { return solver_; }

  // Finds a solution that has not been recorded, or returns false. Blocking clauses slow the
  // solver, so one is added only when a recorded solution recurs.
  bool FindNewSolution(const Literals& assumptions = {}) {
    while (solver_.FindSolution(assumptions)) {
      solution_ = space_.MakePoint([&](int literal) { return solver_.IsTrue(literal); });
      if (!recorded_.contains(solution_)) return true;
      BlockSolution();
    }
    return false;
  }

  void RecordSolution() { recorded_.insert(points.emplace_back(solution_)); }
  void BlockSolution() {
    solver_.AddClause(NegateFormula({space_.GetLiterals(solution_)}).literals);
  }

  std::vector<Point> points;

 private:
  const Space& space_;
  Solver solver_;
  Point solution_;
  absl::flat_hash_set<Point> recorded_;
};

// Up to this many selections, a unary counter constrains a solution to the exact distance. Beyond
// it, a binary search on the number of positive phases approximates the distance.
constexpr size_t kMaxCounterInputs = 128;

class DistanceSampler {
 public:
  DistanceSampler(const Space& space, uint64_t seed)
      : selections_(space.GetSelectionLiterals()),
        cnf_(space.cnf),
        at_least_(BuildCounter()),
        enumerator_(space, cnf_),
        random_(seed) {
    random_.ShuffleItems(selections_);
  }

  std::vector<Point> SamplePoints(size_t count, bool diversified) && {
    std::vector<int> distances = MakeIndexRange(selections_.size() + 1);
    if (at_least_.empty()) {
      const std::pair range = std::minmax(
          {SolveWithPreferredPrefix(0, {}), SolveWithPreferredPrefix(selections_.size(), {})});
      std::erase_if(distances, [&](int distance) {
        return distance < range.first || distance > range.second;
      });
    }
    while (enumerator_.points.size() < count && !distances.empty()) {
      const int index = random_.DrawIndex(distances.size());
      if (diversified ? FindDiversifiedSolution(distances[index])
                      : FindSolutionAtDistance(distances[index], {})) {
        enumerator_.RecordSolution();
      } else {
        distances.erase(distances.begin() + index);
      }
    }
    return std::move(enumerator_.points);
  }

 private:
  Literals BuildCounter() {
    Literals at_least;
    if (selections_.size() > kMaxCounterInputs) return at_least;
    for (const Formula& formula :
         cnf_.BuildUnaryCounter(selections_, static_cast<int>(selections_.size()) + 1))
      at_least.push_back(cnf_.DefineLiteral(formula));
    return at_least;
  }

  // Solves with positive phases for only the first `prefix_size` selections. Returns the solution's
  // distance, or -1 if there is no new solution.
  int SolveWithPreferredPrefix(size_t prefix_size, const Literals& assumptions) {
    Solver& solver = enumerator_.solver();
    for (size_t i = 0; i < selections_.size(); ++i)
      solver.SetPhase(i < prefix_size ? selections_[i] : -selections_[i]);
    if (!enumerator_.FindNewSolution(assumptions)) return -1;
    return static_cast<int>(
        std::ranges::count_if(selections_, [&](int literal) { return solver.IsTrue(literal); }));
  }

  bool FindSolutionAtDistance(int distance, Literals assumptions) {
    if (!at_least_.empty()) {
      assumptions.push_back(at_least_[distance]);
      assumptions.push_back(-at_least_[distance + 1]);
      return enumerator_.FindNewSolution(assumptions);
    }
    random_.ShuffleItems(selections_);
    for (size_t low = 0, high = selections_.size();;) {
      const size_t middle = (low + high) / 2;
      const int found_distance = SolveWithPreferredPrefix(middle, assumptions);
      if (found_distance < 0 || found_distance == distance || low >= high)
        return found_distance >= 0;
      if (found_distance < distance) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
  }

  bool FindDiversifiedSolution(int distance) {
    constexpr int kImpossible = INT32_MAX;
    std::vector<int>& use_counts = use_counts_[distance];
    use_counts.resize(cnf_.variable_count() + 1);
    Literals order = selections_;
    random_.ShuffleItems(order);
    std::ranges::stable_sort(order, {}, [&](int selection) { return use_counts[selection]; });
    for (const int rarest : order) {
      if (use_counts[rarest] == kImpossible) break;
      if (!FindSolutionAtDistance(distance, {rarest})) {
        use_counts[rarest] = kImpossible;
        continue;
      }
      for (const int selection : selections_)
        use_counts[selection] += enumerator_.solver().IsTrue(selection) ? 1 : 0;
      return true;
    }
    return FindSolutionAtDistance(distance, {});
  }

  Literals selections_;
  Cnf cnf_;
  Literals at_least_;  // Element k is true if at least k selections are true.
  SolutionEnumerator enumerator_;
  Random random_;
  std::map<int, std::vector<int>> use_counts_;  // Indexed by distance, then by selection.
};

}  // namespace

std::vector<Point> SampleSolverPoints(const Space& space, size_t count, bool randomized,
                                      uint64_t seed) {
  SolutionEnumerator enumerator(space, space.cnf);
  Random random(seed);
  while (enumerator.points.size() < count) {
    for (size_t i = 0; i < space.options().size() && (randomized || enumerator.points.empty());
         ++i) {
      const SpaceOption& option = space.options()[i];
      const int chosen = random.DrawIndex(option.size());
      for (int value = 0; value < option.size(); ++value) {
        enumerator.solver().SetPhase(option.literal(value) * (value == chosen ? 1 : -1));
      }
    }
    if (!enumerator.FindNewSolution()) break;
    enumerator.RecordSolution();
    // With unchanged phases, the solver would return the same solution again.
    if (!randomized) enumerator.BlockSolution();
  }
  return std::move(enumerator.points);
}

std::vector<Point> SamplePointsByDistance(const Space& space, size_t count, bool diversified,
                                          uint64_t seed) {
  return DistanceSampler(space, seed).SamplePoints(count, diversified);
}

}  // namespace espalier
