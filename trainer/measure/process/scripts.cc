#include "trainer/measure/process/scripts.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace espalier {

std::vector<std::string> CollectScripts(const proto::MeasurementSpec& spec) {
  std::vector<std::string> scripts = {spec.setup(), spec.cleanup(), spec.resolve()};
  // The command is scanned from left to right, with this state.
  bool after_shell = false;     // A shell has been named, and its script has not been seen.
  bool expects_script = false;  // That shell has the flag -c.
  bool expects_code = false;    // Only flags have followed a -c, -e or --command of any program.
  for (const std::string& argument : spec.command()) {
    const bool is_flag = argument.starts_with('-') || argument.starts_with('+');
    const bool looks_like_code = argument.find_first_of(" ;'\"(|") != std::string::npos;
    if (!is_flag && (expects_script || (expects_code && looks_like_code)))
      scripts.push_back(argument);
    const std::string program = std::filesystem::path(argument).filename();
    // Arguments such as `-o pipefail` may come between -c and the script.
    const bool is_script = expects_script && !is_flag && !IsShellSafe(argument);
    expects_script =
        (expects_script && !is_script) ||
        (after_shell && is_flag && !argument.starts_with("--") && absl::StrContains(argument, 'c'));
    after_shell = (after_shell && !is_script) ||
                  absl::StrContains("|sh|bash|dash|ash|ksh|zsh|fish|", "|" + program + "|");
    expects_code = argument == "-c" || argument == "-e" || argument == "--command" ||
                   (expects_code && is_flag);
    // These programs concatenate all their arguments into a shell command.
    if (program == "ssh" || program == "watch") scripts.append_range(spec.command());
  }
  return scripts;
}

bool IsShellSafe(const std::string& value) {
  return std::ranges::all_of(
      value, [](char c) { return absl::ascii_isalnum(c) || absl::StrContains("_-+=.,/:%@", c); });
}

}  // namespace espalier
