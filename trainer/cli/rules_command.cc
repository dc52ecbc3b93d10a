// `espalier rules`.

#include <format>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/status.h"
#include "espalier/exports.h"
#include "espalier/result_text.h"
#include "trainer/cli/commands.h"
#include "trainer/cli/printing.h"
#include "trainer/cli/progress.h"
#include "trainer/cli/shared_flags.h"

namespace espalier {
namespace {

struct RulesArguments : api::RulesRequest {
  std::string output_path;
};

void DefineRulesFlags(Flags& flags, RulesArguments& arguments) {
  AddModelFlags(flags, arguments.model);
  flags.AddFormatFlag("Of the rules; the last three are the space with the rules added",
                      {Format::kText, Format::kJson, Format::kDot, Format::kRanges,
                       Format::kJsonSchema, Format::kDimacs, Format::kUvl, Format::kKconfig});
  flags.AddStringFlag("--space", "FILE", "Say what remains of this space under the rules",
                      arguments.space_path);
  flags.AddStringFlag("--around", "FILE", "A configuration that the safe ranges must take in",
                      arguments.around.path);
  AddSectionFlag(flags, arguments.around.section);
  AddWaiverFlags(flags, arguments.waivers);
  flags.AddOutputFlag("Write the rules here, not to standard output", arguments.output_path);
}

// Lists the rules with `verdict` under `title`, by descending row count. Returns "" if there are
// none.
std::string FormatRuleGroup(const proto::Profile& profile, Verdict verdict, const char* title) {
  std::string text;
  for (const proto::Rule* rule : SortRulesByRowCount(profile)) {
    if (GetVerdict(*rule) == verdict)
      text += std::format("  rule {}: {}\n{}", rule->number(), rule->text(),
                          rule->has_probability() ? "    " + FormatRuleEvidence(*rule) + "\n" : "");
  }
  return text.empty() ? "" : std::format("\n{}\n{}", title, text);
}

std::string FormatProfileRules(const proto::Profile& profile) {
  std::string text = absl::StrCat(
      FormatProfileHeading(profile), "\n", FormatRuleCounts(profile), "\n",
      FormatCertificate(profile), FormatRuleGroup(profile, Verdict::kAccept, "Accept if:"),
      FormatRuleGroup(profile, Verdict::kReject, "Reject if:"),
      FormatRuleGroup(profile, Verdict::kUnknown, "Too close to call if:"));
  for (const proto::Tally& tally : profile.tallies()) {
    text += std::format("\nTally {} {}:\n", tally.number(), DescribeTally(tally));
    for (const proto::Term* term : SortTermsByWeight(tally))
      text +=
          std::format("  {:>12}  if {}\n", FormatTermCost(tally, *term), term->condition().text());
  }
  return text;
}

std::string FormatRemainder(const proto::Remainder& remainder) {
  constexpr size_t kMaxListedNames = 40;
  const auto format_names = [](const std::vector<std::string>& names) {
    return names.empty() ? "none" : FormatList(names, kMaxListedNames);
  };
  return absl::StrCat(
      "Remains     ", FormatRemainingFraction(remainder), "\nPresets     ",
      format_names(ListPresets(remainder)), "\nStill free  ",
      format_names({remainder.free_options().begin(), remainder.free_options().end()}), "\n");
}

absl::StatusOr<std::string> FormatRules(const api::RulesExport& rules, Format format) {
  if (format == Format::kJson) return api::ToJson(rules.result);
  if (format != Format::kText) return rules.text;
  return absl::StrJoin(rules.result.profiles() | std::views::transform(FormatProfileRules), "\n") +
         (rules.result.has_remainder() ? "\n" + FormatRemainder(rules.result.remainder()) : "");
}

absl::StatusOr<ExitStatus> RunRulesCommand(const RulesArguments& arguments, Format format) {
  const std::string& output = arguments.output_path;
  if (!output.empty())
    RETURN_IF_ERROR(api::ValidateOutputPath(
        output, {arguments.model.path, arguments.space_path, arguments.around.path}));
  ASSIGN_OR_RETURN(const api::RulesExport rules,
                   api::ExportRules(arguments, format, MakeProgressObserver()));
  ASSIGN_OR_RETURN(const std::string text, FormatRules(rules, format));
  if (output.empty()) std::cout << text;
  // A constraint format has no syntax for the remainder.
  if (format != Format::kText && format != Format::kJson && rules.result.has_remainder())
    std::cerr << FormatRemainder(rules.result.remainder());
  if (output.empty()) return kSuccess;
  RETURN_IF_ERROR(WriteFile(output, text));
  return PrintWritten(output);
}

}  // namespace

void AddRulesCommand(Flags& flags) {
  flags.AddSubcommand("rules", "Print what a model learned, or add it to a space",
                      "rules size.espl", DefineRulesFlags, RunRulesCommand);
}

}  // namespace espalier
