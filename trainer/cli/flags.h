// Declares commands and their flags. Only flags.cc includes the parser, CLI11.

#ifndef ESPALIER_TRAINER_CLI_FLAGS_H_
#define ESPALIER_TRAINER_CLI_FLAGS_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "espalier/enum_names.h"
#include "espalier/parameter_ranges.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace espalier {

enum ExitStatus { kSuccess = 0, kRejected = 1, kBadInput = 2, kUnknown = 3 };

// Runs a command after its flags are parsed, given the value of --format. It prints its results,
// and returns an error for the caller to print.
using Action = std::function<absl::StatusOr<ExitStatus>(Format)>;

class Flag {
 public:
  explicit Flag(CLI::Option* option) : option_(option) {}

  Flag SetRequired() const;
  Flag ExcludeFlag(Flag other) const;

 private:
  CLI::Option* option_;
};

// Declares the flags of one command. A name without dashes is a positional argument. The variables
// that receive the values must outlive the parsing.
class Flags {
 public:
  using Strings = std::vector<std::string>;

  // The state that all commands share.
  struct ParseState {
    Strings arguments;  // The command line, without the program's name.
    Action action = {};
    Format format = Format::kText;
  };

  Flags(CLI::App& command, ParseState& state) : command_(command), state_(state) {}

  // Adds a command whose flags `define` declares, and whose action passes their values to `run`.
  // `example` omits the program's name. If `description` is empty, the command is hidden.
  template <typename Request>
  void AddSubcommand(const std::string& name, const std::string& description,
                     const std::string& example, void (*define)(Flags&, Request&),
                     absl::StatusOr<ExitStatus> (*run)(const Request&, Format)) {
    const auto request = std::make_shared<Request>();
    Flags flags = CreateSubcommand(name, description, example,
                                   [request, run](Format format) { return run(*request, format); });
    define(flags, *request);
  }

  Flag AddBoolFlag(const std::string& name, const std::string& help, bool& on);
  Flag AddStringFlag(const std::string& name, const std::string& value_name,
                     const std::string& help, std::string& text);
  // Appends one value for each occurrence of the flag.
  Flag AddRepeatedFlag(const std::string& name, const std::string& value_name,
                       const std::string& help, Strings& values);
  // Like AddRepeatedFlag, and splits each value at commas.
  Flag AddListFlag(const std::string& name, const std::string& help, Strings& values);
  Flag AddPositionals(const std::string& name, const std::string& help, Strings& arguments);
  // Stores the arguments after `--`, without parsing them.
  void AddTrailingArguments(Strings& arguments);
  Flag AddChoiceFlag(const std::string& name, const Strings& choices, const std::string& help,
                     const std::function<void(const std::string&)>& callback);
  // Accepts the names of `choices` or, if that is empty, of all enumerators.
  template <typename Enum>
  Flag AddEnumFlag(const std::string& name, const std::string& help, Enum& value,
                   const std::vector<Enum>& choices = {}) {
    return AddChoiceFlag(
        name,
        choices.empty()
            ? kEnumNames<Enum> | std::ranges::to<Strings>()
            : choices | std::views::transform(GetEnumName<Enum>) | std::ranges::to<Strings>(),
        help, [&value](const std::string& text) { value = *ParseEnum<Enum>(text); });
  }
  // If `parse_value` returns false, the error says that the value is not `expected`.
  Flag AddCustomFlag(const std::string& name, const std::string& value_name,
                     const std::string& help, const std::string& expected,
                     const std::function<bool(const std::string&)>& parse_value);
  Flag AddIntFlag(const std::string& name, api::IntRange range, const std::string& help,
                  const std::function<void(int)>& callback);
  template <typename Target>
  Flag AddIntFlag(const std::string& name, api::IntRange range, const std::string& help,
                  Target* target) {
    return AddIntFlag(name, range, help, [target](int count) { *target = count; });
  }

  // Flags that have the same meaning in every command.
  Flag AddOutputFlag(const std::string& help, std::string& path);
  void AddFormatFlag(const std::string& help,
                     const std::vector<Format>& choices = {Format::kText, Format::kJson});
  void AddSeedFlag(uint64_t& seed);
  void AddThreadsFlag();

 private:
  Flags CreateSubcommand(const std::string& name, const std::string& description,
                         const std::string& example, const Action& action);

  CLI::App& command_;
  ParseState& state_;
};

// Parses `argv` with the subcommands that the functions in `commands` add, and runs the selected
// one or prints help.
absl::StatusOr<ExitStatus> RunCommandLine(int argc, const char* const* argv,
                                          std::span<void (*const)(Flags&)> commands);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_CLI_FLAGS_H_
