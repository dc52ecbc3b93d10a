// An owning handle to an open file, pipe or socket.

#ifndef ESPALIER_BASE_FILE_DESCRIPTOR_H_
#define ESPALIER_BASE_FILE_DESCRIPTOR_H_

#include <unistd.h>

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace espalier {

class FileDescriptor {
 public:
  explicit FileDescriptor(int number = -1) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor() {
    if (is_open()) close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int number() const { return number_; }

  // Writes all of `contents`, retrying after EINTR. On failure, returns false with errno set.
  bool WriteBytes(absl::string_view contents) const;

 private:
  int number_;
};

// Returns the error "cannot `verb` `path`: <strerror(errno)>", with the status code for errno.
absl::Status MakeErrnoError(const char* verb, const std::string& path);

}  // namespace espalier

#endif  // ESPALIER_BASE_FILE_DESCRIPTOR_H_
