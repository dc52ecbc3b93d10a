// `espalier fix`.

#include <iostream>

#include "base/messages.h"
#include "base/status.h"
#include "espalier/result_text.h"
#include "trainer/cli/commands.h"
#include "trainer/cli/printing.h"
#include "trainer/cli/progress.h"
#include "trainer/cli/shared_flags.h"

namespace espalier {
namespace {

void DefineFixFlags(Flags& flags, api::FixFileRequest& request) {
  AddModelFlags(flags, request.model);
  flags.AddStringFlag("FILE", "", kFileHelp, request.input.path).SetRequired();
  flags.AddListFlag("--keep", "Options (globs) that must not change", request.options.keep);
  flags.AddIntFlag("--alternatives", api::kAlternativeCountRange,
                   "List so many ways to fit; -o writes the first", &request.options.alternatives);
  flags.AddStringFlag("--space", "FILE", "What is valid (default: what the measurements suggest)",
                      request.options.space);
  flags.AddStringFlag(
      "--resolve", "SCRIPT",
      "Shell text with which Kconfig confirms the changes, such as 'make olddefconfig'",
      request.resolve_script);
  flags.AddStringFlag("--config-at", "PATH",
                      "Where that script reads its .config (default: as when the model was made)",
                      request.config_at);
  flags.AddOutputFlag("Write the fixed file, which may be FILE itself", request.output_path);
  AddSourceFlags(flags, request.input);
  AddWaiverFlags(flags, request.options.waivers);
  AddStampFlag(flags, request.options.waivers.stamp);
  flags.AddFormatFlag("Of the changes");
}

std::string FormatChangeValue(const std::string& value) {
  return value.empty() ? "\"\"" : EscapeControlCharacters(value);
}

void PrintAlternative(const proto::Alternative& alternative) {
  for (const proto::Change& change : alternative.changes()) {
    std::cout << "  " << EscapeControlCharacters(change.option()) << ": "
              << (change.has_from() ? FormatChangeValue(change.from()) : "not given") << " -> "
              << FormatChangeValue(change.to()) << '\n';
  }
  for (int i = 0; i < alternative.estimates_size(); ++i)
    std::cout << "  "
              << (i < alternative.savings_size() ? alternative.savings(i).text() + " to " : "")
              << FormatEstimateLine(alternative.estimates(i)) << '\n';
}

void PrintFailure(const proto::FixResult& result, const api::FixFileRequest& request) {
  std::cout << (result.proven() ? "No change makes it acceptable"
                : result.is_resolved()
                    ? "The search found no change that both Kconfig and the rules accept"
                    : "The search found no change that the rules accept")
            << (request.options.keep.empty() ? "" : " with those options kept") << ": "
            << result.objective() << '\n';
  for (const proto::Alternative& alternative : result.alternatives()) {
    std::cout << "By the estimates this fits, but measure it to be sure:\n";
    PrintAlternative(alternative);
  }
  if (request.options.space.empty() && result.alternatives().empty() && !result.is_resolved())
    std::cout << "It kept to what the measurements suggest is valid; --space could allow more.\n";
}

void PrintFixText(const proto::FixResult& result, const api::FixFileRequest& request) {
  for (const proto::Alternative& alternative : result.alternatives()) {
    if (alternative.changes().empty()) {
      std::cout << "Nothing to change; it is accepted: " << result.objective() << '\n';
    } else if (&alternative == &result.alternatives(0)) {
      std::cout << FormatCount(alternative.changes_size(), "change") << " for "
                << result.objective()
                << (result.proven() || !alternative.estimates().empty()
                        ? ""
                        : " (the fewest found; there may be fewer)")
                << ":\n";
    } else {
      std::cout << "Or " << FormatCount(alternative.changes_size(), "change") << ":\n";
    }
    PrintAlternative(alternative);
    std::cout << (alternative.changes().empty() ? "It meets rule " : "It then meets rule ")
              << alternative.rule().number() << (alternative.rule().has_probability() ? ": " : "")
              << FormatRuleEvidence(alternative.rule()) << '\n';
  }
  if (result.is_resolved() && !result.changes().empty())
    std::cout << "Kconfig has confirmed the changes.\n";
  if (result.is_tight())
    std::cout
        << "No way was found whose interval stays within the budget, so measure the result.\n";
  if (result.alternatives_size() < request.options.alternatives && !result.changes().empty())
    std::cout << (result.alternatives(0).estimates().empty()
                      ? "Other ways need an estimate, which this file does not get.\n"
                      : "No other way was found.\n");
  if (!request.output_path.empty()) PrintWritten(request.output_path);
}

absl::StatusOr<ExitStatus> RunFixCommand(const api::FixFileRequest& request, Format format) {
  ASSIGN_OR_RETURN(const proto::FixResult result, api::FixFile(request, MakeProgressObserver()));
  const ExitStatus status = result.found() ? kSuccess : result.proven() ? kRejected : kUnknown;
  if (format == Format::kJson) return PrintResult(format, result, /*text=*/"", status);
  if (result.found()) {
    PrintFixText(result, request);
  } else {
    PrintFailure(result, request);
  }
  return status;
}

}  // namespace

void AddFixCommand(Flags& flags) {
  flags.AddSubcommand("fix", "Find few and small changes that make a configuration acceptable",
                      "fix size.espl .config --keep CONFIG_USB -o fixed.config", DefineFixFlags,
                      RunFixCommand);
}

}  // namespace espalier
