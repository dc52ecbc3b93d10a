#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <mutex>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/file_descriptor.h"
#include "base/status.h"
#include "flatbuffers/util.h"

namespace espalier {
namespace {

// Defers terminating signals while any instance exists, and raises a pending one when the last
// instance is destroyed. A signal mask would block them in one thread only.
class SignalDeferral {
 public:
  SignalDeferral() {
    const std::scoped_lock lock(mutex);
    if (++instance_count > 1) return;
    for (size_t i = 0; i < kSignals.size(); ++i)
      previous_handlers[i] = std::signal(kSignals[i], [](int signal) { pending_signal = signal; });
  }
  SignalDeferral(const SignalDeferral&) = delete;
  SignalDeferral& operator=(const SignalDeferral&) = delete;
  ~SignalDeferral() {
    const std::scoped_lock lock(mutex);
    if (--instance_count > 0) return;
    for (size_t i = 0; i < kSignals.size(); ++i) std::signal(kSignals[i], previous_handlers[i]);
    if (const int signal = pending_signal.exchange(0); signal != 0) std::raise(signal);
  }

 private:
  static constexpr std::array kSignals = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
  static inline std::atomic<int> pending_signal = 0;
  static inline std::mutex mutex;
  static inline int instance_count = 0;
  static inline std::array<void (*)(int), kSignals.size()> previous_handlers = {};
};

int64_t GetFileSize(int descriptor) {
  struct stat status = {};
  return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

// Appends to `text` in growing chunks. `read(buffer, count)` returns fewer than `count` bytes only
// at the end of the file. `size_hint` is the file size, or 0 if it is not known.
template <typename Read>
absl::Status ReadWithLimit(size_t limit, size_t size_hint, const std::string& path,
                           std::string& text, Read read) {
  constexpr size_t kMinChunkSize = 4096;
  constexpr size_t kPaddingBytes = 16;
  for (size_t chunk_size = std::max(size_hint + kPaddingBytes, kMinChunkSize);
       size_hint <= limit && text.size() <= limit; chunk_size = text.size()) {
    const size_t start = text.size();
    chunk_size = std::min(chunk_size, limit + 1 - start);
    text.resize(start + chunk_size);
    ASSIGN_OR_RETURN(const size_t bytes_read, read(text.data() + start, chunk_size));
    text.resize(start + bytes_read);
    if (bytes_read < chunk_size) return absl::OkStatus();
  }
  return ResourceExhaustedError("%s is larger than the limit of %d MiB for such a file", path,
                                limit >> 20);
}

}  // namespace

InputFile::InputFile(std::string path, gzFile_s* stream, int64_t size)
    : path_(std::move(path)), stream_(stream, gzclose), size_(gzdirect(stream) != 0 ? size : 0) {}

absl::StatusOr<InputFile> InputFile::Open(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  gzFile stream = descriptor < 0 ? nullptr : gzdopen(descriptor, "rb");
  if (stream == nullptr) return MakeErrnoError("read", path);
  return InputFile(path, stream, GetFileSize(descriptor));
}

absl::StatusOr<size_t> InputFile::ReadBytes(char* buffer, size_t count) {
  const size_t bytes_read = gzfread(buffer, 1, count, stream_.get());
  int error = Z_OK;
  gzerror(stream_.get(), &error);
  if (error == Z_ERRNO) return MakeErrnoError("read", path_);
  if (error != Z_OK)
    return InvalidArgumentError("%s is a gzip file that is damaged or cut short", path_);
  return bytes_read;
}

absl::Status InputFile::ReadRemainder(std::string& text, size_t limit) {
  return ReadWithLimit(limit, size_, path_, text,
                       [&](char* buffer, size_t count) { return ReadBytes(buffer, count); });
}

absl::StatusOr<std::string> ReadText(const std::string& path, size_t limit) {
  ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path));
  std::string text;
  RETURN_IF_ERROR(file.ReadRemainder(text, limit));
  return text;
}

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t limit) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (file == nullptr) return MakeErrnoError("read", path);
  std::string bytes;
  RETURN_IF_ERROR(ReadWithLimit(limit, GetFileSize(fileno(file.get())), path, bytes,
                                [&](char* buffer, size_t count) -> absl::StatusOr<size_t> {
                                  const size_t bytes_read =
                                      std::fread(buffer, 1, count, file.get());
                                  if (std::ferror(file.get()) != 0)
                                    return MakeErrnoError("read", path);
                                  return bytes_read;
                                }));
  return bytes;
}

absl::Status WriteFile(const std::string& path, absl::string_view contents) {
  // A device or a pipe must be written to, not replaced.
  struct stat old_status = {};
  const bool exists = stat(path.c_str(), &old_status) == 0;
  if (exists && !S_ISREG(old_status.st_mode)) {
    FileDescriptor descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!descriptor.is_open()) return MakeErrnoError("write", path);
    return descriptor.WriteBytes(contents) ? absl::OkStatus() : MakeErrnoError("write", path);
  }

  std::error_code error;
  const std::string canonical_path = std::filesystem::canonical(path, error);
  const std::string& target = error ? path : canonical_path;
  const std::string temporary_path = absl::StrCat(target, ".", getpid(), ".part");
  const SignalDeferral deferral;
  FileDescriptor descriptor(open(temporary_path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                 exists ? old_status.st_mode & ACCESSPERMS : DEFFILEMODE));
  if (!descriptor.is_open()) return MakeErrnoError("write", path);
  // open() applied the umask, so the mode is set again. fchown() succeeds only for root.
  if (exists) {
    std::ignore = fchown(descriptor.number(), old_status.st_uid, old_status.st_gid);
    fchmod(descriptor.number(), old_status.st_mode & ACCESSPERMS);
  }
  absl::Status status;
  if (!descriptor.WriteBytes(contents) || fsync(descriptor.number()) != 0 ||
      std::rename(temporary_path.c_str(), target.c_str()) != 0) {
    status = MakeErrnoError("write", path);
    unlink(temporary_path.c_str());
  }
  return status;
}

bool IsWithinWorkingDirectory(const std::string& path) {
  const std::filesystem::path normal = std::filesystem::path(path).lexically_normal();
  return !normal.empty() && normal.is_relative() && *normal.begin() != "..";
}

absl::string_view StripByteOrderMark(absl::string_view text) {
  return absl::StripPrefix(text, "\xEF\xBB\xBF");
}

bool IsUtf8Text(absl::string_view text) {
  if (std::ranges::all_of(text, [](signed char c) { return c > 0; })) {
    return true;
  }
  const std::string terminated(text);
  for (const char* cursor = terminated.c_str(); cursor < terminated.c_str() + terminated.size();) {
    if (flatbuffers::FromUTF8(&cursor) <= 0) return false;
  }
  return true;
}

absl::Status MakeEncodingError(const std::string& path, size_t line) {
  return InvalidArgumentError("%s:%d: this is not UTF-8 text; save the file as UTF-8", path, line);
}

}  // namespace espalier
