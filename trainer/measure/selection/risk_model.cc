#include "trainer/measure/selection/risk_model.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"

namespace espalier {
namespace {

// The prior probability that a change is a cause, indexed by Kind. Disabling an option rarely
// breaks a build, and default values are covered by the project's own tests.
constexpr std::array kPriorRates = {0.002, 0.004, 0.02, 0.3};
// The probability that a build is lost although no single change is the cause.
constexpr double kLeakProbability = 0.02;
// The minimum posterior probability at which a change is classified as a cause.
constexpr double kCauseThreshold = 0.9;
constexpr int kPropagationRounds = 12;

// Returns the uppercase alphanumeric tokens of `text`, without numbers and stop words, so that an
// error in `tc.c` matches CONFIG_TC and an error about `-lpam` matches CONFIG_PAM.
std::set<std::string> ExtractTokens(std::string text) {
  absl::StrReplaceAll({{" -l", " "}}, &text);
  absl::AsciiStrToUpper(&text);
  std::ranges::replace_if(text, std::not_fn(absl::ascii_isalnum), ' ');
  std::set<std::string> tokens = absl::StrSplit(text, ' ', absl::SkipEmpty());
  for (const char* stop_word :
       {"CONFIG", "ERROR", "EXIT", "STATUS", "FILE", "NO",        "OR",       "IN",
        "TO",     "OF",    "FOR",  "USE",    "FIND", "DIRECTORY", "FUNCTION", "INCLUDE",
        "USR",    "BIN",   "LD",   "C",      "H",    "O"})
    tokens.erase(stop_word);
  std::erase_if(tokens, [](const std::string& token) {
    return std::ranges::all_of(token, absl::ascii_isdigit);
  });
  return tokens;
}

// Scores options by the tokens that their names share with an error message. Rare tokens weigh
// more, as in inverse document frequency.
class ErrorTokenIndex {
 public:
  explicit ErrorTokenIndex(const Domains& domains) {
    for (const auto& [name, values] : domains) {
      for (const std::string& token : ExtractTokens(name)) ++option_counts_[token];
    }
  }

  double ComputeOddsFactor(const std::string& option,
                           const std::set<std::string>& error_tokens) const {
    // A matching token that occurs in n option names multiplies the odds by
    // 1 + kUniqueTokenWeight / n^kFrequencyExponent.
    constexpr double kUniqueTokenWeight = 40;
    constexpr double kFrequencyExponent = 0.75;
    double factor = 1;
    for (const std::string& token : ExtractTokens(option)) {
      if (error_tokens.contains(token))
        factor *= 1 + kUniqueTokenWeight / std::pow(option_counts_.at(token), kFrequencyExponent);
    }
    return factor;
  }

