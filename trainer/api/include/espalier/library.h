// Espalier as a library: train on a table in memory, then check, predict and fix.
//
//   auto table = api::MakeTable({{"threads", threads}, {"cc", compilers}, {"time", times}});
//   auto trained = api::Train(**table, {.accept = {"time < 2"}});
//   auto configuration = api::MakeConfiguration({{"threads", 4}, {"cc", "gcc"}});
//   auto result = api::Check(*trained->model, *configuration);
//
// Tables, configurations and models are opaque and immutable. Every function in this header is
// thread-safe. Results are the messages of results.proto, which the command line prints as JSON.
//
// The commands work on files. training.h, queries.h, exports.h, spaces.h, campaigns.h and studies.h
// declare a function for each.

#ifndef ESPALIER_LIBRARY_H_
#define ESPALIER_LIBRARY_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

// Debian's Abseil includes a header for which GCC emits a warning.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wcpp"
#include "absl/status/statusor.h"
#pragma GCC diagnostic pop

#include "espalier/options.h"
#include "espalier/value.h"
#include "schema/results.pb.h"

namespace espalier {

struct Configuration;
struct Table;

namespace api {

// Dictionary-encoded cells: `codes` are indices into `texts`. A negative code is a blank cell.
struct CodedCells {
  std::vector<std::string> texts;
  std::vector<int32_t> codes;
};

struct ColumnData {
  std::string name;
  // A string is parsed like a cell of a CSV file. An empty string or NaN is a blank cell.
  std::variant<std::vector<double>, std::vector<std::string>, CodedCells> cells;
};

// Fails unless `columns` have distinct names and equal lengths.
absl::StatusOr<std::shared_ptr<Table>> MakeTable(const std::vector<ColumnData>& columns);
absl::StatusOr<std::shared_ptr<Table>> LoadTable(const std::string& path,
                                                 const std::string& config_column = "");

// Maps option names to values. A string, such as "4" or "on", is parsed by the option's kind.
using Settings = std::map<std::string, std::variant<bool, int64_t, double, std::string>>;
std::shared_ptr<Configuration> MakeConfiguration(const Settings& settings,
                                                 bool absent_is_off = false);
absl::StatusOr<std::shared_ptr<Configuration>> LoadConfiguration(const std::string& path,
                                                                 const std::string& section = "",
                                                                 bool absent_is_off = false);

absl::StatusOr<std::shared_ptr<Model>> LoadModel(const std::string& path);
absl::StatusOr<std::shared_ptr<Model>> ParseModel(const std::string& bytes);
absl::StatusOr<std::string> SerializeModel(const Model& model);

// Returns a copy of `model` with only `profile`, unless that is empty, and with `limits`, such as
// "900KiB", in place of its limits.
absl::StatusOr<std::shared_ptr<Model>> Select(const Model& model, const std::string& profile,
                                              const std::vector<std::string>& limits = {});

// The kind of file to write. An output may replace an existing file of the same kind.
enum class OutputKind { kOther, kConfiguration, kPackedTable, kSample, kStudy, kMeasurements };

// Fails if `output` cannot be written, or if it is one of `inputs`, a configuration or a table that
// may hold measurements. Call it before long work. `is_option` identifies the columns that are not
// measurements, so that a sample can replace a sample. A campaign protects its table itself.
absl::Status ValidateOutputPath(const std::string& output, const std::vector<std::string>& inputs,
                                OutputKind output_kind = OutputKind::kOther,
                                const std::function<bool(const std::string&)>& is_option = {});

// Validates `path` with ValidateOutputPath, and replaces it atomically with `contents`.
absl::Status Save(const std::string& path, const std::string& contents);

// Returns `message` as JSON, with the field names of its .proto file.
absl::StatusOr<std::string> ToJson(const google::protobuf::Message& message);

struct TrainRequest {
  std::vector<std::string> accept = {};   // Objectives, such as "size <= 1MiB".
  std::vector<std::string> metrics = {};  // Globs of additional columns to estimate.
  ColumnRoles columns = {};
  std::string space = {};  // The optional path of a space.
  TrainOptions options = {};
  // Called with each note on ignored rows and columns, before training starts.
  std::function<void(const std::string&)> note = [](const std::string&) {};
};

struct Trained {
  std::shared_ptr<Model> model;
  proto::ModelResult summary;
};

// Trains a model on `table`. The second overload consumes `table`, which avoids a copy.
absl::StatusOr<Trained> Train(const Table& table, const TrainRequest& request);
absl::StatusOr<Trained> Train(Table&& table, const TrainRequest& request);

// Returns the summary of `model`, with each profile's scores on the measured rows of `table`.
absl::StatusOr<proto::ModelResult> Evaluate(const Model& model, const Table& table,
                                            const Waivers& waivers = {});

// Returns the verdict on `configuration`. `old`, if not null, is the configuration before a change.
// Check and Fix require a model with a budget and exactly one profile.
absl::StatusOr<proto::CheckResult> Check(const Model& model, const Configuration& configuration,
                                         const Waivers& waivers = {},
                                         const Configuration* old = nullptr);

// Every field except `notes` has one entry per row.
struct Verdicts {
  std::vector<Verdict> verdicts;
  std::vector<Reason> reasons;
  std::vector<double> probabilities;  // NaN where no rule decided, or the model is stripped.
  std::vector<std::string> notes;
};
absl::StatusOr<Verdicts> Check(const Model& model, const Table& table, const Waivers& waivers = {});

// Returns the estimates for `configuration` or, if `old` is not null, their difference from `old`.
absl::StatusOr<proto::PredictResult> Predict(const Model& model, const Configuration& configuration,
                                             const Waivers& waivers = {},
                                             const Configuration* old = nullptr);

struct Predictions {
  std::vector<std::string> metrics;
  // Row-major, three per row and metric: the estimate and the bounds of its 90% interval, or NaNs
  // if the row has no estimate.
  std::vector<double> values;
  std::vector<std::string> notes;
};
absl::StatusOr<Predictions> Predict(const Model& model, const Table& table,
                                    const Waivers& waivers = {},
                                    const Configuration* old = nullptr);

struct FixOptions {
  std::vector<std::string> keep = {};  // Globs of options that must not change.
  int alternatives = 1;
  std::string space = {};  // The optional path of a space.
  Waivers waivers = {};
};
// Returns a small set of changes after which `model` accepts `configuration`.
absl::StatusOr<proto::FixResult> Fix(const Model& model, const Configuration& configuration,
                                     const FixOptions& options = {});

// Returns the summary of `model`, with each profile's rules.
proto::ModelResult Rules(const Model& model);

// Returns an HTML report. If `space` is the path of a space, it includes the part that the rules
// accept.
absl::StatusOr<std::string> Report(const Model& model, const std::string& space = "",
                                   const Waivers& waivers = {}, const std::string& title = "model");

// Returns the contents of a header or a stripped model. `path` is not written; it only supplies the
// default for `options.name_space`.
absl::StatusOr<std::string> Compile(const Model& model, CompileOptions options,
                                    const std::string& path = "budget.h");

}  // namespace api

}  // namespace espalier

#endif  // ESPALIER_LIBRARY_H_
