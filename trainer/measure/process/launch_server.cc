// The server process behind Launcher (launcher.h). It receives invocations on a socket, runs each
// in its own process group, enforces the timeout, and replies with the exit status and resource
// usage.

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <optional>
#include <ranges>
#include <set>
#include <system_error>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "trainer/measure/file_backup.h"
#include "trainer/measure/process/launcher.h"

namespace espalier {
namespace {

using Clock = std::chrono::steady_clock;
using proto::Measurement;

double GetElapsedSeconds(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double ToSeconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
}

std::vector<char*> ToCStrings(const google::protobuf::RepeatedPtrField<std::string>& texts) {
  std::vector<char*> pointers;
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  return pointers;
}

std::vector<char*> BuildEnvironment(const proto::Invocation& invocation) {
  const auto get_name = [](absl::string_view entry) { return entry.substr(0, entry.find('=')); };
  const auto overridden_names = invocation.environment() | std::views::transform(get_name) |
                                std::ranges::to<absl::flat_hash_set<absl::string_view>>();
  std::vector<char*> entries = ToCStrings(invocation.environment());
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto has_prefix = [&](const std::string& prefix) {
      return absl::StartsWith(*entry, prefix);
    };
    if (!overridden_names.contains(get_name(*entry)) &&
        std::ranges::none_of(invocation.unset_prefixes(), has_prefix))
      entries.push_back(*entry);
  }
  entries.push_back(nullptr);
  return entries;
}

class LaunchServer {
 public:
  LaunchServer(const FileDescriptor& socket, const Pipes& pipes) : socket_(socket), pipes_(pipes) {
    // In a new session, the server does not receive signals sent to the campaign's process group,
    // so it can still clean up. Commands also have no controlling terminal to block on.
    setsid();
    std::signal(SIGCHLD, SIG_DFL);
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGCHLD, SIGTERM, SIGINT}) sigaddset(&signals, signal);
    sigprocmask(SIG_BLOCK, &signals, nullptr);
    signals_ = FileDescriptor(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
  }

  void ServeRequests() && {
    for (proto::Invocation invocation; !is_stopping_ && ReceiveMessage(socket_, invocation);) {
      if (invocation.has_restore_path()) backed_up_path_ = invocation.restore_path();
      if (invocation.has_measured_path()) measured_paths_.insert(invocation.measured_path());
      if (invocation.argv().empty()) KillBackgroundProcesses();
      const proto::Exit exit =
          invocation.argv().empty() ? proto::Exit() : RunInvocation(invocation);
      is_stopping_ = is_stopping_ || !SendMessage(socket_, exit);
      BusyWaitForRequest();
    }
    KillBackgroundProcesses();
    // A backup remains only if a build was interrupted, and its output may then be incomplete.
    for (const std::string& path : measured_paths_)
      std::rename(GetBackupPath(path).c_str(), path.c_str());
    if (!backed_up_path_.empty()) RestoreAbandonedBackup(backed_up_path_);
  }

 private:
  // Reaps `leader` only after killing its group, so that its PID cannot have been reused.
  static rusage KillProcessGroup(pid_t leader) {
    rusage usage = {};
    kill(-leader, SIGKILL);
    wait4(leader, nullptr, 0, &usage);
    return usage;
  }

  // The next request usually arrives in less than an idle CPU's wake-up latency, so poll briefly
  // instead of sleeping.
  void BusyWaitForRequest() const {
    constexpr double kBusyWaitSeconds = 300e-6;
    pollfd request = {socket_.number(), POLLIN, 0};
    for (const auto start = Clock::now();
         poll(&request, 1, 0) == 0 && GetElapsedSeconds(start) < kBusyWaitSeconds;)
      sched_yield();
  }

  void KillBackgroundProcesses() {
    std::ranges::for_each(background_pids_ | std::views::reverse, KillProcessGroup);
    background_pids_.clear();
  }

  // Blocks until a signal arrives, the socket closes, or `seconds` have elapsed.
  void WaitForEvent(std::optional<double> seconds) {
    std::array<pollfd, 2> poll_fds = {
        {{signals_.number(), POLLIN, 0}, {socket_.number(), POLLIN, 0}}};
    poll(poll_fds.data(), poll_fds.size(),
         seconds ? static_cast<int>(std::clamp(*seconds, 0.0, 1e6) * 1000) + 1 : -1);
    signalfd_siginfo signal = {};
    is_stopping_ |=
        poll_fds[1].revents != 0 ||
        (read(signals_.number(), &signal, sizeof signal) > 0 && signal.ssi_signo != SIGCHLD);
  }

