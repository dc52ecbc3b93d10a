// Formats result messages as text, for the terminal and for the report.

#include "espalier/result_text.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/messages.h"
#include "trainer/inference/confusion.h"

namespace espalier {
namespace {

// `row_count` is the denominator of `rate`.
std::string FormatRateLine(const char* name, const proto::Rate& rate, int row_count,
                           const char* description) {
  if (!rate.has_value() || row_count < kMinRowsForRate)
    return absl::StrFormat("  %-18s%-26s  %s\n", name, "  too few rows to tell", description);
  return absl::StrFormat(
      "  %-18s%6s  %-18s  %s\n", name, FormatPercent(rate.value()),
      absl::StrCat("(", FormatPercent(rate.low()), " to ", FormatPercent(rate.high()), ")"),
      description);
}

}  // namespace

std::string FormatProfileHeading(const proto::Profile& profile) {
  return absl::StrCat("Profile ", QuoteString(profile.name()),
                      profile.has_training() ? ": " + profile.objective() : "");
}

std::string FormatRuleCounts(const proto::Profile& profile) {
  const proto::VerdictCounts& counts = profile.rule_counts();
  return absl::StrCat(
      FormatCount(SumVerdictCounts(counts), "rule"), ": ", counts.accept(), " accept, ",
      counts.reject(), " reject",
      counts.unknown() > 0 ? absl::StrCat(", ", counts.unknown(), " too close to call") : "",
      profile.tally_terms() > 0 ? "; " + FormatCount(profile.tally_terms(), "tally term") : "");
}

std::string FormatMethod(const proto::Method& method) {
  std::vector<std::string> details;
  if (method.has_variant()) details.push_back(method.variant());
  if (method.has_max_depth()) details.push_back(absl::StrCat("depth ", method.max_depth()));
  if (method.has_min_split()) details.push_back(absl::StrCat("minimum split ", method.min_split()));
  if (method.has_selected_options()) {
    details.push_back("top " + FormatCount(method.selected_options(), "option"));
  }
  return absl::StrCat(method.strategy(), details.empty() ? "" : " (", absl::StrJoin(details, ", "),
                      details.empty() ? "" : ")");
}

std::vector<const proto::Rule*> SortRulesByRowCount(const proto::Profile& profile) {
  std::vector<const proto::Rule*> rules(profile.rules().pointer_begin(),
                                        profile.rules().pointer_end());
  std::ranges::stable_sort(rules, std::greater(), &proto::Rule::rows);
  return rules;
}

std::vector<const proto::Term*> SortTermsByWeight(const proto::Tally& tally) {
  std::vector<const proto::Term*> terms(tally.terms().pointer_begin(), tally.terms().pointer_end());
  std::ranges::stable_sort(terms, std::greater(),
                           [](const proto::Term* term) { return std::abs(term->weight()); });
  return terms;
}

std::string DescribeTally(const proto::Tally& tally) {
  if (tally.is_variance())
    return "adds up how unsure the estimate is, and the rules ask for more headroom as it grows";
  if (tally.metric().empty()) return "starts from 0";
  return absl::StrCat(
      "estimates ", EscapeControlCharacters(tally.metric()), ", starting from ",
      FormatRounded(tally.logarithmic() ? std::exp(tally.offset()) : tally.offset()),
      tally.logarithmic() ? "; each percentage is of the total so far" : "");
}

std::string FormatTermCost(const proto::Tally& tally, const proto::Term& term) {
  const double amount = tally.unit() * term.weight();
  if (tally.logarithmic()) return absl::StrFormat("%+.3g%%", 100 * std::expm1(amount));
  return (amount > 0 ? "+" : "") + FormatRounded(amount);
}

std::vector<std::string> ListPresets(const proto::Remainder& remainder) {
  return remainder.presets() | std::views::transform(&proto::Condition::text) |
         std::ranges::to<std::vector<std::string>>();
}

std::string FormatRemainingFraction(const proto::Remainder& remainder) {
  if (!remainder.has_share()) return "not known, as the space is too hard to count";
  return absl::StrCat(
      remainder.has_configurations() ? remainder.configurations() + " configurations, " : "about ",
      FormatRounded(100 * remainder.share()), "% of the space");
}

std::string FormatEstimateLine(const proto::MetricEstimate& estimate) {
  std::string line = absl::StrCat(EscapeControlCharacters(estimate.metric()), " ", estimate.text());
  for (const proto::Headroom& headroom : estimate.headroom())
    absl::StrAppend(&line, ", ", headroom.text(),
                    estimate.headroom_size() > 1 ? " in " + QuoteString(headroom.clause()) : "");
  return line;
}

std::string FormatCertificate(const proto::Profile& profile) {
  if (!profile.training().has_certificate()) return "";
  const proto::Certificate& certificate = profile.training().certificate();
  return absl::StrFormat(
      "Certified: safety is at least %s%%, with 95%% confidence, over configurations drawn as the\n"
      "measured ones were. Of %d rows kept aside, %d were accepted and %d of those acceptable.\n",
      FormatRounded(100 * certificate.safety()), certificate.held_out_rows(),
      certificate.accepted(), certificate.acceptable());
}

std::string FormatRates(const proto::Scores& scores) {
  const int acceptable_count = SumVerdictCounts(scores.acceptable());
  return FormatRateLine("safety", scores.safety(), CountAcceptedRows(scores),
                        "of those accepted are acceptable") +
         FormatRateLine("flexibility", scores.flexibility(), acceptable_count,
                        "of the acceptable are accepted") +
         FormatRateLine("unknown", scores.unknown(), scores.rows(), "get neither yes nor no") +
         FormatRateLine("balanced accuracy", scores.balanced_accuracy(), acceptable_count,
                        "with unknown as a no");
}

}  // namespace espalier
