// `espalier compile`.

#include "base/status.h"
#include "espalier/exports.h"
#include "trainer/cli/commands.h"
#include "trainer/cli/shared_flags.h"

namespace espalier {
namespace {

void DefineCompileFlags(Flags& flags, api::CompileRequest& request) {
  AddModelFlags(flags, request.model);
  AddStampFlag(flags, request.stamp);
  flags.AddOutputFlag("The file to write", request.output_path).SetRequired();
  flags.AddEnumFlag(
      "--emit",
      "A constexpr C++ header (default); the same in C99; a header with the model as an "
      "array, for the runtime; or the model without what a device does not need",
      request.options.emit);
  flags.AddStringFlag("--namespace", "NAME", "For the header's names (default: the file's name)",
                      request.options.name_space);
  flags.AddBoolFlag("--autoconf",
                    "The predicate reads autoconf.h's macros, and stops the build itself",
                    request.options.autoconf);
  const Flag estimates = flags.AddBoolFlag(
      "--estimates", "Also give, as integers, the estimates that are sums of what options cost",
      request.options.estimates);
  const Flag all_options = flags.AddBoolFlag(
      "--all-options", "The predicate's Config has every measured option, as the other outputs do",
      request.options.all_options);
  flags
      .AddBoolFlag("--rules-only",
                   "Smaller, and blind: no guards, and only the options that the rules test",
                   request.options.rules_only)
      .ExcludeFlag(all_options)
      .ExcludeFlag(estimates);
}

absl::StatusOr<ExitStatus> RunCompileCommand(const api::CompileRequest& request, Format) {
  RETURN_IF_ERROR(api::CompileFile(request));
  return kSuccess;
}

}  // namespace

void AddCompileCommand(Flags& flags) {
  flags.AddSubcommand("compile", "Turn a model into a header, or strip it for a device",
                      "compile size.espl -o size_budget.h", DefineCompileFlags, RunCompileCommand);
}

}  // namespace espalier
