// `espalier check`.

#include <sys/stat.h>
#include <unistd.h>
#include <algorithm>
#include <format>
#include <iostream>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/messages.h"
#include "base/status.h"
#include "base/text.h"
#include "espalier/result_text.h"
#include "trainer/cli/annotations.h"
#include "trainer/cli/commands.h"
#include "trainer/cli/printing.h"
#include "trainer/cli/progress.h"
#include "trainer/cli/shared_flags.h"

namespace espalier {

// How an unknown verdict is reported.
enum class UnknownPolicy { kFail, kWarn };
template <>
inline constexpr auto kEnumNames<UnknownPolicy> = std::array{"fail", "warn"};

namespace {

struct CheckArguments : api::QueryRequest {
  UnknownPolicy unknown = UnknownPolicy::kFail;
};

void DefineCheckFlags(Flags& flags, CheckArguments& arguments) {
  AddQueryFlags(flags, arguments);
  flags.AddEnumFlag("--unknown",
                    "With warn, an unknown verdict is a warning, and the exit status 0",
                    arguments.unknown);
  flags.AddFormatFlag("Of the verdict", {Format::kText, Format::kJson, Format::kCsv,
                                         Format::kGitHub, Format::kSarif});
}

constexpr int kMaxPrintedFindings = 20;
constexpr absl::string_view kCsvHeader = "line,verdict,reason,rule,probability,rows,detail\n";

// Returns the fields after the line number. A detail starts with fixed text, so a spreadsheet
// cannot evaluate it as a formula.
std::string FormatCsvFields(const proto::CheckResult& result) {
  const proto::Rule& rule = result.rule();
  const std::string detail =
      result.has_rule() || result.findings().empty() ? "" : result.findings(0).message();
  return absl::StrCat(
      ",", result.verdict(), ",", result.reason(), ",",
      rule.has_number() ? absl::StrCat(rule.number()) : "", ",",
      rule.has_probability() ? absl::StrCat(FormatNumber(rule.probability()), ",", rule.rows())
                             : ",",
      ",", detail.empty() ? "" : "\"" + absl::StrReplaceAll(detail, {{"\"", "\"\""}}) + "\"", "\n");
}

std::string FormatTextFields(const proto::CheckResult& result) {
  const std::string evidence = FormatRuleEvidence(result.rule());
  return absl::StrCat(": ", result.verdict(), ": ",
                      result.has_rule() ? absl::StrCat("rule ", result.rule().number(),
                                                       evidence.empty() ? "" : ", ", evidence)
                                        : result.findings(0).message(),
                      "\n");
}

void PrintCheckText(const proto::CheckResult& result, const CheckArguments& arguments,
                    std::ostream& out) {
  const std::string file = EscapeControlCharacters(arguments.input.path);
  const char* level =
      GetVerdict(result) == Verdict::kUnknown && arguments.unknown == UnknownPolicy::kWarn
          ? ": warning: "
          : ": error: ";
  out << result.verdict() << ": " << result.objective()
      << (GetReason(result) == Reason::kTooClose ? " (too close to call)" : "") << '\n';
  for (const proto::MetricEstimate& estimate : result.estimates())
    out << "  " << FormatEstimateLine(estimate) << '\n';
  for (const std::string& clause : result.failed_clauses()) out << "  fails: " << clause << '\n';
  if (result.has_failure()) out << "  fails to run: " << result.failure() << '\n';
  if (result.has_tightest_clause())
    out << "  nearest to its limit: " << result.tightest_clause() << '\n';
  if (result.has_rule()) {
    out << "  rule " << result.rule().number() << ": " << result.rule().text() << '\n';
    if (result.rule().has_probability()) out << "  " << FormatRuleEvidence(result.rule()) << '\n';
  }
  int finding_count = 0;
  for (const proto::Finding& finding : result.findings()) {
    // A finding without a line number only repeats the rule.
    if (result.has_rule() && !finding.has_line() && result.estimates().empty()) continue;
    if (++finding_count > kMaxPrintedFindings) continue;
    out << (file.empty() ? "  " : absl::StrCat(file, ":", std::max(1, finding.line()), level))
        << finding.message() << '\n';
  }
  if (finding_count == 0 && !file.empty() && GetVerdict(result) != Verdict::kAccept) {
    out << file << ":1" << level << "rule " << result.rule().number()
        << " applies to what the file leaves out\n";
  }
  if (finding_count > kMaxPrintedFindings) {
    out << "  and " << finding_count - kMaxPrintedFindings << " more, which --format json lists\n";
  }
  for (const std::string& advice : result.advice()) out << "  note: " << advice << '\n';
}

bool IsStderrSeparate() {
  struct stat output = {};
  struct stat errors = {};
  return fstat(STDOUT_FILENO, &output) != 0 || fstat(STDERR_FILENO, &errors) != 0 ||
         output.st_dev != errors.st_dev || output.st_ino != errors.st_ino;
}

std::string FormatFixAdvice(const CheckArguments& arguments) {
  const api::ModelSource& model = arguments.model;
  std::string limits;
  for (const std::string& limit : model.limits)
    absl::StrAppend(&limits, " --limit ", QuoteShellArgument(limit));
  return absl::StrCat(
      "for changes that would pass: espalier fix ", QuoteShellArgument(model.path), " ",
      QuoteShellArgument(arguments.input.path),
      model.profile.empty() ? "" : " --profile " + QuoteShellArgument(model.profile), limits,
      arguments.input.section.empty() ? "" : " --at " + QuoteShellArgument(arguments.input.section),
      arguments.input.absent_is_off ? " --absent-is-off" : "");
}

// Adds a suggestion for each glob of --ignore that is a near miss of an option in the findings.
void AddWaiverAdvice(const Waivers& waivers, proto::CheckResult& result) {
  const auto blocking_options = result.findings() | std::views::transform(&proto::Finding::option) |
                                std::ranges::to<std::vector>();
  for (const std::string& glob : waivers.ignored) {
    const std::string suggestion = FormatSuggestion(glob, blocking_options);
    if (!suggestion.empty() && std::ranges::none_of(blocking_options, [&](const std::string& name) {
          return MatchesOptionGlob(ToText(glob), ToText(name));
        }))
      result.add_advice(absl::StrCat("--ignore names ", QuoteString(glob), suggestion));
  }
}

bool IsAnnotationFormat(Format format) {
  return format == Format::kGitHub || format == Format::kSarif;
}

absl::StatusOr<ExitStatus> CheckSingleConfiguration(const CheckArguments& arguments,
                                                    Format format) {
  ASSIGN_OR_RETURN(proto::CheckResult result, api::CheckFile(arguments));
  const std::string& path = arguments.input.path;
  const bool unknown_is_warning = arguments.unknown == UnknownPolicy::kWarn;
  const Verdict verdict = GetVerdict(result);
  const ExitStatus status = verdict == Verdict::kReject                         ? kRejected
                            : verdict == Verdict::kAccept || unknown_is_warning ? kSuccess
                                                                                : kUnknown;
  if (verdict == Verdict::kUnknown) AddWaiverAdvice(arguments.waivers, result);
  if (verdict == Verdict::kReject && !path.empty()) result.add_advice(FormatFixAdvice(arguments));
  if (IsAnnotationFormat(format))
    return PrintAnnotations({path, {result}, unknown_is_warning}, format, status);
  if (format != Format::kText)
    return PrintResult(format, result, absl::StrCat(kCsvHeader, FormatCsvFields(result)), status);
  PrintCheckText(result, arguments, std::cout);
  // A build system that captures the output must still show why the build failed.
  if (verdict != Verdict::kAccept && !path.empty() && IsStderrSeparate())
    PrintCheckText(result, arguments, std::cerr);
  return status;
}

// Prints the rows as CSV or as text. Each distinct result is formatted once.
void PrintRows(const api::TableVerdicts& verdicts, const std::string& path, bool as_csv) {
  constexpr size_t kFlushBytes = size_t{1} << 16;
  const auto fields = verdicts.results |
                      std::views::transform(as_csv ? FormatCsvFields : FormatTextFields) |
                      std::ranges::to<std::vector>();
  const std::string prefix = as_csv ? "" : EscapeControlCharacters(path) + ":";
  std::string out(as_csv ? kCsvHeader : "");
  for (const auto& [line, result_index] : verdicts.rows) {
    absl::StrAppend(&out, prefix, line, fields[result_index]);
    if (out.size() > kFlushBytes) std::cout << std::exchange(out, {});
  }
  const proto::VerdictCounts& counts = verdicts.summary.counts();
  std::cout << out
            << (as_csv ? ""
                       : std::format("{}: {} accepted, {} rejected, {} unknown\n",
                                     verdicts.summary.objective(), counts.accept(), counts.reject(),
                                     counts.unknown()));
}

absl::StatusOr<ExitStatus> RunCheckCommand(const CheckArguments& arguments, Format format) {
  if (arguments.table_path.empty()) return CheckSingleConfiguration(arguments, format);
  ASSIGN_OR_RETURN(api::TableVerdicts verdicts,
                   api::CheckTableFile(arguments, MakeProgressObserver()));
  if (format == Format::kText || format == Format::kCsv) {
    PrintRows(verdicts, arguments.table_path, format == Format::kCsv);
    return kSuccess;
  }
  proto::CheckTableResult& table = verdicts.summary;
  // An annotation's title includes the objective, which JSON has once for the table.
  if (IsAnnotationFormat(format)) {
    for (proto::CheckResult& result : verdicts.results) result.set_objective(table.objective());
  }
  for (const auto& [line, result_index] : verdicts.rows)
    (*table.add_rows() = verdicts.results[result_index]).set_line(static_cast<int>(line));
  if (format == Format::kJson) return PrintResult(format, table, /*text=*/"");
  return PrintAnnotations({arguments.table_path,
                           {table.rows().begin(), table.rows().end()},
                           arguments.unknown == UnknownPolicy::kWarn},
                          format, kSuccess);
}

}  // namespace

void AddCheckCommand(Flags& flags) {
  flags.AddSubcommand("check", "Accept (0) or reject (1) a configuration, or say unknown (3)",
                      "check size.espl .config", DefineCheckFlags, RunCheckCommand);
}

}  // namespace espalier
