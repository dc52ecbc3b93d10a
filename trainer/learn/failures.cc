#include "trainer/learn/failures.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/random.h"
#include "base/vectors.h"
#include "trainer/learn/guards/distance.h"
#include "trainer/learn/tree/grower.h"
#include "trainer/learn/tree/uncalibrated_tree.h"

namespace espalier {
namespace {

// Keeps the list of causes short enough to read.
constexpr int kMaxCauses = 8;
constexpr int kMaxTestsPerCause = 3;
// Minimum fraction of failed rows among the rows that a cause covers.
constexpr double kMinFailureRate = 0.75;

// Rule learning by sequential covering. Each step grows a shallow tree on the uncovered rows,
// scores every subset of the tests on each path to a node that mostly failed, selects the best
// subset as a cause, and removes the rows that it covers.
class FailureCauseFinder {
 public:
  FailureCauseFinder(const Dataset& dataset, const EncodedData& data)
      : dataset_(dataset),
        data_(data),
        uncovered_rows_(MakeIndexRange(dataset.row_count())),
        successes_(MapElements(dataset.outcomes.failed,
                               [](uint8_t failed) { return failed != 0 ? 0.0 : 1.0; })) {}

  // Returns the best cause among the rows that no earlier cause covers, or nullopt.
  std::optional<proto::FailureCause> FindNextCause() {
    if (uncovered_rows_.empty()) return std::nullopt;
    const Tree tree =
        GrowTree(data_.matrix, uncovered_rows_, successes_, {.max_depth = kMaxTestsPerCause});
    const std::vector<OptionTests> paths = ComputeNodePaths(tree, data_);
    std::optional<proto::FailureCause> best;
    double best_score = 0;
    for (size_t node = 1; node < tree.size(); ++node) {
      if (1 - tree[node].value < kMinFailureRate - 0.01) continue;
      // The tests near the root often belong to other causes, so try every subset of the path.
      for (unsigned subset = 1; subset < 1U << paths[node].size(); ++subset) {
        proto::FailureCause cause;
        for (int i = 0; i < paths[node].size(); ++i) {
          if ((subset >> i & 1) != 0) *cause.add_tests() = paths[node][i];
        }
        CountCoveredRows(uncovered_rows_, cause);
        if (const double score = ScoreCause(cause, 1 - tree[0].value); score > best_score) {
          best_score = score;
          best = std::move(cause);
        }
      }
    }
    if (!best) return std::nullopt;
    return CommitCause(*std::move(best));
  }

  proto::FailureCause MakeCauseForLevel(const Level& level) {
    proto::FailureCause cause;
    for (const Term& term : MakeIndicatorTerms(dataset_.options, level.option, level.key))
      *cause.add_tests() = ToProto(term.test, term.weight < 0);
    return CommitCause(std::move(cause));
  }

 private:
  // Marks the rows of `cause` as covered, and returns it with its counts over the whole dataset.
  proto::FailureCause CommitCause(proto::FailureCause cause) {
    std::erase_if(uncovered_rows_, [&](int row) { return CoversRow(cause, row); });
    CountCoveredRows(MakeIndexRange(dataset_.row_count()), cause);
    return cause;
  }

  bool CoversRow(const proto::FailureCause& cause, int row) const {
    return PassesAllTests(cause.tests(), [&](int option) { return dataset_.values[option][row]; });
  }

  void CountCoveredRows(const std::vector<int>& rows, proto::FailureCause& cause) const {
    cause.set_row_count(0);
    cause.set_failed_count(0);
    for (const int row : rows) {
      if (!CoversRow(cause, row)) continue;
      cause.set_row_count(cause.row_count() + 1);
      cause.set_failed_count(cause.failed_count() + dataset_.outcomes.failed[row]);
    }
  }

  // Returns the log-likelihood ratio of `cause` against `base_failure_rate`, minus the description
  // length of its tests, minus a significance threshold of 2 nats.
  double ScoreCause(const proto::FailureCause& cause, double base_failure_rate) const {
    const double failure_rate = 1.0 * cause.failed_count() / cause.row_count();
    if (!(failure_rate >= kMinFailureRate) || cause.failed_count() < 2) return 0;
    const int success_count = cause.row_count() - cause.failed_count();
    return cause.failed_count() * std::log(failure_rate / base_failure_rate) +
           (success_count > 0
                ? success_count * std::log((1 - failure_rate) / (1 - base_failure_rate))
                : 0) -
           cause.tests_size() * std::log(2.0 * data_.matrix.feature_count()) - 2;
  }

  const Dataset& dataset_;
  const EncodedData& data_;
  std::vector<int> uncovered_rows_;
  std::vector<double> successes_;
};

}  // namespace

std::vector<proto::FailureCause> FindFailureCauses(const Dataset& dataset,
                                                   const EncodedData& data) {
  std::vector<proto::FailureCause> causes;
  if (!std::ranges::contains(dataset.outcomes.failed, 1)) return causes;
  FailureCauseFinder finder(dataset, data);
  for (const proto::Findings::Assignment& assignment : dataset.findings.failing()) {
    if (const std::optional<Level> level = FindLevel(dataset, assignment))
      causes.push_back(finder.MakeCauseForLevel(*level));
  }
  for (int cause_count = 0; cause_count < kMaxCauses; ++cause_count) {
    std::optional<proto::FailureCause> cause = finder.FindNextCause();
    if (!cause) break;
    causes.push_back(*std::move(cause));
  }
  return causes;
}

}  // namespace espalier
