// Parses and evaluates objectives, which define an acceptable measurement:
// `size <= 1MiB and time < p20`.

#ifndef ESPALIER_MODEL_OBJECTIVE_H_
#define ESPALIER_MODEL_OBJECTIVE_H_

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "model/quantity.h"

namespace espalier {

enum class Comparison { kLess, kAtMost, kGreater, kAtLeast, kEqual };

const char* GetComparisonSymbol(Comparison comparison);
std::optional<Comparison> ParseComparison(absl::string_view symbol);

// A number, or a quantile of the measurements.
struct Limit {
  double value = 0;
  // Set for a quantile, until ResolveLimit computes `value`.
  std::optional<double> percentile = {};
  std::optional<Unit> unit = {};  // The unit of `value`, if the user wrote a number.
};

// Parses a limit such as `2.5`, `300k`, `1 MiB`, `20ms` or `p20`.
absl::StatusOr<Limit> ParseLimit(absl::string_view text);

// Returns the linearly interpolated `percentile` of `sorted`, which is ascending and not empty.
double ComputePercentile(const std::vector<double>& sorted, double percentile);

// Returns the value of `limit` in the unit of the column `metric`. A quantile is taken over the
// `measurements` that are not NaN, of which there must be at least one.
double ResolveLimit(const Limit& limit, std::vector<double> measurements,
                    absl::string_view metric = "");

struct Clause {
  // Returns false for NaN, which is the measurement of a failed run.
  bool IsMetBy(double measurement) const;
  bool prefers_low() const {
    return comparison == Comparison::kLess || comparison == Comparison::kAtMost;
  }

  std::string metric;
  Comparison comparison = Comparison::kAtMost;
  Limit limit = {};
};

struct Objective {
  // Returns false if the objective has no limit, and only names a metric to estimate.
  bool is_budget() const { return !std::isnan(clauses[0].limit.value); }

  std::string name;
  std::vector<Clause> clauses;
};

// Returns the column named exactly `glob`, or else all `columns` that match it. Fails if none does.
absl::StatusOr<std::vector<std::string>> MatchMetrics(const std::string& glob,
                                                      const std::vector<std::string>& columns);

// Parses each of `texts` as an objective. A clause on a glob expands to one clause for each
// matching column. An unnamed objective is named after its first metric.
absl::StatusOr<std::vector<Objective>> ParseObjectives(const std::vector<std::string>& texts,
                                                       const std::vector<std::string>& columns);

// A replacement limit for some clauses of a profile.
struct NewLimit {
  std::string metrics;  // A glob, or empty if the profile has a single clause.
  std::optional<Comparison> comparison = {};
  Limit limit = {};
};

// Parses `VALUE`, `METRIC=VALUE`, or `METRIC OP VALUE [and ...]`.
absl::StatusOr<std::vector<NewLimit>> ParseNewLimits(absl::string_view text);

// Formats `clauses` as `size <= 1048576 and time < 0.31`.
std::string FormatClauses(const std::vector<Clause>& clauses);

}  // namespace espalier

#endif  // ESPALIER_MODEL_OBJECTIVE_H_
