// `espalier pack`.

#include <format>
#include <iostream>

#include "base/messages.h"
#include "base/status.h"
#include "espalier/training.h"
#include "trainer/cli/commands.h"
#include "trainer/cli/printing.h"
#include "trainer/cli/progress.h"
#include "trainer/cli/shared_flags.h"

namespace espalier {
namespace {

void DefinePackFlags(Flags& flags, api::PackRequest& request) {
  AddDataFlags(flags, request.data_path, request.config_column);
  flags.AddOutputFlag("The packed table to write", request.output_path).SetRequired();
}

absl::StatusOr<ExitStatus> RunPackCommand(const api::PackRequest& request, Format) {
  ASSIGN_OR_RETURN(const api::PackResult result,
                   api::PackTableFile(request, MakeProgressObserver()));
  std::cout << std::format("Wrote {}: {} of {}, in {} bytes.\n",
                           QuoteShellArgument(request.output_path),
                           FormatCount(result.row_count, "row"),
                           FormatCount(result.column_count, "column"), result.byte_count);
  return kSuccess;
}

}  // namespace

void AddPackCommand(Flags& flags) {
  flags.AddSubcommand("pack", "Store a table in a form that loads quickly",
                      "pack sizes.csv -o sizes.pb", DefinePackFlags, RunPackCommand);
}

}  // namespace espalier
