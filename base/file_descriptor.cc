#include "base/file_descriptor.h"

#include <algorithm>
#include <cerrno>
#include <format>
#include <system_error>

#include "base/status.h"

namespace espalier {

bool FileDescriptor::WriteBytes(absl::string_view contents) const {
  while (!contents.empty()) {
    const ssize_t written = write(number_, contents.data(), contents.size());
    if (written < 0 && errno != EINTR) return false;
    contents.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return true;
}

absl::Status MakeErrnoError(const char* verb, const std::string& path) {
  const int error = errno;
  return {absl::ErrnoToStatusCode(error),
          std::format("cannot {} {}: {}", verb, path, std::generic_category().message(error))};
}

}  // namespace espalier
