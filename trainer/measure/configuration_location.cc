#include "trainer/measure/configuration_location.h"

#include <filesystem>

#include "absl/strings/match.h"
#include "base/files.h"
#include "base/parameter.h"
#include "base/status.h"
#include "trainer/input/configurations/configuration.h"
#include "trainer/measure/process/directory_copy.h"
#include "trainer/measure/process/placeholders.h"

namespace espalier {

bool IsInScratch(const std::string& config_at) { return absl::StrContains(config_at, "{scratch}"); }

absl::StatusOr<std::string> GetRunDirectory(const proto::MeasurementSpec& spec,
                                            Launcher& launcher) {
  return spec.copies_directory() ? launcher.GetWorkingDirectoryCopy() : std::string();
}

absl::Status WriteConfigurationFile(const std::string& path, const std::string& text) {
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
  return WriteFile(path, text);
}

absl::StatusOr<std::string> ResolveConfiguration(const proto::MeasurementSpec& spec,
                                                 const std::string& text, Launcher& launcher) {
  const Placeholders placeholders(spec);
  proto::MeasurementTarget empty_target;
  for (int i = 0; i < spec.options_size(); ++i) empty_target.add_values("");
  RunContext context = {empty_target, ""};
  ASSIGN_OR_RETURN(context.scratch_directory, launcher.CreateScratchDirectory());
  ASSIGN_OR_RETURN(context.directory, GetRunDirectory(spec, launcher));
  const std::string path = placeholders.ExpandPath(spec.config_at(), context);
  RETURN_IF_ERROR(DetachPath(context.directory, path, launcher));
  RETURN_IF_ERROR(WriteConfigurationFile(path, text));
  ASSIGN_OR_RETURN(const CommandResult run, launcher.RunCommand(placeholders.MakeInvocation(
                                                {"/bin/sh", "-c", spec.resolve()}, context)));
  if (run.exit.status() != proto::Measurement::OK)
    return AbortedError("%s failed: %s", FormatParameter("resolve"), FormatOutputTail(run));
  return ReadText(path, kMaxConfigBytes);
}

}  // namespace espalier
