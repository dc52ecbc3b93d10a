#include "trainer/measure/process/launcher.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/status.h"
#include "trainer/measure/process/directory_copy.h"

namespace espalier {
namespace {

// Appends up to 64 KiB, the default capacity of a pipe, to `output`.
void ReadAvailableOutput(const FileDescriptor& pipe, std::string& output) {
  constexpr size_t kRetainedBytesPerEnd = size_t{4} << 20;
  std::array<char, 1 << 16> buffer;
  const ssize_t bytes_read = read(pipe.number(), buffer.data(), buffer.size());
  if (bytes_read <= 0) return;
  output.append(buffer.data(), bytes_read);
  if (output.size() > 4 * kRetainedBytesPerEnd)
    output.replace(kRetainedBytesPerEnd, output.size() - 2 * kRetainedBytesPerEnd, "...\n...");
}

}  // namespace

bool SendMessage(const FileDescriptor& socket, const google::protobuf::MessageLite& message) {
  const auto size = static_cast<uint32_t>(message.ByteSizeLong());
  std::string bytes(reinterpret_cast<const char*>(&size), sizeof size);
  message.AppendToString(&bytes);
  return send(socket.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

bool ReceiveMessage(const FileDescriptor& socket, google::protobuf::MessageLite& message) {
  uint32_t size = 0;
  if (recv(socket.number(), &size, sizeof size, MSG_WAITALL) != sizeof size) return false;
  std::string bytes(size, '\0');
  return (size == 0 || recv(socket.number(), bytes.data(), size, MSG_WAITALL) == size) &&
         message.ParseFromString(bytes);
}

absl::StatusOr<std::unique_ptr<Launcher>> Launcher::Create() {
  std::unique_ptr<Launcher> launcher(new Launcher);
  std::array<int, 2> fds = {};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds.data()) != 0)
    return MakeErrnoError("start", "a launcher");
  launcher->socket_ = FileDescriptor(fds[0]);
  const FileDescriptor server_socket(fds[1]);
  Pipes server_pipes;
  for (size_t i = 0; i < server_pipes.size(); ++i) {
    if (pipe2(fds.data(), O_CLOEXEC) != 0) return MakeErrnoError("start", "a launcher");
    fcntl(fds[0], F_SETFL, O_NONBLOCK);
    launcher->pipes_[i] = FileDescriptor(fds[0]);
    server_pipes[i] = FileDescriptor(fds[1]);
  }
  std::string& directory = launcher->directory_ =
      std::filesystem::absolute(std::filesystem::temp_directory_path()) / "espalier-XXXXXX";
  if (mkdtemp(directory.data()) == nullptr) return MakeErrnoError("create", directory);
  launcher->pid_ = fork();
  if (launcher->pid_ < 0) return MakeErrnoError("start", "a launcher");
  if (launcher->pid_ > 0) return launcher;
  launcher->socket_ = FileDescriptor();
  RunLaunchServer(server_socket, server_pipes);
  std::error_code ignored;
  std::filesystem::remove_all(directory, ignored);
  _exit(0);
}

Launcher::~Launcher() {
  StopServer();
  if (pid_ > 0) waitpid(pid_, nullptr, 0);
}

absl::StatusOr<std::string> Launcher::CreateScratchDirectory() {
  const std::string previous_path = absl::StrCat(directory_, "/", scratch_count_);
  std::string new_path = absl::StrCat(directory_, "/", ++scratch_count_);
  std::error_code error;
  // Renaming an empty directory is much cheaper than removing it and creating another.
  if (std::filesystem::is_empty(previous_path, error) &&
      rename(previous_path.c_str(), new_path.c_str()) == 0)
    return new_path;
  std::filesystem::remove_all(previous_path, error);
  if (mkdir(new_path.c_str(), S_IRWXU) != 0) return MakeErrnoError("create", new_path);
  return new_path;
}

absl::StatusOr<std::string> Launcher::GetWorkingDirectoryCopy() {
  std::string copy = directory_ + "/tree";
  if (!has_copy_) RETURN_IF_ERROR(CopyTree(std::filesystem::current_path(), copy, *this));
  has_copy_ = true;
  return copy;
}

void Launcher::StopServer() { shutdown(socket_.number(), SHUT_RDWR); }

absl::StatusOr<CommandResult> Launcher::RunCommand(const proto::Invocation& invocation) {
  CommandResult result;
  const FileDescriptor& output_pipe = pipes_[invocation.is_background() ? 1 : 0];
  const FileDescriptor& ignored_pipe = pipes_[invocation.is_background() ? 0 : 1];
  std::array<pollfd, 3> poll_fds = {{{socket_.number(), POLLIN, 0},
                                     {output_pipe.number(), POLLIN, 0},
                                     {ignored_pipe.number(), POLLIN, 0}}};
  const bool sent = SendMessage(socket_, invocation);
  for (std::string discarded; sent && poll_fds[0].revents == 0; discarded.clear()) {
    poll(poll_fds.data(), poll_fds.size(), -1);
    if (poll_fds[1].revents != 0) ReadAvailableOutput(output_pipe, result.output);
    if (poll_fds[2].revents != 0) ReadAvailableOutput(ignored_pipe, discarded);
  }
  if (!sent || !ReceiveMessage(socket_, result.exit))
    return AbortedError("the campaign was stopped; the same command resumes it");
  ReadAvailableOutput(output_pipe, result.output);
  return result;
}

std::string FormatOutputTail(const CommandResult& run) {
  constexpr size_t kTailBytes = 400;
  absl::string_view tail = absl::StripAsciiWhitespace(run.output);
  tail.remove_prefix(tail.size() - std::min(tail.size(), kTailBytes));
  // Drop everything up to the last byte that is not valid text.
  while (!IsUtf8Text(tail)) tail.remove_prefix(1);
  return EscapeControlCharacters(
      absl::StrCat(run.exit.cause(), tail.empty() ? "" : ": ",
                   absl::StrReplaceAll(tail, {{"\r\n", " | "}, {"\n", " | "}})));
}

}  // namespace espalier
