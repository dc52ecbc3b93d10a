// `espalier report`.

#include "base/status.h"
#include "espalier/exports.h"
#include "trainer/cli/commands.h"
#include "trainer/cli/printing.h"
#include "trainer/cli/shared_flags.h"

namespace espalier {
namespace {

void DefineReportFlags(Flags& flags, api::ReportRequest& request) {
  AddModelFlags(flags, request.model);
  flags.AddOutputFlag("The page to write", request.output_path).SetRequired();
  flags.AddStringFlag("--space", "FILE", "Say what remains of this space under the rules",
                      request.space_path);
  AddWaiverFlags(flags, request.waivers);
}

absl::StatusOr<ExitStatus> RunReportCommand(const api::ReportRequest& request, Format) {
  RETURN_IF_ERROR(api::WriteReport(request));
  return PrintWritten(request.output_path);
}

}  // namespace

void AddReportCommand(Flags& flags) {
  flags.AddSubcommand("report", "Write a page on a model, for deciding whether to trust it",
                      "report size.espl -o size.html", DefineReportFlags, RunReportCommand);
}

}  // namespace espalier
