// The append-only log of a campaign's measurements. A journal is a directory with one segment file
// per writing process. docs/measuring.md specifies the format.

#ifndef ESPALIER_TRAINER_MEASURE_JOURNAL_JOURNAL_H_
#define ESPALIER_TRAINER_MEASURE_JOURNAL_JOURNAL_H_

#include <chrono>
#include <map>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "base/file_descriptor.h"
#include "schema/journal.pb.h"

namespace espalier {

inline constexpr uint32_t kJournalVersion = 1;

using Values = google::protobuf::RepeatedPtrField<std::string>;

// Returns the journal directory for the table of measurements at `table_path`.
inline std::string GetJournalDirectory(const std::string& table_path) {
  return table_path + ".journal";
}

// Returns the key that identifies a configuration: its `values` joined by NUL bytes.
std::string MakeJournalKey(const Values& values);

class Journal {
 public:
  struct OpenOptions {
    std::string segment_name = {};  // Empty for the default segment, "all".
    // If false, Open fails while another process writes to any segment.
    bool allows_other_writers = false;
    // If true, a journal that holds only failures is cleared, since the command was probably at
    // fault.
    bool discards_failures = true;
  };

  // Opens or creates the journal in `directory`. Returns an error, without modifying any record, if
  // it is locked, corrupt, or has an incompatible spec.
  static absl::StatusOr<Journal> Open(const std::string& directory,
                                      const proto::MeasurementSpec& spec,
                                      const OpenOptions& options);

  const std::string& directory() const { return directory_; }

  // Returns the measurement of `key` on `workload`, or null if it is missing or pending.
  const proto::Measurement* FindMeasurement(const std::string& key, int workload) const;

  // Like FindMeasurement, but also returns a PENDING record.
  const proto::Measurement* FindLatestRecord(const std::string& key, int workload) const;

  bool ContainsKey(const std::string& key) const { return measurements_.contains(key); }
  // Returns the number of configurations that have a record.
  size_t size() const { return measurements_.size(); }
  // Returns size() if no run has succeeded or timed out, and 0 otherwise.
  int initial_failure_count() const { return has_results_ ? 0 : static_cast<int>(size()); }
  const proto::Measurement& first_failure() const { return first_failure_; }

  // Returns the sorted keys of the configurations that have a record.
  std::vector<std::string> GetKeys() const;

  // Appends a PENDING record for each workload on which `key` failed or timed out.
  absl::Status MarkFailuresPending(const std::string& key);

  // Must not be called again after an error. The next Open truncates the partially written record.
  absl::Status AppendMeasurement(proto::Measurement measurement);

  // Reads the records that other processes have appended to their segments since the last read.
  absl::Status ReadNewRecords();

  // Blocks until the records are on disk, so that they survive a power failure.
  absl::Status SyncFile();

 private:
  Journal(std::string directory, proto::MeasurementSpec spec)
      : directory_(std::move(directory)), spec_(std::move(spec)) {}

  absl::Status ReadSegment(const std::string& path);
  absl::Status InitializeSegments(const OpenOptions& options);
  absl::Status WriteRecord(const google::protobuf::MessageLite& record);
  void IndexMeasurement(proto::Measurement measurement);

  std::string directory_;
  proto::MeasurementSpec spec_;
  std::string segment_path_;  // The segment that this process writes.
  FileDescriptor file_;
  std::chrono::steady_clock::time_point last_sync_time_;
  std::map<std::string, size_t> valid_lengths_;  // Per segment, the bytes in complete records.
  std::string spec_mismatch_;  // Describes an incompatible recorded spec, or is empty.
  absl::flat_hash_map<std::string, std::map<int, proto::Measurement>> measurements_;
  bool has_results_ = false;  // True if any run succeeded or timed out.
  proto::Measurement first_failure_;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_JOURNAL_JOURNAL_H_
