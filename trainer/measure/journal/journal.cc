#include "trainer/measure/journal/journal.h"

#include <fcntl.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <ranges>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "model/model.h"

namespace espalier {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxSegmentBytes = size_t{16} << 30;
// A record header has three 32-bit fields: the body size, the hash of that field, and the hash of
// the body.
constexpr size_t kRecordHeaderBytes = 12;

void AppendUint32(uint32_t value, std::string& bytes) {
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(value >> shift);
}

std::vector<std::string> ListSegmentPaths(const std::string& directory) {
  std::vector<std::string> paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    if (entry.path().extension() == ".records") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

// Any other fcntl error, as on a file system without lock support, is treated as unlocked.
bool IsLockConflict(int error) { return error == EAGAIN || error == EACCES; }

// Returns false if the file is already locked. An open file description lock is released when its
// process exits.
bool TryLockFile(const FileDescriptor& file) {
  struct flock lock = {};
  lock.l_type = F_WRLCK;
  return fcntl(file.number(), F_OFD_SETLK, &lock) == 0 || !IsLockConflict(errno);
}

bool IsLocked(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct flock lock = {};
  lock.l_type = F_WRLCK;
  if (fcntl(file.number(), F_OFD_GETLK, &lock) != 0) return IsLockConflict(errno);
  return lock.l_type != F_UNLCK;
}

absl::Status MakeJournalLockedError(const std::string& path) {
  return AlreadyExistsError(
      "a running campaign holds %s; wait for it, or choose another path for %s", path,
      FormatParameter("output"));
}

// Returns how the `recorded` spec differs from the `current` one, or an empty string if their
// measurements are compatible. Shards and tasks may have different working directories, so that is
// compared only if `is_output_segment`.
std::string DescribeSpecMismatch(proto::MeasurementSpec recorded,
                                 const proto::MeasurementSpec& current, bool is_output_segment) {
  if (is_output_segment && recorded.journal_directory() == current.journal_directory() &&
      recorded.working_directory() != current.working_directory() &&
      fs::exists(recorded.working_directory()))
    return "the command run in " + QuoteShellArgument(recorded.working_directory());
  recorded.set_timeout(current.timeout());
  recorded.clear_copies_directory();
  if (current.has_copies_directory()) recorded.set_copies_directory(current.copies_directory());
  recorded.set_working_directory(current.working_directory());
  recorded.set_journal_directory(current.journal_directory());
  if (recorded.SerializeAsString() == current.SerializeAsString()) return "";
  if (recorded.stamp() != current.stamp()) return "another stamp, " + QuoteString(recorded.stamp());
  if (!std::ranges::equal(recorded.command(), current.command()))
    return "another command, " + QuoteString(absl::StrJoin(recorded.command(), " "));
  const auto serialize_option = [](const proto::Parameter& option) {
    return option.SerializeAsString();
  };
  if (recorded.config_at() != current.config_at() || recorded.resolve() != current.resolve() ||
      (recorded.has_config_at() && recorded.space_checksum() != current.space_checksum()))
    return "another product, configuration path or resolve script";
  if (recorded.space_checksum() != current.space_checksum() ||
      !std::ranges::equal(recorded.options(), current.options(), {}, serialize_option,
                          serialize_option))
    return "another space, other columns, or the columns in another order";
  return "other metrics, workloads, run counts, setup or cleanup";
}

}  // namespace

std::string MakeJournalKey(const Values& values) {
  return absl::StrJoin(values, absl::string_view("\0", 1));
}

absl::StatusOr<Journal> Journal::Open(const std::string& directory,
                                      const proto::MeasurementSpec& spec,
                                      const OpenOptions& options) {
  std::signal(SIGXFSZ, [](int) {});  // Exceeding the file size limit is then a write error.
  std::error_code error;
  fs::create_directory(directory, error);
  if (error) return InvalidArgumentError("cannot create %s: %s", directory, error.message());
  Journal journal(directory, spec);
  journal.spec_.set_working_directory(fs::current_path(error));
  journal.spec_.set_journal_directory(fs::canonical(directory, error));
  journal.segment_path_ =
      fs::path(directory) /
      ((options.segment_name.empty() ? "all" : options.segment_name) + ".records");
  journal.file_ = FileDescriptor(
      open(journal.segment_path_.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!journal.file_.is_open()) return MakeErrnoError("write", journal.segment_path_);
  if (!TryLockFile(journal.file_)) return MakeJournalLockedError(directory);
  RETURN_IF_ERROR(journal.InitializeSegments(options));
  return journal;
}

absl::Status Journal::InitializeSegments(const OpenOptions& options) {
  bool is_only_writer = true;
  for (const std::string& path : ListSegmentPaths(directory_)) {
    is_only_writer &= path == segment_path_ || !IsLocked(path);
    RETURN_IF_ERROR(ReadSegment(path));
  }
  if (!is_only_writer && !options.allows_other_writers) return MakeJournalLockedError(directory_);
  if (!has_results_ && is_only_writer &&
      (!spec_mismatch_.empty() || (options.discards_failures && size() > 0))) {
    for (const std::string& path : ListSegmentPaths(directory_)) fs::resize_file(path, 0);
    valid_lengths_.clear();
    measurements_.clear();
    spec_mismatch_.clear();
    first_failure_.Clear();
  }
  if (!spec_mismatch_.empty()) {
    return AlreadyExistsError(
        "%s holds measurements made with %s. To keep them, choose another path for %s; to discard "
        "them, delete that directory",
        directory_, spec_mismatch_, FormatParameter("output"));
  }
  // Truncate any partial record left by an interrupted campaign.
  if (ftruncate(file_.number(), static_cast<off_t>(valid_lengths_[segment_path_])) != 0)
    return MakeErrnoError("write", segment_path_);
  return valid_lengths_[segment_path_] == 0 ? WriteRecord(spec_) : absl::OkStatus();
}

absl::Status Journal::ReadSegment(const std::string& path) {
  size_t& offset = valid_lengths_[path];
  if (fs::file_size(path) == offset) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, kMaxSegmentBytes));
  while (bytes.size() >= offset + kRecordHeaderBytes &&
         bytes.find_first_not_of('\0', offset) != std::string::npos) {
    const char* header = bytes.data() + offset;
    const size_t size = internal::LoadUint32(header);
    const bool is_size_valid = HashText({header, 4}, 1) == internal::LoadUint32(header + 4);
    if (is_size_valid && size > bytes.size() - offset - kRecordHeaderBytes) break;
    proto::MeasurementSpec spec;
    proto::Measurement measurement;
    google::protobuf::MessageLite& record =
        offset == 0 ? static_cast<google::protobuf::MessageLite&>(spec) : measurement;
    if (!is_size_valid ||
        HashText({header + kRecordHeaderBytes, size}, 1) != internal::LoadUint32(header + 8) ||
        !record.ParseFromArray(header + kRecordHeaderBytes, static_cast<int>(size))) {
      return DataLossError(
          "%s is damaged at byte %d. To resume from the intact records: truncate -s %d %s", path,
          offset, offset, QuoteShellArgument(path));
    }
    if (spec.version() > kJournalVersion)
      return UnimplementedError("%s needs a newer Espalier", path);
    if (offset == 0 && spec_mismatch_.empty())
      spec_mismatch_ = DescribeSpecMismatch(std::move(spec), spec_, path == segment_path_);
    if (offset > 0) IndexMeasurement(std::move(measurement));
    offset += kRecordHeaderBytes + size;
  }
  return absl::OkStatus();
}

