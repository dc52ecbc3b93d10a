// espalier-check: a small static program that checks a configuration file using only the runtime.
// It uses system calls directly, because stdio would double its size.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <initializer_list>

#include "espalier/configuration.h"

namespace espalier {
namespace {

constexpr const char* kUsage =
    "usage: espalier-check MODEL FILE [--profile NAME] [--ignore GLOB,...] [--extrapolate]\n"
    "                      [--absent-is-off] [--stamp TEXT]\n"
    "FILE holds key=value or .config lines; - is standard input.\n"
    "Exit status: 0 accepted, 1 rejected, 2 bad usage or input, 3 unknown.\n"
    "Example: espalier-check size.espl .config\n";
constexpr int kExitBadInput = 2;
constexpr size_t kMaxPipedBytes = size_t{16} << 20;
constexpr size_t kMaxGlobCount = 256;

// Writes the concatenated `fragments`, truncated to 1024 bytes, with control characters other than
// newline replaced by `?`. Returns whether the write succeeded.
bool WriteMessage(int descriptor, std::initializer_list<Text> fragments) {
  char buffer[1024];
  size_t size = 0;
  for (const Text fragment : fragments) {
    for (size_t i = 0; i < fragment.size() && size < sizeof buffer; ++i) {
      buffer[size++] =
          fragment[i] == '\n' || static_cast<unsigned char>(fragment[i]) >= ' ' ? fragment[i] : '?';
    }
  }
  return write(descriptor, buffer, size) == static_cast<ssize_t>(size);
}

[[noreturn]] void ExitWithError(Text context, Text message) {
  WriteMessage(STDERR_FILENO, {"espalier-check: error: ", context, " ", message, "\n"});
  _exit(kExitBadInput);
}

// Returns `size` bytes of anonymous memory. The kernel commits each page on first access.
void* ReserveMemory(size_t size) {
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) ExitWithError("there is", "not enough memory");
  return memory;
}

// Maps the file at `path`, or reads it if it cannot be mapped. `-` is standard input.
Text LoadFile(const char* path) {
  const int descriptor = Text(path) == "-" ? STDIN_FILENO : open(path, O_RDONLY);
  struct stat file_status = {};
  if (descriptor < 0 || fstat(descriptor, &file_status) != 0)
    ExitWithError(path, "cannot be opened");
  const auto length = static_cast<size_t>(file_status.st_size);
  const void* mapped = mmap(nullptr, length, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (mapped != MAP_FAILED) return {static_cast<const char*>(mapped), length};
  char* const buffer = static_cast<char*>(ReserveMemory(kMaxPipedBytes));
  for (size_t size = 0; size < kMaxPipedBytes;) {
    const ssize_t bytes_read = read(descriptor, buffer + size, kMaxPipedBytes - size);
    if (bytes_read < 0) ExitWithError(path, "cannot be read");
    if (bytes_read == 0) return {buffer, size};
    size += static_cast<size_t>(bytes_read);
  }
  ExitWithError(path, "is larger than the limit of 16 MiB");
}

struct Arguments {
  void AddIgnoredGlobs(Text glob_list) {
    while (!glob_list.empty()) {
      const size_t end = internal::FindChar(glob_list, ',');
      if (policy.ignored_count == kMaxGlobCount)
        ExitWithError("--ignore", "takes at most 256 globs");
      globs[policy.ignored_count++] = TrimBlanks(glob_list.GetPrefix(end));
      glob_list = glob_list.DropPrefix(end < glob_list.size() ? end + 1 : end);
    }
    policy.ignored = globs;
  }

  void ParseArguments(char** argv) {
    for (; *argv != nullptr; ++argv) {
      const Text argument = *argv;
      const Text flag = argument.GetPrefix(internal::FindChar(argument, '='));
      if (argument == "--help" || argument == "-h")
        _exit(WriteMessage(STDOUT_FILENO, {kUsage}) ? 0 : kExitBadInput);
      if (argument == "--extrapolate") {
        policy.extrapolate = true;
      } else if (argument == "--absent-is-off") {
        policy.absent_is_off = true;
      } else if (flag == "--profile" || flag == "--ignore" || flag == "--stamp") {
        if (flag == argument && argv[1] == nullptr) ExitWithError(flag, "needs a value");
        const Text value = flag == argument ? Text(*++argv) : argument.DropPrefix(flag.size() + 1);
        if (flag == "--ignore") AddIgnoredGlobs(value);
        if (flag == "--profile") profile = value;
        if (flag == "--stamp") stamp = value.data();
      } else if (StartsWith(argument, "--") || config_path != nullptr) {
        ExitWithError(argument, "is not expected; see espalier-check --help");
      } else {
        (model_path == nullptr ? model_path : config_path) = *argv;
      }
    }
    if (config_path == nullptr)
      ExitWithError("a MODEL and a FILE", "are needed; see espalier-check --help");
  }

  const char* model_path = nullptr;
  const char* config_path = nullptr;
  Text profile;
  const char* stamp = nullptr;
  Text globs[kMaxGlobCount];
  TextPolicy policy;
};

// Prints `result` for the file at `path`, and returns the exit status.
int ReportDecision(const TextDecision& result, Text path) {
  char digits[24];
  size_t start = sizeof digits;
  for (size_t remaining = result.line == 0 ? 1 : result.line; remaining != 0; remaining /= 10) {
    digits[--start] = static_cast<char>('0' + remaining % 10);
  }
  const Text line(digits + start, sizeof digits - start);
  const auto print_diagnostic = [&](int status, Text message) {
    WriteMessage(
        status == kExitBadInput ? STDERR_FILENO : STDOUT_FILENO,
        {status == 3 ? "unknown\n" : "", path, ":", line, ": error: ", result.name, message, "\n"});
    return status;
  };
  switch (result.decision.reason) {
    case Reason::kRule:
      if (result.decision.accepted())
        return WriteMessage(STDOUT_FILENO, {"accept\n"}) ? 0 : kExitBadInput;
      WriteMessage(STDOUT_FILENO, {"reject\n"});
      return print_diagnostic(1, "over budget; `espalier check` gives the rule");
    case Reason::kTooClose:
      return print_diagnostic(3, "too close to call; measure this configuration");
    case Reason::kNoValue:
      return print_diagnostic(3, " has no value; give it one, or add --absent-is-off");
    case Reason::kUnmeasuredValue:
      return print_diagnostic(3, " holds a value that was never measured; --ignore waives it");
    case Reason::kUnmeasuredOption:
      return print_diagnostic(3, " is set or misspelt, and was never measured; --ignore waives it");
    case Reason::kFarFromMeasured:
      return print_diagnostic(
          3, "unlike every measured configuration; measure it, or add --extrapolate");
    case Reason::kInvalid:
      return print_diagnostic(3, "it breaks a constraint of the space; `espalier check` quotes it");
    case Reason::kStale:
      return print_diagnostic(3, "the model has another stamp; bring it up to date with --prior");
    default:
      return print_diagnostic(kExitBadInput, "a line is NAME=VALUE, NAME=\"TEXT\" or a # comment");
  }
}

int RunCheck(char** argv) {
  Arguments arguments;
  arguments.ParseArguments(argv);
  const Text model = LoadFile(arguments.model_path);
  Checker checker;
  const OpenResult open_result = checker.Open(model.data(), model.size());
  if (open_result != OpenResult::kOk) ExitWithError(arguments.model_path, Describe(open_result));
  if (arguments.profile.empty()) {
    if (checker.profile_count() > 1)
      ExitWithError(arguments.model_path, "has several profiles; choose one with --profile");
  } else if (!checker.SelectProfile(checker.FindProfile(arguments.profile))) {
    ExitWithError(arguments.profile, "is not one of the model's profiles");
  }
  const Text text = LoadFile(arguments.config_path);
  if (std::memchr(text.data(), 0, text.size()) != nullptr)
    ExitWithError(arguments.config_path,
                  "is not UTF-8 text; if it is compressed, pipe it in from zcat");
  if (arguments.stamp != nullptr && !(Text(arguments.stamp) == checker.stamp())) {
    TextDecision stale_result;
    stale_result.decision.reason = Reason::kStale;
    return ReportDecision(stale_result, arguments.model_path);
  }
  const size_t capacity =
      checker.option_count() + 2 * text.size() + 2;  // Upper bound: one line per byte.
  auto* const values = static_cast<Value*>(ReserveMemory(capacity * sizeof(Value)));
  return ReportDecision(CheckText(checker, text, values, capacity, arguments.policy),
                        arguments.config_path);
}

}  // namespace
}  // namespace espalier

int main(int argc, char** argv) { return espalier::RunCheck(argv + (argc > 0 ? 1 : 0)); }
