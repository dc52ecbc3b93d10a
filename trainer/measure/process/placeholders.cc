#include "trainer/measure/process/placeholders.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/file_descriptor.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "base/text.h"
#include "trainer/measure/configuration_files.h"
#include "trainer/measure/metrics.h"
#include "trainer/measure/process/scripts.h"

namespace espalier {
namespace {

// More variables could exceed the size limit on a process's environment.
constexpr int kMaxEnvironmentVariables = 20'000;
constexpr std::array kBuiltInPlaceholders = {"options", "config", "json", "scratch", "workload"};

// Replaces each `{name}` with `get_replacement(name)`, unless that is nullopt. `${name}` is shell
// syntax and is left unchanged.
template <typename Lookup>
std::string ReplacePlaceholders(const std::string& text, Lookup get_replacement) {
  std::string out;
  for (size_t offset = 0; offset < text.size(); ++offset) {
    const size_t end = text[offset] == '{' && (offset == 0 || text[offset - 1] != '$')
                           ? text.find('}', offset)
                           : std::string::npos;
    const std::optional<std::string> replacement =
        end == std::string::npos ? std::nullopt
                                 : get_replacement(text.substr(offset + 1, end - offset - 1));
    out += replacement.value_or(text.substr(offset, 1));
    if (replacement) offset = end;
  }
  return out;
}

std::vector<std::string> FindPlaceholderNames(const std::string& text) {
  std::vector<std::string> names;
  ReplacePlaceholders(text, [&](const std::string& name) {
    names.push_back(name);
    return std::optional<std::string>();
  });
  return names;
}

}  // namespace

Placeholders::Placeholders(const proto::MeasurementSpec& spec) : spec_(spec) {
  for (const proto::Parameter& option : spec.options())
    option_indices_.emplace(option.name(), option_indices_.size());
  absl::flat_hash_set<std::string> used_names = {"SCRATCH", "WORKLOAD"};
  for (const proto::Parameter& option : spec.options()) {
    std::string name = option.name();
    std::ranges::replace_if(name, std::not_fn(absl::ascii_isalnum), '_');
    // A sanitized name must not collide with the name or variable of another option.
    while ((name != option.name() && option_indices_.contains(name)) ||
           !used_names.insert(name).second)
      name += '_';
    variable_names_.push_back("ESPALIER_" + name);
  }
  std::vector<std::string> texts = {spec.setup(), spec.cleanup(), spec.resolve()};
  texts.append_range(spec.command());
  for (const proto::Metric& metric : spec.metrics()) {
    if (IsSize(metric)) texts.push_back(metric.argument());
  }
  for (const std::string& text : texts) names_.append_range(FindPlaceholderNames(text));
}

bool Placeholders::IsUsed(const std::string& name) const {
  return !option_indices_.contains(name) && std::ranges::contains(names_, name);
}

absl::Status Placeholders::ValidateName(
    const std::string& name, const std::vector<proto::MeasurementTarget>& targets) const {
  if (option_indices_.contains(name)) return absl::OkStatus();
  if (name == "workload" && !spec_.workloads(0).has_value())
    return InvalidArgumentError("{workload} requires %s", FormatParameter("workload"));
  if (name == "options" && targets.size() > 1 &&
      std::ranges::all_of(targets, [](const auto& target) { return target.arguments().empty(); })) {
    return InvalidArgumentError(
        "{options} requires a %s that maps values to arguments, as the native format's `on` and "
        "`arguments` do; or write {NAME} for each option",
        FormatParameter("space"));
  }
  if (std::ranges::contains(kBuiltInPlaceholders, name)) return absl::OkStatus();
  // Names in braces that resemble no option, such as awk's {print}, belong to the command.
  std::vector<std::string> valid_names(kBuiltInPlaceholders.begin(), kBuiltInPlaceholders.end());
  for (const proto::Parameter& option : spec_.options()) valid_names.push_back(option.name());
  const Text stem = StripKconfigPrefix(TrimBlanks(ToText(name)));
  for (const std::string& candidate : valid_names) {
    if (ClassifyTypo(stem, StripKconfigPrefix(ToText(candidate))) != TypoKind::kNone)
      return NotFoundError("{%s} is not an option (did you mean %s?)",
                           EscapeControlCharacters(name), QuoteString(candidate));
  }
  const bool is_identifier = IsShellSafe(name) && name.size() > 1 && absl::ascii_isalpha(name[0]);
  const std::string suggestion = is_identifier ? FormatSuggestion(name, valid_names) : "";
  return suggestion.empty() ? absl::OkStatus()
                            : NotFoundError("{%s} is not an option%s", name, suggestion);
}

absl::Status Placeholders::ValidateScript(
    const std::string& script, const std::vector<proto::MeasurementTarget>& targets) const {
  for (const std::string& name : FindPlaceholderNames(script)) {
    const auto option = option_indices_.find(name);
    const bool is_scratch_path = option == option_indices_.end() &&
                                 (name == "scratch" || name == "config" || name == "json");
    if (is_scratch_path && !IsShellSafe(std::filesystem::temp_directory_path()))
      return InvalidArgumentError(
          "{%s} is in a shell script, which would split the path in TMPDIR; set TMPDIR to a path "
          "without spaces or special characters",
          name);
    const auto is_shell_safe = [&](const proto::MeasurementTarget& target) {
      if (option != option_indices_.end()) return IsShellSafe(target.values(option->second));
      return name != "options" || std::ranges::all_of(target.arguments(), IsShellSafe);
    };
    const bool is_workload = option == option_indices_.end() && name == "workload";
    if (is_workload ? std::ranges::all_of(spec_.workloads(), IsShellSafe, &proto::Workload::value)
                    : std::ranges::all_of(targets, is_shell_safe))
      continue;
    const char* shell_variable = is_workload ? "ESPALIER_WORKLOAD" : "@";
    return InvalidArgumentError(
        "{%s} is in a shell script, and has a value that the shell would split or execute; write "
        "\"$%s\" there%s",
        EscapeControlCharacters(name),
        option != option_indices_.end() ? variable_names_[option->second] : shell_variable,
        name == "options" ? ", and pass {options} as arguments" : "");
  }
  return absl::OkStatus();
}

absl::Status Placeholders::ValidateUsage(
    const std::vector<proto::MeasurementTarget>& targets) const {
  for (const std::string& name : names_) RETURN_IF_ERROR(ValidateName(name, targets));
  if (IsUsed("workload") &&
      std::ranges::contains(FindPlaceholderNames(spec_.setup() + spec_.cleanup()), "workload")) {
    return InvalidArgumentError(
        "%s and %s run once for all workloads, so they cannot use {workload}",
        FormatParameter("setup"), FormatParameter("cleanup"));
  }
  for (const std::string& script : CollectScripts(spec_))
    RETURN_IF_ERROR(ValidateScript(script, targets));
  return absl::OkStatus();
}

std::string Placeholders::ExpandText(const std::string& text, const RunContext& context) const {
  return ReplacePlaceholders(text, [&](const std::string& name) -> std::optional<std::string> {
    if (const auto option = option_indices_.find(name); option != option_indices_.end())
      return context.target.values(option->second);
    if (name == "options") return absl::StrJoin(context.target.arguments(), " ");
    if (name == "scratch") return context.scratch_directory;
    if (name == "config") return context.scratch_directory + "/.config";
    if (name == "json") return context.scratch_directory + "/config.json";
    return name == "workload" ? std::optional(context.workload) : std::nullopt;
  });
}

std::string Placeholders::ExpandPath(const std::string& text, const RunContext& context) const {
  return std::filesystem::path(context.directory) / ExpandText(text, context);
}

bool Placeholders::SharesFiles(const std::vector<proto::MeasurementTarget>& targets) const {
  return std::ranges::any_of(spec_.metrics(), [&](const proto::Metric& metric) {
    if (!IsOutsideScratch(metric)) return false;
    absl::flat_hash_set<std::string> paths;
    for (const proto::MeasurementTarget& target : targets)
      paths.insert(ExpandText(metric.argument(), {target, ""}));
    return paths.size() < targets.size() || paths.contains(metric.argument());
  });
}

proto::Invocation Placeholders::MakeInvocation(const std::vector<std::string>& argv,
                                               const RunContext& context) const {
  proto::Invocation invocation;
  invocation.set_timeout(spec_.timeout());
  invocation.set_measures_memory(
      std::ranges::contains(spec_.metrics(), proto::Metric::MEMORY, &proto::Metric::source));
  for (const std::string& argument : argv) {
    if (argument == "{options}" && IsUsed("options")) {
      invocation.mutable_argv()->MergeFrom(context.target.arguments());
    } else {
      invocation.add_argv(ExpandText(argument, context));
    }
  }
  if (invocation.argv().empty()) invocation.add_argv("");
  if (!context.directory.empty()) {
    invocation.set_directory(context.directory);
    invocation.add_environment("PWD=" + context.directory);
  }
  invocation.add_environment("TMPDIR=" + context.scratch_directory);
  invocation.add_environment("ESPALIER_SCRATCH=" + context.scratch_directory);
  invocation.add_environment("ESPALIER_WORKLOAD=" + context.workload);
  if (spec_.options_size() > kMaxEnvironmentVariables) return invocation;
  for (int i = 0; i < spec_.options_size(); ++i) {
    invocation.add_environment(absl::StrCat(variable_names_[i], "=", context.target.values(i)));
  }
  return invocation;
}

absl::Status Placeholders::WriteConfigFiles(const RunContext& context) const {
  for (const auto& [name, format_target] :
       {std::pair("config", &FormatTargetAsKconfig), std::pair("json", &FormatTargetAsJson)}) {
    if (!IsUsed(name)) continue;
    const std::string path = ExpandText(absl::StrCat("{", name, "}"), context);
    const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!file.is_open() || !file.WriteBytes(format_target(spec_, context.target)))
      return MakeErrnoError("write", path);
  }
  return absl::OkStatus();
}

}  // namespace espalier