 private:
  std::map<std::string, int> option_counts_;
};

}  // namespace

RiskModel::RiskModel(const std::vector<Build>& builds, const ChangeCatalog& catalog,
                     const proto::Findings& prior_findings)
    : catalog_(catalog), rates_(kPriorRates) {
  for (const auto& built : prior_findings.built())
    GetOrCreateRecord({built.option(), built.value()}).is_built_in_prior = true;
  const ErrorTokenIndex token_index(catalog.domains());
  std::vector<std::vector<Record*>> lost_builds;
  for (const Build& build : builds) {
    const bool has_failed = build.outcome == Build::Outcome::kFailed;
    const std::set<std::string> tokens = ExtractTokens(build.errors);
    if (build.outcome != Build::Outcome::kBuilt) lost_builds.emplace_back();
    for (const Assignment& change : build.changes) {
      if (!catalog.ContainsChange(change)) continue;
      Record& record = GetOrCreateRecord(change);
      if (build.outcome == Build::Outcome::kBuilt) {
        ++record.success_count;
        continue;
      }
      ++(has_failed ? record.failure_count : record.recompilation_count);
      if (change.second != "n")
        record.token_odds_factor =
            std::max(record.token_odds_factor, token_index.ComputeOddsFactor(change.first, tokens));
      lost_builds.back().push_back(&record);
    }
  }
  PropagateBeliefs(lost_builds);
  FindCauses();
  for (const auto& cause : prior_findings.failing()) {
    if (GetSuccessCount({cause.option(), cause.value()}) == 0)
      failure_causes_.emplace(cause.option(), cause.value());
  }
}

RiskModel::Kind RiskModel::ClassifyChange(const Assignment& change) const {
  static const auto* const flag_pattern = new RE2(
      "(?:^|_)(?:SANITIZER?|[KU]B?[ACM]?SAN|K?GCOV|LTO|WERROR|OPTIMI[SZ]\\w*|PESSIMI[SZ]E|STATIC|"
      "PI[CE])(?:_|$)|^(?:CONFIG_)?DEBUG");
  if (change.second == "n") return kOff;
  if (IsOn(change.second) && RE2::PartialMatch(change.first, *flag_pattern)) return kCompilerFlag;
  return catalog_.IsDefault(change) ? kDefault : kOther;
}

RiskModel::Record& RiskModel::GetOrCreateRecord(const Assignment& change) {
  const auto [entry, is_new] = records_.try_emplace(change);
  if (is_new) entry->second.kind = ClassifyChange(change);
  return entry->second;
}

// Returns the posterior probability that the change is a cause, with `excluded_evidence` subtracted
// from its log odds. A change with a successful build can only fail in combination with others, and
// each success halves its prior.
double RiskModel::ComputePosterior(const Record& record, double excluded_evidence) const {
  constexpr double kInteractionFraction = 0.15;
  const double rate = record.has_succeeded()
                          ? kInteractionFraction *
                                std::min(rates_[record.kind], kPriorRates[kOther]) *
                                std::pow(0.5, record.success_count)
                          : rates_[record.kind];
  return 1 / (1 + (1 - rate) / (rate * record.token_odds_factor) *
                      std::exp(excluded_evidence - record.evidence));
}

// Each message is a log likelihood ratio. An update moves it halfway to its new value, which damps
// oscillation.
void RiskModel::PropagateBeliefs(const std::vector<std::vector<Record*>>& lost_builds) {
  std::vector<std::vector<double>> messages;  // From each lost build to each of its changes.
  messages.reserve(lost_builds.size());
  for (const std::vector<Record*>& records : lost_builds) messages.emplace_back(records.size());
  for (int round = 0; round < kPropagationRounds; ++round) {
    for (size_t build = 0; build < lost_builds.size(); ++build) {
      std::vector<double> inactive;  // Per change, the probability that it did not cause this loss.
      double all_inactive = 1 - kLeakProbability;
      for (size_t i = 0; i < lost_builds[build].size(); ++i) {
        const Record& record = *lost_builds[build][i];
        all_inactive *= inactive.emplace_back(
            std::max(1e-9, 1 - record.strength() * ComputePosterior(record, messages[build][i])));
      }
      for (size_t i = 0; i < lost_builds[build].size(); ++i) {
        Record& record = *lost_builds[build][i];
        const double others_inactive = all_inactive / inactive[i];
        const double step =
            (std::log((1 - (1 - record.strength()) * others_inactive) / (1 - others_inactive)) -
             messages[build][i]) /
            2;
        messages[build][i] += step;
        record.evidence += step;
      }
    }
    // Update each kind's rate to the mean of a beta posterior, with a prior pseudo-count of 0.5
    // causes.
    std::array<double, kKindCount> causes = {};
    std::array<double, kKindCount> change_counts = {};
    for (const auto& [change, record] : records_) {
      causes[record.kind] += record.has_succeeded() ? 0 : ComputePosterior(record);
      ++change_counts[record.kind];
    }
    for (int kind = 0; kind < kKindCount; ++kind)
      rates_[kind] = (0.5 + causes[kind]) / (0.5 / kPriorRates[kind] + change_counts[kind]);
  }
}

void RiskModel::FindCauses() {
  // Changes that Kconfig only makes together split the posterior probability, however often they
  // fail, so they have a lower threshold.
  constexpr int kMinCoupledLosses = 3;
  constexpr double kCoupledCauseThreshold = 0.3;
  for (const auto& [change, record] : records_) {
    const int losses = record.failure_count + record.recompilation_count;
    const bool is_coupled =
        losses >= kMinCoupledLosses && !record.has_succeeded() && change.second != "n";
    if (losses == 0 ||
        ComputePosterior(record) < (is_coupled ? kCoupledCauseThreshold : kCauseThreshold))
      continue;
    if (record.recompilation_count > 0 &&
        (record.success_count == 0 || record.failure_count == 0)) {
      recompilation_causes_.insert(change);
    } else {
      (record.success_count > 0 ? partial_causes_ : failure_causes_).insert(change);
    }
  }
}

double RiskModel::GetRisk(const Assignment& change) const {
  if (failure_causes_.contains(change) || recompilation_causes_.contains(change)) return INFINITY;
  if (!catalog_.ContainsChange(change)) return 0;
  const auto found = records_.find(change);
  return found == records_.end() ? rates_[ClassifyChange(change)]
                                 : found->second.strength() * ComputePosterior(found->second);
}

int RiskModel::GetSuccessCount(const Assignment& change) const {
  const auto found = records_.find(change);
  return found == records_.end() ? 0 : found->second.success_count;
}

}  // namespace espalier
