// `espalier influence`.

#include <cmath>
#include <format>

#include "absl/strings/str_join.h"
#include "base/messages.h"
#include "base/status.h"
#include "espalier/studies.h"
#include "trainer/cli/commands.h"
#include "trainer/cli/printing.h"
#include "trainer/cli/progress.h"
#include "trainer/cli/shared_flags.h"

namespace espalier {
namespace {

void DefineInfluenceFlags(Flags& flags, api::InfluenceRequest& request) {
  AddDataFlags(flags, request.data_path, request.table.config_column);
  flags.AddStringFlag("--metric", "NAME", "The column to explain", request.metric).SetRequired();
  AddColumnRoleFlags(flags, request.table.space_path, request.table.columns);
  flags.AddSeedFlag(request.seed);
  flags.AddThreadsFlag();
  flags.AddFormatFlag("Of the formula");
}

std::string FormatInfluence(const proto::InfluenceResult& result) {
  std::string text = std::format("{} = {:.6g}\n", EscapeControlCharacters(result.metric()),
                                 result.terms(0).coefficient());
  for (const proto::InfluenceTerm& term : result.terms()) {
    if (term.factors().empty()) continue;
    text += std::format("  {} {:.6g} * {}\n", term.coefficient() < 0 ? '-' : '+',
                        std::abs(term.coefficient()),
                        EscapeControlCharacters(absl::StrJoin(term.factors(), " * ")));
  }
  if (!result.has_mre())
    return text + "\nThe metric is not always positive, so it has no mean relative error (MRE).\n";
  return text + std::format(
                    "\nMean relative error (MRE): {:.2f}% on the {} rows fitted, {:.2f}% "
                    "cross-validated.\n",
                    100 * result.mre(), result.rows(), 100 * result.cross_validated_mre());
}

absl::StatusOr<ExitStatus> RunInfluenceCommand(const api::InfluenceRequest& request,
                                               Format format) {
  ASSIGN_OR_RETURN(const proto::InfluenceResult result,
                   api::FitInfluence(request, MakeProgressObserver()));
  return PrintResult(format, result, FormatInfluence(result));
}

}  // namespace

void AddInfluenceCommand(Flags& flags) {
  flags.AddSubcommand("influence", "Fit a formula to a metric", "influence times.csv --metric time",
                      DefineInfluenceFlags, RunInfluenceCommand);
}

}  // namespace espalier
