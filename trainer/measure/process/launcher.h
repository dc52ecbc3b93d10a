// Runs commands through a small forked server process. The server adds little to a command's peak
// memory, and it kills the commands and removes their temporary files however the parent process
// exits.

#ifndef ESPALIER_TRAINER_MEASURE_PROCESS_LAUNCHER_H_
#define ESPALIER_TRAINER_MEASURE_PROCESS_LAUNCHER_H_

#include <sys/types.h>

#include <array>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "base/file_descriptor.h"
#include "schema/journal.pb.h"

namespace espalier {

struct CommandResult {
  proto::Exit exit;
  std::string output;  // Merged stdout and stderr. The middle of a long output is elided.
};

// Returns the cause of the failure and the end of the output, on one line.
std::string FormatOutputTail(const CommandResult& run);

// Pipe 0 carries the output of ordinary commands. Pipe 1 carries that of background commands, which
// must not be attributed to a measured run.
using Pipes = std::array<FileDescriptor, 2>;

class Launcher {
 public:
  // Forks the server. Call it before this process starts threads or allocates much memory.
  static absl::StatusOr<std::unique_ptr<Launcher>> Create();
  ~Launcher();

  // Returns an empty directory that exists until the next call or until the server exits.
  absl::StatusOr<std::string> CreateScratchDirectory();

  // Returns the path of a copy of the working directory, which is created by the first call and
  // removed when the server exits.
  absl::StatusOr<std::string> GetWorkingDirectoryCopy();

  // Runs `invocation` with /dev/null as stdin, in a new process group that is killed when the
  // command exits (or later, if it sets `is_background`). Returns an error only if the server has
  // stopped.
  absl::StatusOr<CommandResult> RunCommand(const proto::Invocation& invocation);

  // Makes the server kill the running commands and exit. Thread-safe.
  void StopServer();

 private:
  Launcher() = default;

  pid_t pid_ = -1;
  std::string directory_;
  bool has_copy_ = false;
  uint64_t scratch_count_ = 0;  // Also the name of the latest scratch directory.
  FileDescriptor socket_;
  Pipes pipes_;
};

// Runs in the server process: executes the invocations received on `socket` until it closes.
void RunLaunchServer(const FileDescriptor& socket, const Pipes& pipes);

// Send and receive a length-prefixed message. Both return false on failure.
bool SendMessage(const FileDescriptor& socket, const google::protobuf::MessageLite& message);
bool ReceiveMessage(const FileDescriptor& socket, google::protobuf::MessageLite& message);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_PROCESS_LAUNCHER_H_
