#include "trainer/measure/file_backup.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <thread>

#include "absl/strings/str_cat.h"
#include "base/file_descriptor.h"
#include "base/status.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

bool HasBackup(const std::string& path) {
  std::error_code ignored;
  return fs::exists(fs::symlink_status(GetBackupPath(path), ignored));
}

// Returns a descriptor that holds the lock until it is closed. Retries briefly, because an exiting
// process may still hold the lock.
absl::StatusOr<FileDescriptor> LockParentDirectory(const std::string& path) {
  constexpr int kMaxAttempts = 10;
  const std::string directory = fs::absolute(path).parent_path();
  std::error_code ignored;
  fs::create_directories(directory, ignored);
  FileDescriptor lock(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock.is_open()) return MakeErrnoError("open", directory);
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    if (flock(lock.number(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return lock;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return AlreadyExistsError("a running campaign has locked the directory %s; wait for it to finish",
                            directory);
}

// Restores the backup from an interrupted campaign. The user may have edited the file at `path`
// since then, so it is renamed, not overwritten.
absl::Status RecoverStaleBackup(const std::string& path, const NoteCallback& note) {
  if (!HasBackup(path)) return absl::OkStatus();
  const std::string interrupted_path = path + ".espalier-interrupted";
  if (std::rename(path.c_str(), interrupted_path.c_str()) == 0)
    note(absl::StrCat("put back ", path,
                      " as it was before an interrupted campaign; what was there is now ",
                      interrupted_path));
  return RestoreBackup(path);
}

}  // namespace

absl::Status BackUpFile(const std::string& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return InvalidArgumentError("%s is a directory", path);
  if (std::rename(path.c_str(), GetBackupPath(path).c_str()) == 0 || errno == ENOENT)
    return absl::OkStatus();
  return MakeErrnoError("move", path);
}

absl::Status RestoreBackup(const std::string& path) {
  if (std::rename(GetBackupPath(path).c_str(), path.c_str()) != 0)
    return errno == ENOENT ? absl::OkStatus() : MakeErrnoError("restore", GetBackupPath(path));
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return absl::OkStatus();
}

absl::Status RunWithFileBackup(const std::string& path, Launcher& launcher,
                               const NoteCallback& note, absl::FunctionRef<absl::Status()> prepare,
                               absl::FunctionRef<absl::Status()> action) {
  ASSIGN_OR_RETURN(const FileDescriptor lock, LockParentDirectory(path));
  RETURN_IF_ERROR(RecoverStaleBackup(path, note));
  RETURN_IF_ERROR(prepare());
  proto::Invocation invocation;
  invocation.set_restore_path(path);
  RETURN_IF_ERROR(launcher.RunCommand(invocation).status());
  RETURN_IF_ERROR(BackUpFile(path));
  absl::Status status = action();
  std::error_code ignored;
  fs::remove(path, ignored);
  RETURN_IF_ERROR(RestoreBackup(path));
  return status;
}

void RestoreAbandonedBackup(const std::string& path) {
  if (!HasBackup(path)) return;
  if (const absl::StatusOr<FileDescriptor> lock = LockParentDirectory(path); lock.ok())
    RestoreBackup(path).IgnoreError();
}

void KeepNewestFile(const std::string& path) {
  std::error_code ignored;
  if (fs::exists(path, ignored)) {
    fs::remove(GetBackupPath(path), ignored);
  } else {
    fs::rename(GetBackupPath(path), path, ignored);
  }
}

}  // namespace espalier
