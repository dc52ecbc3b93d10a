#include "trainer/cli/annotations.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/messages.h"
#include "base/quoting.h"
#include "base/status.h"
#include "espalier/result_text.h"

namespace espalier {
namespace {

struct Annotation {
  std::optional<Reason> reason;  // Set if the verdict is unknown.
  const char* level;
  std::string title;
  std::string message;
  int line;
};

std::string FormatHeadline(const proto::CheckResult& result) {
  std::string text = absl::StrCat(result.verdict(), ": ", result.objective());
  for (const proto::MetricEstimate& estimate : result.estimates())
    absl::StrAppend(&text, "; ", FormatEstimateLine(estimate));
  if (GetReason(result) == Reason::kTooClose) text += "; too close to call";
  if (result.has_failure()) absl::StrAppend(&text, "; fails to run: ", result.failure());
  return text;
}

// For each verdict other than accept, returns one annotation per finding, or one if it has none.
std::vector<Annotation> MakeAnnotations(const FileVerdicts& verdicts) {
  std::vector<Annotation> annotations;
  for (const proto::CheckResult& result : verdicts.results) {
    if (GetVerdict(result) == Verdict::kAccept) continue;
    const bool is_reject = GetVerdict(result) == Verdict::kReject;
    Annotation annotation = {
        is_reject ? std::nullopt : std::optional(GetReason(result)),
        is_reject || !verdicts.unknown_is_warning ? "error" : "warning", FormatHeadline(result),
        absl::StrCat("rule ", result.rule().number(), " applies"), std::max(1, result.line())};
    if (result.findings().empty()) annotations.push_back(annotation);
    for (const proto::Finding& finding : result.findings()) {
      annotation.message = finding.message();
      annotation.line = std::max({1, finding.line(), result.line()});
      annotations.push_back(annotation);
    }
  }
  return annotations;
}

std::string EscapeWorkflowData(const std::string& text) {
  return absl::StrReplaceAll(text, {{"%", "%25"}, {"\r", "%0D"}, {"\n", "%0A"}});
}
std::string EscapeWorkflowProperty(const std::string& text) {
  return absl::StrReplaceAll(EscapeWorkflowData(text), {{":", "%3A"}, {",", "%2C"}});
}

std::string FormatStepSummary(const FileVerdicts& verdicts,
                              const std::vector<Annotation>& annotations) {
  constexpr size_t kMaxSummaryRows = 50;
  const std::string source_name =
      verdicts.file.empty() ? "the settings" : EscapeMarkdown(verdicts.file);
  std::string text =
      absl::StrCat("### Espalier on ", source_name, "\n\n",
                   verdicts.results.size() == 1
                       ? EscapeMarkdown(FormatHeadline(verdicts.results[0]))
                       : absl::StrCat(std::ranges::count(verdicts.results, Verdict::kAccept,
                                                         GetVerdict<proto::CheckResult>),
                                      " of ", verdicts.results.size(), " rows are accepted."),
                   "\n\n");
  if (!annotations.empty()) text += "| line | finding |\n| --- | --- |\n";
  for (size_t i = 0; i < std::min(kMaxSummaryRows, annotations.size()); ++i)
    absl::StrAppend(&text, "| ", annotations[i].line, " | ", EscapeMarkdown(annotations[i].message),
                    " |\n");
  return text + "\n";
}

std::string MakeFileUri(const std::string& path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : path)
    uri += absl::ascii_isalnum(c) || absl::StrContains("-._~/", c)
               ? std::string(1, c)
               : absl::StrFormat("%%%02X", static_cast<uint8_t>(c));
  return uri;
}

// In SARIF messages, square brackets denote a link, and braces a placeholder.
std::string EscapeSarifText(const std::string& text) {
  return QuoteJsonString(absl::StrReplaceAll(
      EscapeControlCharacters(text), {{"[", "\\["}, {"]", "\\]"}, {"{", "{{"}, {"}", "}}"}}));
}

absl::Status PrintGitHubAnnotations(const FileVerdicts& verdicts) {
  const std::vector<Annotation> annotations = MakeAnnotations(verdicts);
  for (const auto& [reason, level, title, message, line] : annotations) {
    std::cout << "::" << level << ' '
              << (verdicts.file.empty()
                      ? ""
                      : absl::StrCat("file=", EscapeWorkflowProperty(verdicts.file), ",line=", line,
                                     ","))
              << "title=" << EscapeWorkflowProperty(title) << "::" << EscapeWorkflowData(message)
              << '\n';
  }
  if (annotations.empty() && verdicts.results.size() == 1)
    std::cout << "::notice title=Espalier::"
              << EscapeWorkflowData(FormatHeadline(verdicts.results[0])) << '\n';
  const char* path = std::getenv("GITHUB_STEP_SUMMARY");
  if (path == nullptr || *path == '\0') return absl::OkStatus();
  std::ofstream summary(path, std::ios::app);
  return summary << FormatStepSummary(verdicts, annotations) << std::flush
             ? absl::OkStatus()
             : InvalidArgumentError("cannot write the step's summary, %s", path);
}

void PrintSarif(const FileVerdicts& verdicts) {
  std::vector<std::string> results;
  std::set<std::string> rules;
  for (const auto& [reason, level, title, message, line] : MakeAnnotations(verdicts)) {
    const char* rule = reason ? GetEnumName(*reason) : GetEnumName(Verdict::kReject);
    const std::string location = absl::StrFormat(
        R"(, "locations": [{"physicalLocation": {"artifactLocation": {"uri": "%s"}, "region": {"startLine": %d}}}])",
        MakeFileUri(verdicts.file), line);
    results.push_back(absl::StrFormat(R"(
      {"ruleId": "%s", "level": "%s", "message": {"text": %s}%s})",
                                      rule, level,
                                      EscapeSarifText(absl::StrCat(message, " (", title, ")")),
                                      verdicts.file.empty() ? "" : location));
    rules.insert(absl::StrFormat(R"({"id": "%s", "shortDescription": {"text": "%s"}})", rule,
                                 !reason ? "The configuration misses its budget."
                                         : "The measurements do not support a verdict."));
  }
  std::cout << absl::StrFormat(R"({
  "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
  "version": "2.1.0",
  "runs": [{
    "tool": {"driver": {"name": "Espalier", "version": "%s", "rules": [%s]}},
    "results": [%s]
  }]
}
)",
                               ESPALIER_VERSION, absl::StrJoin(rules, ", "),
                               absl::StrJoin(results, ","));
}

}  // namespace

absl::StatusOr<ExitStatus> PrintAnnotations(FileVerdicts verdicts, Format format,
                                            ExitStatus status) {
  if (verdicts.file == "-") verdicts.file.clear();
  if (format == Format::kSarif) {
    PrintSarif(verdicts);
  } else {
    RETURN_IF_ERROR(PrintGitHubAnnotations(verdicts));
  }
  return status;
}

}  // namespace espalier
