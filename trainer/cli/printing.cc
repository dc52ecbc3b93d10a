#include "trainer/cli/printing.h"

#include <iostream>

#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/status.h"

namespace espalier {

absl::StatusOr<ExitStatus> PrintResult(Format format, const google::protobuf::Message& message,
                                       const std::string& text, ExitStatus status) {
  ASSIGN_OR_RETURN(const std::string output, format == Format::kJson ? api::ToJson(message) : text);
  std::cout << output;
  return status;
}

ExitStatus PrintWritten(const std::string& path, const std::string& contents) {
  std::cout << "Wrote " << (contents.empty() ? "" : contents + " to ") << QuoteShellArgument(path)
            << ".\n";
  return kSuccess;
}

std::string FormatRuleEvidence(const proto::Rule& rule) {
  if (!rule.has_probability()) return "";
  if (!rule.has_rows())
    return FormatPercent(rule.probability()) + " likely to be acceptable, by the estimate";
  return absl::StrCat(FormatPercent(rule.probability()), " likely to be acceptable, ",
                      rule.rows() > 0 ? "from " + FormatCount(rule.rows(), "measured row")
                                      : "INFERRED: no measured row");
}

}  // namespace espalier
