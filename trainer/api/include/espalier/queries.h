// The jobs of `espalier check`, `predict`, `evaluate` and `fix`.

#ifndef ESPALIER_QUERIES_H_
#define ESPALIER_QUERIES_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "espalier/observer.h"
#include "espalier/sources.h"

namespace espalier::api {

// Names one configuration, with `input.path`, `settings` or both; or many, with `table_path`.
struct QueryRequest {
  ModelSource model = {};
  ConfigurationSource input = {};
  std::vector<std::string> settings = {};  // Each is "NAME=VALUE", and overrides the file.
  std::string table_path = {};
  std::string config_column = {};  // The table's column of configuration files, if it has one.
  std::string baseline_path = {};  // The configuration before a change, which is read like `input`.
  Waivers waivers = {};
};

// Returns the verdict on the one configuration of `request`.
absl::StatusOr<proto::CheckResult> CheckFile(const QueryRequest& request);

struct TableVerdicts {
  struct Row {
    uint32_t line = 0;
    size_t result_index = 0;
  };

  proto::CheckTableResult summary;  // Without `rows`.
  // The distinct results. Rows that reach the same rule or guard share one.
  std::vector<proto::CheckResult> results;
  std::vector<Row> rows;
};

// Returns the verdict on each row of `request.table_path`.
absl::StatusOr<TableVerdicts> CheckTableFile(const QueryRequest& request,
                                             const Observer& observer = {});

// One row for each row of the table, or a single row for one configuration.
struct FilePredictions {
  Predictions numbers;
  // Builds the message for a row, given its index. Thread-safe.
  std::function<proto::PredictResult(int)> get_result;
  int row_count = 1;
};

absl::StatusOr<FilePredictions> PredictFile(const QueryRequest& request,
                                            const Observer& observer = {});

// Returns the CSV header line that names the values in each row of `predictions`.
std::string FormatCsvHeader(const Predictions& predictions);

struct EvaluateRequest {
  ModelSource model = {};
  std::string data_path = {};
  std::string config_column = {};  // The default is the column that the model was trained with.
  Waivers waivers = {};
};

// Like Evaluate, for the table at `request.data_path`.
absl::StatusOr<proto::ModelResult> EvaluateFile(const EvaluateRequest& request,
                                                const Observer& observer = {});

struct FixFileRequest {
  ModelSource model = {};
  ConfigurationSource input = {};
  FixOptions options = {};
  // An optional shell script, such as "make olddefconfig", with which Kconfig confirms the changes.
  std::string resolve_script = {};
  // The path at which the script reads a configuration. The default is that of the model's
  // campaign.
  std::string config_at = {};
  std::string output_path = {};  // Optional. It may equal `input.path`.
};

// Like Fix, and writes the file with the first alternative applied to `request.output_path`. With a
// `resolve_script`, it forks as campaigns.h describes, and restores any file at `config_at`.
absl::StatusOr<proto::FixResult> FixFile(const FixFileRequest& request,
                                         const Observer& observer = {});

}  // namespace espalier::api

#endif  // ESPALIER_QUERIES_H_
