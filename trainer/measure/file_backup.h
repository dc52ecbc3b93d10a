// Backs up and restores a user's file while a campaign overwrites its path.

#ifndef ESPALIER_TRAINER_MEASURE_FILE_BACKUP_H_
#define ESPALIER_TRAINER_MEASURE_FILE_BACKUP_H_

#include <functional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "trainer/measure/process/launcher.h"

namespace espalier {

inline std::string GetBackupPath(const std::string& path) { return path + ".espalier-saved"; }

// Renames `path` to its backup path. Succeeds if `path` does not exist.
absl::Status BackUpFile(const std::string& path);

// Renames the backup over `path`, and updates its modification time so that a build system detects
// the change. Does nothing if there is no backup.
absl::Status RestoreBackup(const std::string& path);

// Deletes the backup if `path` exists, and restores it otherwise.
void KeepNewestFile(const std::string& path);

using NoteCallback = std::function<void(const std::string&)>;

// Locks the parent directory of `path` against other Espalier processes, calls `prepare`, backs up
// the file, calls `action`, and restores the file. If this process dies, `launcher` restores the
// file; if both die, the next call does.
absl::Status RunWithFileBackup(const std::string& path, Launcher& launcher,
                               const NoteCallback& note, absl::FunctionRef<absl::Status()> prepare,
                               absl::FunctionRef<absl::Status()> action);

// Restores the backup of `path` unless a running process holds the directory lock.
void RestoreAbandonedBackup(const std::string& path);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_FILE_BACKUP_H_
