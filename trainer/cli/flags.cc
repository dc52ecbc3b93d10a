#include "trainer/cli/flags.h"

#include <algorithm>
#include <iostream>

#include "CLI/App.hpp"
#include "CLI/Config.hpp"
#include "CLI/Formatter.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/messages.h"
#include "base/parallel.h"
#include "base/parameter.h"
#include "base/status.h"

namespace espalier {
namespace {

CLI::Option* AddRepeatedOption(CLI::App& command, const std::string& name,
                               const std::string& value_name, const std::string& help,
                               const std::function<void(const std::string&)>& callback) {
  return command.add_option(name, help)
      ->type_name(value_name)
      ->expected(1)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->each(callback);
}

// Expands `--set a=1 b=2` to `--set a=1 --set b=2`, and reverses the arguments, as CLI11 requires.
Flags::Strings NormalizeArguments(const Flags::Strings& argv) {
  Flags::Strings arguments;
  bool after_set = false;
  for (const std::string& argument : argv) {
    const bool is_continuation = after_set && !argument.starts_with('-') && argument.contains('=');
    after_set = is_continuation || argument.starts_with("--set=") ||
                (!arguments.empty() && arguments.back() == "--set");
    if (is_continuation) arguments.emplace_back("--set");
    arguments.push_back(argument);
  }
  std::ranges::reverse(arguments);
  return arguments;
}

// Reports an unexpected argument in preference to `error`, because a typo is the likely cause of
// both.
absl::Status MakeUsageError(const CLI::App& app, const CLI::ParseError& error) {
  const CLI::App* command = &app;
  std::string path = app.get_name();
  for (; !command->get_subcommands().empty(); path += " " + command->get_name())
    command = command->get_subcommands()[0];
  Flags::Strings names;
  for (const CLI::App* subcommand : command->get_subcommands({}))
    names.push_back(subcommand->get_name());
  for (const CLI::Option* option : command->get_options()) names.push_back(option->get_name());
  const Flags::Strings unexpected = app.remaining(true);
  const bool takes_command = command->get_description().contains(" -- ");
  return InvalidArgumentError(
      "%s\nSee `%s --help`.",
      unexpected.empty()
          ? error.what()
          : absl::StrCat(QuoteString(unexpected[0]), " was not expected",
                         FormatSuggestion(unexpected[0], names),
                         takes_command ? "; the command to measure goes after --" : ""),
      path);
}

// Formats a library parameter as a flag. A list of names follows an equals sign, because a name may
// start with a dash.
std::string FormatFlagName(absl::string_view name, absl::string_view value) {
  if (name == "output") return "-o";
  if (name == "count") return "-n";
  const std::string flag = "--" + absl::StrReplaceAll(name, {{"_", "-"}});
  return value.empty()
             ? flag
             : absl::StrCat(flag,
                            name == "ignore" || name == "option" || value[0] == '-' ? "=" : " ",
                            QuoteShellArgument(value));
}

}  // namespace

Flag Flag::SetRequired() const { return Flag(option_->required()); }

Flag Flag::ExcludeFlag(Flag other) const { return Flag(option_->excludes(other.option_)); }

Flags Flags::CreateSubcommand(const std::string& name, const std::string& description,
                              const std::string& example, const Action& action) {
  CLI::App& command = *command_.add_subcommand(name, description);
  command.footer("Example:\n  espalier " + example);
  if (description.empty()) command.group("");
  // A nested subcommand's callback runs first, so its action takes precedence.
  command.callback([action, &selected_action = state_.action] {
    if (!selected_action) selected_action = action;
  });
  return {command, state_};
}

Flag Flags::AddBoolFlag(const std::string& name, const std::string& help, bool& on) {
  return Flag(command_.add_flag(name, on, help));
}

Flag Flags::AddStringFlag(const std::string& name, const std::string& value_name,
                          const std::string& help, std::string& text) {
  return Flag(command_.add_option(name, text, help)->type_name(value_name));
}

Flag Flags::AddRepeatedFlag(const std::string& name, const std::string& value_name,
                            const std::string& help, Strings& values) {
  return Flag(AddRepeatedOption(command_, name, value_name, help,
                                [&values](const std::string& value) { values.push_back(value); }));
}

Flag Flags::AddListFlag(const std::string& name, const std::string& help, Strings& values) {
  return Flag(
      AddRepeatedOption(command_, name, "NAME,...", help, [&values](const std::string& list) {
        for (const absl::string_view item : absl::StrSplit(list, ',', absl::SkipWhitespace())) {
          values.emplace_back(absl::StripAsciiWhitespace(item));
        }
      }));
}

Flag Flags::AddPositionals(const std::string& name, const std::string& help, Strings& arguments) {
  return Flag(command_.add_option(name, arguments, help)->type_name(""));
}

void Flags::AddTrailingArguments(Strings& arguments) {
  Strings& argv = state_.arguments;
  const auto separator = std::ranges::find(argv, "--");
  if (separator == argv.end() || argv[0] != command_.get_name()) return;
  arguments.assign(separator + 1, argv.end());
  argv.erase(separator, argv.end());
}

Flag Flags::AddChoiceFlag(const std::string& name, const Strings& choices, const std::string& help,
                          const std::function<void(const std::string&)>& callback) {
  return AddCustomFlag(name, absl::StrJoin(choices, "|"), help,
                       "one of " + absl::StrJoin(choices, ", "),
                       [choices, callback](const std::string& text) {
                         const bool is_valid = std::ranges::contains(choices, text);
                         if (is_valid) callback(text);
                         return is_valid;
                       });
}

Flag Flags::AddCustomFlag(const std::string& name, const std::string& value_name,
                          const std::string& help, const std::string& expected,
                          const std::function<bool(const std::string&)>& parse_value) {
  const auto validate_value = [=](const std::string& text) {
    if (!parse_value(text))
      throw CLI::ValidationError(name, QuoteString(text) + " is not " + expected);
  };
  return Flag(
      command_.add_option_function<std::string>(name, validate_value, help)->type_name(value_name));
}

Flag Flags::AddIntFlag(const std::string& name, api::IntRange range, const std::string& help,
                       const std::function<void(int)>& callback) {
  return AddCustomFlag(
      name, "N", help, absl::StrCat("a whole number from ", range.min, " to ", range.max),
      [range, callback](const std::string& text) {
        int count = 0;
        const bool is_valid = absl::SimpleAtoi(text, &count) && range.Contains(count);
        if (is_valid) callback(count);
        return is_valid;
      });
}

Flag Flags::AddOutputFlag(const std::string& help, std::string& path) {
  return AddStringFlag("-o,--output", "FILE", help, path);
}

void Flags::AddFormatFlag(const std::string& help, const std::vector<Format>& choices) {
  AddEnumFlag("--format", help, state_.format, choices);
}

void Flags::AddSeedFlag(uint64_t& seed) {
  AddCustomFlag("--seed", "N", "The same seed gives the same result (default: 0)",
                "a whole number of 0 or more",
                [&seed](const std::string& text) { return absl::SimpleAtoi(text, &seed); });
}

void Flags::AddThreadsFlag() {
  constexpr int kMaxThreads = 4096;
  AddIntFlag("--threads", {1, kMaxThreads}, "Default: one for each processor",
             std::function(SetThreadCount));
}

absl::StatusOr<ExitStatus> RunCommandLine(int argc, const char* const* argv,
                                          std::span<void (*const)(Flags&)> commands) {
  SetParameterStyle(FormatFlagName);
  CLI::App app("Learns from measured configurations which ones meet a budget.", "espalier");
  app.get_formatter()->column_width(32);
  app.set_version_flag("--version", "espalier " ESPALIER_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Exit status: 0 accepted or done, 1 rejected, 2 bad usage or input, 3 unknown.");
  Flags::ParseState state = {{argv + 1, argv + argc}};
  Flags flags(app, state);
  for (const auto add_command : commands) add_command(flags);
  try {
    app.parse(NormalizeArguments(state.arguments));
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) return MakeUsageError(app, error);
    app.exit(error);
    return kSuccess;
  }
  if (state.action) return state.action(state.format);
  std::cerr << app.help();
  return kBadInput;
}

}  // namespace espalier