  // A program's peak RSS starts from that of the process that calls exec. After vfork, that
  // includes all of the server's memory; after the slower fork, only the few pages that the server
  // has written.
  pid_t SpawnProcess(const proto::Invocation& invocation, char* const* argv,
                     char* const* environment) const {
    const int output = pipes_[invocation.is_background() ? 1 : 0].number();
    *exec_error_ = 0;
    // NOLINTNEXTLINE(bugprone-unsafe-functions): the child only sets itself up and calls exec.
    const pid_t pid = invocation.measures_memory() ? fork() : vfork();
    if (pid == 0)
      ExecCommand(output, invocation.has_directory() ? invocation.directory().c_str() : nullptr,
                  argv, environment);
    if (pid > 0) setpgid(pid, pid);
    return pid;
  }

  [[noreturn]] void ExecCommand(int output, const char* directory, char* const* argv,
                                char* const* environment) const {
    constexpr int kExecFailedStatus = 127;
    sigset_t empty_mask;
    sigemptyset(&empty_mask);
    sigprocmask(SIG_SETMASK, &empty_mask, nullptr);
    setpgid(0, 0);
    dup2(null_input_.number(), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    if (directory == nullptr || chdir(directory) == 0) execvpe(argv[0], argv, environment);
    *exec_error_ = errno;
    _exit(kExecFailedStatus);
  }

  proto::Exit RunInvocation(const proto::Invocation& invocation) {
    std::vector<char*> argv = ToCStrings(invocation.argv());
    argv.push_back(nullptr);
    const std::vector<char*> environment = BuildEnvironment(invocation);
    proto::Exit exit;
    exit.set_status(Measurement::FAILED);
    const Clock::time_point start = Clock::now();
    const pid_t pid = SpawnProcess(invocation, argv.data(), environment.data());
    if (pid < 0) {
      exit.set_cause("cannot start a process: " + std::generic_category().message(errno));
      return exit;
    }
    siginfo_t child_info = {};
    const double timeout = invocation.timeout();
    while (child_info.si_pid == 0 && !is_stopping_ && (timeout == 0 || exit.seconds() < timeout)) {
      WaitForEvent(timeout == 0 ? std::nullopt : std::optional(timeout - GetElapsedSeconds(start)));
      exit.set_seconds(GetElapsedSeconds(start));
      waitid(P_PID, pid, &child_info, WEXITED | WNOHANG | WNOWAIT);
    }
    SetExitStatus(child_info, timeout, exit);
    if (*exec_error_ != 0)
      exit.set_cause(absl::StrCat("cannot run ", argv[0], ": ",
                                  std::generic_category().message(*exec_error_)));
    if (invocation.is_background() && exit.status() == Measurement::OK) {
      background_pids_.push_back(pid);
      return exit;
    }
    const rusage usage = KillProcessGroup(pid);
    exit.set_cpu_seconds(ToSeconds(usage.ru_utime) + ToSeconds(usage.ru_stime));
    exit.set_peak_bytes(1024.0 * static_cast<double>(usage.ru_maxrss));
    return exit;
  }

  void SetExitStatus(const siginfo_t& child_info, double timeout, proto::Exit& exit) {
    constexpr int kShellSignalOffset = 128;
    constexpr double kGraceSeconds = 0.3;
    const bool exited = child_info.si_code == CLD_EXITED;
    if (child_info.si_pid == 0) {
      exit.set_status(Measurement::TIMEOUT);
      exit.set_cause(absl::StrCat("still running after ", timeout, " s"));
    } else if (exited && child_info.si_status == 0) {
      exit.set_status(Measurement::OK);
    } else {
      exit.set_cause(exited ? absl::StrCat("exit status ", child_info.si_status)
                            : absl::StrCat("signal: ", strsignal(child_info.si_status)));
      // A shutdown or job cancellation may signal the command before the server. Wait briefly for
      // the server's own signal, so that the configuration is not recorded as failed.
      const int signal = child_info.si_status - (exited ? kShellSignalOffset : 0);
      if (signal != SIGTERM && signal != SIGKILL && signal != SIGINT && signal != SIGHUP) return;
      for (const auto start = Clock::now();
           !is_stopping_ && GetElapsedSeconds(start) < kGraceSeconds;)
        WaitForEvent(kGraceSeconds);
    }
  }

  const FileDescriptor& socket_;
  FileDescriptor signals_;
  const Pipes& pipes_;
  FileDescriptor null_input_{open("/dev/null", O_RDONLY | O_CLOEXEC)};
  // The errno of a failed chdir or exec, in memory shared with the child.
  int* exec_error_ = static_cast<int*>(
      mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  std::vector<pid_t> background_pids_;
  std::string backed_up_path_;
  std::set<std::string> measured_paths_;
  bool is_stopping_ = false;
};

}  // namespace

void RunLaunchServer(const FileDescriptor& socket, const Pipes& pipes) {
  LaunchServer(socket, pipes).ServeRequests();
}

}  // namespace espalier
