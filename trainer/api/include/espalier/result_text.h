// Formats parts of result messages as text, in the wording of the commands and the HTML report.

#ifndef ESPALIER_RESULT_TEXT_H_
#define ESPALIER_RESULT_TEXT_H_

#include <string>
#include <vector>

#include "schema/results.pb.h"

namespace espalier {

// Returns text like "Profile 'small': size <= 1048576".
std::string FormatProfileHeading(const proto::Profile& profile);

// Returns text like "12 rules: 4 accept, 6 reject, 2 too close to call".
std::string FormatRuleCounts(const proto::Profile& profile);

// Returns text like "regression (depth 7, minimum split 5)".
std::string FormatMethod(const proto::Method& method);

// Returns the rules of `profile` by descending row count.
std::vector<const proto::Rule*> SortRulesByRowCount(const proto::Profile& profile);
// Returns the terms of `tally` by descending absolute weight.
std::vector<const proto::Term*> SortTermsByWeight(const proto::Tally& tally);

// Returns text like "estimates size, starting from 1200".
std::string DescribeTally(const proto::Tally& tally);

// Returns the amount that `term` adds, like "+312", or like "+4.1%" for a logarithmic tally.
std::string FormatTermCost(const proto::Tally& tally, const proto::Term& term);

// Returns the text of each condition in `remainder.presets()`.
std::vector<std::string> ListPresets(const proto::Remainder& remainder);

// Returns text like "340 configurations, 29.5% of the space".
std::string FormatRemainingFraction(const proto::Remainder& remainder);

// Returns text like "flash 194.4 kB ±0.3, 5.8 kB free".
std::string FormatEstimateLine(const proto::MetricEstimate& estimate);

// Returns two lines on the certificate of `profile`, or "" if it has none.
std::string FormatCertificate(const proto::Profile& profile);

// Returns one indented line for each rate in `scores`.
std::string FormatRates(const proto::Scores& scores);

}  // namespace espalier

#endif  // ESPALIER_RESULT_TEXT_H_
