// The entry point of the `espalier` program, and its list of commands.

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <exception>
#include <iostream>
#include <new>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "trainer/cli/commands.h"

namespace espalier {
namespace {

// In the order of `espalier --help`.
constexpr std::array kCommands = {
    AddTrainCommand,       AddCheckCommand,      AddPredictCommand,   AddFixCommand,
    AddEvaluateCommand,    AddRulesCommand,      AddReportCommand,    AddCompileCommand,
    AddPackCommand,        AddCountCommand,      AddSampleCommand,    AddMeasureCommand,
    AddMeasureTaskCommand, AddSpecializeCommand, AddInfluenceCommand, AddStudyCommand};

// Opens /dev/null on each closed standard stream. Otherwise a file could be opened with that
// descriptor, and would receive the printed output.
void OpenClosedStreams() {
  for (int descriptor = 0; descriptor <= STDERR_FILENO; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

int ReportError(absl::string_view message) {
  std::cerr << "espalier: error: " << message << '\n';
  return kBadInput;
}

}  // namespace
}  // namespace espalier

int main(int argc, char** argv) {
#ifdef __GLIBC__
  // Training frees and allocates many blocks of a few megabytes. Returning each to the system, and
  // faulting it in again, would take an eighth of the training time.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
#endif
  using espalier::ReportError;
  espalier::OpenClosedStreams();
  try {
    const auto status = espalier::RunCommandLine(argc, argv, espalier::kCommands);
    if (!status.ok()) return ReportError(status.status().message());
    if (!std::cout.flush()) return ReportError("cannot write to standard output");
    return *status;
  } catch (const std::bad_alloc&) {
    return ReportError("out of memory");
  } catch (const std::exception& error) {
    return ReportError(error.what());
  }
}
