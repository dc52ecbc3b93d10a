// Tests backing up and restoring a user's file.

#include "trainer/measure/file_backup.h"

#include <filesystem>

#include "base/files.h"
#include "tests/support/temporary_directory.h"

namespace espalier {
namespace {

// Overwrites `path` during a backup, and returns the notes. The action then fails.
std::string OverwriteWithBackup(const std::string& path) {
  std::string notes;
  const absl::Status status = RunWithFileBackup(
      path, *RequireValue(Launcher::Create()), [&](const std::string& note) { notes += note; },
      absl::OkStatus,
      [&] {
        CHECK_FALSE(std::filesystem::exists(path));
        CHECK(WriteFile(path, "generated").ok());
        return absl::AbortedError("the build failed");
      });
  CHECK(status.message() == "the build failed");
  CHECK_FALSE(std::filesystem::exists(GetBackupPath(path)));
  return notes;
}

TEST_CASE("a file is restored after an action that fails") {
  const TemporaryDirectory directory;
  const std::string path = directory.WriteFile(".config", "original");
  CHECK(OverwriteWithBackup(path).empty());
  CHECK(RequireValue(ReadFile(path, 100)) == "original");
}

TEST_CASE("a file that did not exist before the action is removed") {
  const TemporaryDirectory directory;
  OverwriteWithBackup(directory.GetPath(".config"));
  CHECK(std::filesystem::is_empty(directory.GetPath("")));
}

TEST_CASE("the backup of an interrupted campaign is restored, and a later edit is kept") {
  const TemporaryDirectory directory;
  const std::string path = directory.WriteFile(".config", "original");
  REQUIRE(BackUpFile(path).ok());
  directory.WriteFile(".config", "edited");
  CHECK(OverwriteWithBackup(path).contains(".espalier-interrupted"));
  CHECK(RequireValue(ReadFile(path, 100)) == "original");
  CHECK(RequireValue(ReadFile(path + ".espalier-interrupted", 100)) == "edited");
}

TEST_CASE("a rebuilt file replaces its backup, which is otherwise restored") {
  const TemporaryDirectory directory;
  for (const bool is_rebuilt : {false, true}) {
    const std::string path = directory.WriteFile("image", "old");
    REQUIRE(BackUpFile(path).ok());
    if (is_rebuilt) directory.WriteFile("image", "new");
    KeepNewestFile(path);
    CHECK(RequireValue(ReadFile(path, 100)) == (is_rebuilt ? "new" : "old"));
    CHECK_FALSE(std::filesystem::exists(GetBackupPath(path)));
  }
}

}  // namespace
}  // namespace espalier
