// Tests atomic writes and the size limit on reads.

#include "base/files.h"

#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "tests/support/temporary_directory.h"

namespace espalier {
namespace {

TEST_CASE("a failed write preserves the previous file and leaves no temporary file") {
  const TemporaryDirectory directory;
  const std::string path = directory.WriteFile("model", "old");
  rlimit original_limit = {};
  getrlimit(RLIMIT_FSIZE, &original_limit);
  const rlimit small_limit = {100, original_limit.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small_limit);
  const absl::Status status = WriteFile(path, std::string(1000, 'x'));
  setrlimit(RLIMIT_FSIZE, &original_limit);
  std::signal(SIGXFSZ, handler);
  CHECK_FALSE(status.ok());
  CHECK(RequireValue(ReadFile(path, 100)) == "old");
  CHECK(std::distance(std::filesystem::directory_iterator(directory.GetPath("")), {}) == 1);
}

TEST_CASE("concurrent writes restore the signal handlers") {
  const TemporaryDirectory directory;
  const auto handler = std::signal(SIGTERM, SIG_DFL);
  const auto write_repeatedly = [](const std::string& path) {
    for (int i = 0; i < 50; ++i) CHECK(WriteFile(path, "text").ok());
  };
  {
    const std::jthread other(write_repeatedly, directory.GetPath("other"));
    write_repeatedly(directory.GetPath("own"));
  }
  CHECK((std::signal(SIGTERM, handler) == SIG_DFL));
}

TEST_CASE("writing follows a symbolic link, and reading fails above the size limit") {
  const TemporaryDirectory directory;
  std::filesystem::create_symlink(directory.WriteFile("real", "old"), directory.GetPath("link"));
  CHECK(WriteFile(directory.GetPath("link"), "new").ok());
  CHECK(RequireValue(ReadFile(directory.GetPath("real"), 100)) == "new");
  CheckErrorMessage(ReadFile("/dev/zero", 1 << 20), "larger than the limit of 1 MiB");
}

}  // namespace
}  // namespace espalier
