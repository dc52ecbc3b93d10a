// File input with size limits, atomic file output, and UTF-8 validation.

#ifndef ESPALIER_BASE_FILES_H_
#define ESPALIER_BASE_FILES_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

struct gzFile_s;

namespace espalier {

// A sequential reader of a file or pipe. Gzip input is decompressed transparently.
class InputFile {
 public:
  static absl::StatusOr<InputFile> Open(const std::string& path);

  const std::string& path() const { return path_; }

  // Returns the size in bytes, or 0 for a pipe or a gzip file.
  int64_t size() const { return size_; }

  // Reads up to `count` bytes into `buffer` and returns the number read, which is less than `count`
  // only at the end of the file.
  absl::StatusOr<size_t> ReadBytes(char* buffer, size_t count);

  // Appends the unread bytes to `text`. Fails if `text` would exceed `limit` bytes.
  absl::Status ReadRemainder(std::string& text, size_t limit);

 private:
  InputFile(std::string path, gzFile_s* stream, int64_t size);

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> stream_;
  int64_t size_;
};

// Returns the contents of `path`, decompressed if it is a gzip file. Fails above `limit` bytes.
absl::StatusOr<std::string> ReadText(const std::string& path, size_t limit);

// Returns the raw bytes of `path`, without decompression. Fails above `limit` bytes.
absl::StatusOr<std::string> ReadFile(const std::string& path, size_t limit);

// Replaces `path` atomically, preserving its mode and following symbolic links. After a failure or
// a signal, the previous file is intact and no temporary file remains.
absl::Status WriteFile(const std::string& path, absl::string_view contents);

// Returns whether `path` is relative and does not lexically escape the working directory.
bool IsWithinWorkingDirectory(const std::string& path);

absl::string_view StripByteOrderMark(absl::string_view text);

// Returns whether `text` is valid UTF-8 without NUL bytes.
bool IsUtf8Text(absl::string_view text);

// Returns the error to report when `line` of `path` fails IsUtf8Text.
absl::Status MakeEncodingError(const std::string& path, size_t line);

}  // namespace espalier

#endif  // ESPALIER_BASE_FILES_H_