absl::Status Journal::ReadNewRecords() {
  for (const std::string& path : ListSegmentPaths(directory_)) RETURN_IF_ERROR(ReadSegment(path));
  return spec_mismatch_.empty() ? absl::OkStatus()
                                : AlreadyExistsError("%s now has measurements made with %s",
                                                     directory_, spec_mismatch_);
}

void Journal::IndexMeasurement(proto::Measurement measurement) {
  has_results_ |= measurement.status() == proto::Measurement::OK ||
                  measurement.status() == proto::Measurement::TIMEOUT;
  if (first_failure_.status() != proto::Measurement::FAILED) first_failure_ = measurement;
  const auto get_precedence = [](const proto::Measurement& record) {
    return std::pair(record.attempt(), record.status() != proto::Measurement::PENDING);
  };
  const auto [entry, is_new] =
      measurements_[MakeJournalKey(measurement.values())].try_emplace(measurement.workload());
  if (measurement.status() == proto::Measurement::OK) measurement.clear_values();
  if (is_new || get_precedence(measurement) > get_precedence(entry->second))
    entry->second = std::move(measurement);
}

const proto::Measurement* Journal::FindLatestRecord(const std::string& key, int workload) const {
  const auto found = measurements_.find(key);
  return found == measurements_.end() || !found->second.contains(workload)
             ? nullptr
             : &found->second.at(workload);
}

const proto::Measurement* Journal::FindMeasurement(const std::string& key, int workload) const {
  const proto::Measurement* latest = FindLatestRecord(key, workload);
  return latest != nullptr && latest->status() != proto::Measurement::PENDING ? latest : nullptr;
}

std::vector<std::string> Journal::GetKeys() const {
  auto keys = std::views::keys(measurements_) | std::ranges::to<std::vector<std::string>>();
  std::ranges::sort(keys);
  return keys;
}

absl::Status Journal::MarkFailuresPending(const std::string& key) {
  for (int workload = 0; workload < spec_.workloads_size(); ++workload) {
    const proto::Measurement* latest = FindLatestRecord(key, workload);
    if (latest == nullptr || latest->status() == proto::Measurement::OK) continue;
    proto::Measurement pending = *latest;
    pending.set_status(proto::Measurement::PENDING);
    RETURN_IF_ERROR(AppendMeasurement(std::move(pending)));
  }
  return absl::OkStatus();
}

absl::Status Journal::WriteRecord(const google::protobuf::MessageLite& record) {
  const std::string body = record.SerializeAsString();
  std::string bytes;
  AppendUint32(body.size(), bytes);
  AppendUint32(HashText(ToText(bytes), 1), bytes);
  AppendUint32(HashText(ToText(body), 1), bytes);
  bytes += body;
  if (!file_.WriteBytes(bytes)) {
    return AbortedError(
        "%s. Completed measurements are kept; free disk space, and the same command resumes",
        MakeErrnoError("write", segment_path_).message());
  }
  valid_lengths_[segment_path_] += bytes.size();
  // Sync at most once per second, because a sync can take longer than a short run.
  return std::chrono::steady_clock::now() - last_sync_time_ < std::chrono::seconds(1)
             ? absl::OkStatus()
             : SyncFile();
}

absl::Status Journal::AppendMeasurement(proto::Measurement measurement) {
  const proto::Measurement* latest =
      FindLatestRecord(MakeJournalKey(measurement.values()), measurement.workload());
  measurement.set_attempt((latest != nullptr ? latest->attempt() : 0) +
                          (measurement.status() == proto::Measurement::PENDING ? 1 : 0));
  RETURN_IF_ERROR(WriteRecord(measurement));
  IndexMeasurement(std::move(measurement));
  return absl::OkStatus();
}

absl::Status Journal::SyncFile() {
  last_sync_time_ = std::chrono::steady_clock::now();
  return fdatasync(file_.number()) == 0 ? absl::OkStatus() : MakeErrnoError("write", segment_path_);
}

}  // namespace espalier
