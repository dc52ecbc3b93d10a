// `espalier evaluate`.

#include <format>
#include <iostream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/messages.h"
#include "base/status.h"
#include "espalier/result_text.h"
#include "trainer/cli/commands.h"
#include "trainer/cli/printing.h"
#include "trainer/cli/progress.h"
#include "trainer/cli/shared_flags.h"

namespace espalier {
namespace {

struct EvaluateArguments : api::EvaluateRequest {
  std::optional<double> min_safety;
};

void DefineEvaluateFlags(Flags& flags, EvaluateArguments& arguments) {
  AddModelFlags(flags, arguments.model);
  AddDataFlags(flags, arguments.data_path, arguments.config_column);
  AddWaiverFlags(flags, arguments.waivers);
  flags.AddCustomFlag(
      "--min-safety", "P",
      "Exit with 1 if a smaller fraction of the accepted rows is acceptable, and with 3 if "
      "nothing is accepted",
      "a probability above 0, up to 1",
      [&min_safety = arguments.min_safety](const std::string& text) {
        return absl::SimpleAtod(text, &min_safety.emplace()) && *min_safety > 0 && *min_safety <= 1;
      });
  flags.AddFormatFlag("Of the scores");
}

std::string FormatCountsLine(const char* name, const auto& accept, const auto& reject,
                             const auto& unknown) {
  return std::format("  {:14}{:>10}{:>10}{:>10}\n", name, accept, reject, unknown);
}

std::string FormatProfileScores(const proto::Profile& profile) {
  const proto::Scores& scores = profile.scores();
  return absl::StrCat(
      FormatProfileHeading(profile), "\n", FormatCertificate(profile), "On ",
      FormatCount(scores.rows(), "row"), " (95% intervals):\n", FormatRates(scores), "\n",
      FormatCountsLine("", "accept", "reject", "unknown"),
      FormatCountsLine("acceptable", scores.acceptable().accept(), scores.acceptable().reject(),
                       scores.acceptable().unknown()),
      FormatCountsLine("unacceptable", scores.unacceptable().accept(),
                       scores.unacceptable().reject(), scores.unacceptable().unknown()));
}

// Returns kRejected if a profile's safety is below `min_safety`, or else kUnknown if a profile
// accepts no row, which leaves its safety undefined.
ExitStatus CheckMinSafety(const proto::ModelResult& result, double min_safety) {
  ExitStatus status = kSuccess;
  for (const proto::Profile& profile : result.profiles()) {
    const proto::Rate& safety = profile.scores().safety();
    if (safety.has_value() && safety.value() >= min_safety) continue;
    std::cerr << "espalier: "
              << (safety.has_value()
                      ? "the safety of " + QuoteString(profile.name()) + " is " +
                            FormatPercent(safety.value()) +
                            ", under --min-safety; measure again, and train with --prior"
                      : QuoteString(profile.name()) +
                            " accepts none of the rows, so they do not show its safety")
              << '\n';
    if (status != kRejected) status = safety.has_value() ? kRejected : kUnknown;
  }
  return status;
}

absl::StatusOr<ExitStatus> RunEvaluateCommand(const EvaluateArguments& arguments, Format format) {
  ASSIGN_OR_RETURN(const proto::ModelResult result,
                   api::EvaluateFile(arguments, MakeProgressObserver()));
  const auto texts = result.profiles() | std::views::transform(FormatProfileScores);
  RETURN_IF_ERROR(PrintResult(format, result, absl::StrJoin(texts, "\n")).status());
  return arguments.min_safety ? CheckMinSafety(result, *arguments.min_safety) : kSuccess;
}

}  // namespace

void AddEvaluateCommand(Flags& flags) {
  flags.AddSubcommand("evaluate", "Score a model on measured configurations",
                      "evaluate size.espl more-sizes.csv", DefineEvaluateFlags, RunEvaluateCommand);
}

}  // namespace espalier
