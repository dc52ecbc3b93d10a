#include "model/objective.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "espalier/number.h"
#include "model/option.h"

namespace espalier {
namespace {

constexpr std::array kSymbols = {"<", "<=", ">", ">=", "=="};

std::optional<double> ParseNumber(absl::string_view text) {
  const int64_t key = ParseReal(ToText(absl::StripAsciiWhitespace(text))).key;
  if (key == kUnreadable) return std::nullopt;
  return RealFromKey(key);
}

// Parses `METRIC OP VALUE` and a following `and`, and removes them from the front of `text`.
absl::StatusOr<Clause> ConsumeClause(absl::string_view& text) {
  const size_t begin = std::min(text.find_first_of("<>="), text.size());
  const size_t end = std::min(text.find_first_not_of("<>=", begin), text.size());
  const std::optional<Comparison> comparison = ParseComparison(text.substr(begin, end - begin));
  if (!comparison) {
    return InvalidArgumentError(
        "write METRIC OP VALUE in quotes, as in 'size <= 1MiB', where OP is <, "
        "<=, >, >= or ==");
  }
  Clause clause = {std::string(absl::StripAsciiWhitespace(text.substr(0, begin))), *comparison};
  text.remove_prefix(end);
  const size_t next = absl::AsciiStrToLower(text).find(" and ");
  ASSIGN_OR_RETURN(clause.limit, ParseLimit(text.substr(0, next)));
  text = next == std::string::npos ? "" : text.substr(next + 4);
  return clause;
}

absl::StatusOr<Objective> ParseObjective(absl::string_view text,
                                         const std::vector<std::string>& columns) {
  Objective objective;
  if (!IsUtf8Text(text)) return InvalidArgumentError("it is not UTF-8 text");
  do {
    ASSIGN_OR_RETURN(Clause clause, ConsumeClause(text));
    const size_t colon = clause.metric.find(':');
    if (objective.clauses.empty() && colon != std::string::npos &&
        !std::ranges::contains(columns, clause.metric)) {
      const absl::string_view qualified_name = clause.metric;
      objective.name = std::string(absl::StripAsciiWhitespace(qualified_name.substr(0, colon)));
      clause.metric = std::string(absl::StripAsciiWhitespace(qualified_name.substr(colon + 1)));
    }
    ASSIGN_OR_RETURN(const std::vector<std::string> metrics, MatchMetrics(clause.metric, columns));
    for (const std::string& metric : metrics)
      objective.clauses.push_back({metric, clause.comparison, clause.limit});
  } while (!text.empty());
  return objective;
}

}  // namespace

const char* GetComparisonSymbol(Comparison comparison) {
  return kSymbols[static_cast<int>(comparison)];
}

std::optional<Comparison> ParseComparison(absl::string_view symbol) {
  for (size_t i = 0; i < kSymbols.size(); ++i) {
    if (symbol == kSymbols[i]) return static_cast<Comparison>(i);
  }
  return std::nullopt;
}

absl::StatusOr<Limit> ParseLimit(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (absl::StartsWithIgnoreCase(text, "p")) {
    const std::optional<double> percentile = ParseNumber(text.substr(1));
    if (percentile && *percentile >= 0 && *percentile <= 100) {
      return Limit{.percentile = percentile};
    }
  } else if (const std::optional<Quantity> quantity = ParseQuantity(text)) {
    return Limit{.value = quantity->number, .unit = quantity->unit};
  }
  return InvalidArgumentError(
      "%s is not a limit; write a number such as 2.5, 300k, 1MiB or 20ms, or a quantile from p0 to "
      "p100",
      QuoteString(text));
}

double ComputePercentile(const std::vector<double>& sorted, double percentile) {
  const double rank = percentile * static_cast<double>(sorted.size() - 1) / 100;
  const auto below = static_cast<size_t>(rank);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                   rank - std::floor(rank));
}

double ResolveLimit(const Limit& limit, std::vector<double> measurements,
                    absl::string_view metric) {
  if (!limit.percentile)
    return Quantity{limit.value, limit.unit.value_or(Unit())}.ToUnit(ParseColumnUnit(metric));
  std::erase_if(measurements, [](double value) { return std::isnan(value); });
  std::ranges::sort(measurements);
  return ComputePercentile(measurements, *limit.percentile);
}

bool Clause::IsMetBy(double measurement) const {
  switch (comparison) {
    case Comparison::kLess:
      return measurement < limit.value;
    case Comparison::kAtMost:
      return measurement <= limit.value;
    case Comparison::kGreater:
      return measurement > limit.value;
    case Comparison::kAtLeast:
      return measurement >= limit.value;
    case Comparison::kEqual:
      break;
  }
  return measurement == limit.value;
}

absl::StatusOr<std::vector<std::string>> MatchMetrics(const std::string& glob,
                                                      const std::vector<std::string>& columns) {
  if (std::ranges::contains(columns, glob)) return std::vector{glob};
  const auto matches_glob = [&](const std::string& column) {
    return MatchesGlob(ToText(glob), ToText(column));
  };
  auto metrics = columns | std::views::filter(matches_glob) | std::ranges::to<std::vector>();
  if (!metrics.empty()) return metrics;
  return NotFoundError("the table has no column %s%s; it has %s", QuoteString(glob),
                       FormatSuggestion(glob, columns), FormatList(columns, 40));
}

absl::StatusOr<std::vector<NewLimit>> ParseNewLimits(absl::string_view text) {
  std::vector<NewLimit> limits;
  const size_t sign = text.find_first_of("<>=");
  if (sign == absl::string_view::npos || (text[sign] == '=' && text.substr(sign, 2) != "==")) {
    const bool has_metric = sign != absl::string_view::npos;
    ASSIGN_OR_RETURN(const Limit limit, ParseLimit(text.substr(has_metric ? sign + 1 : 0)));
    return std::vector{NewLimit{
        std::string(absl::StripAsciiWhitespace(text.substr(0, has_metric ? sign : 0))), {}, limit}};
  }
  while (!text.empty()) {
    ASSIGN_OR_RETURN(const Clause clause, ConsumeClause(text));
    limits.push_back({clause.metric, clause.comparison, clause.limit});
  }
  return limits;
}

absl::StatusOr<std::vector<Objective>> ParseObjectives(const std::vector<std::string>& texts,
                                                       const std::vector<std::string>& columns) {
  std::vector<Objective> objectives;
  std::set<std::string> names;
  for (const std::string& text : texts) {
    absl::StatusOr<Objective> objective = ParseObjective(text, columns);
    if (!objective.ok()) {
      return InvalidArgumentError("%s %s: %s", FormatParameter("accept"), QuoteString(text),
                                  objective.status().message());
    }
    if (!objective->name.empty() && !names.insert(objective->name).second) {
      return InvalidArgumentError("two profiles are named %s; give each its own name",
                                  QuoteString(objective->name));
    }
    objectives.push_back(*std::move(objective));
  }
  for (Objective& objective : objectives) {
    if (!objective.name.empty()) continue;
    const std::string& metric = objective.clauses[0].metric;
    objective.name = metric;
    for (int number = 2; !names.insert(objective.name).second; ++number) {
      objective.name = absl::StrCat(metric, "_", number);
    }
  }
  return objectives;
}

std::string FormatClauses(const std::vector<Clause>& clauses) {
  return absl::StrJoin(clauses, " and ", [](std::string* out, const Clause& clause) {
    absl::StrAppend(out, EscapeControlCharacters(clause.metric), " ",
                    GetComparisonSymbol(clause.comparison), " ", FormatNumber(clause.limit.value));
  });
}

}  // namespace espalier
