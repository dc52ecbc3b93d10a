// The typed results of a table's runs. A campaign provides them directly, whereas for a table that
// was read from a file they are parsed from its columns.

#ifndef ESPALIER_TRAINER_INPUT_RUN_RESULTS_H_
#define ESPALIER_TRAINER_INPUT_RUN_RESULTS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace espalier {

// In order of increasing severity.
enum class RunStatus : uint8_t { kOk, kUnfinished, kFailed };

// How a row was selected for measurement. Only uniform draws give unbiased model scores.
enum class Draw : uint8_t { kUniform, kActive, kHeldOut };

// The name and size of each part of a metric.
using PartList = std::vector<std::pair<std::string, double>>;

// The file that lists one row's parts: a `part,size` table or an ELF file.
struct PartsFile {
  std::string path;                    // Empty for a run that failed.
  std::string row_location = {};       // "table.csv:12", for error messages.
  std::optional<PartList> parts = {};  // If set, `path` is not read and only appears in messages.
};

// Each vector is indexed by row, and each map by the name of a metric.
struct RunResults {
  std::vector<RunStatus> statuses = {};
  std::vector<Draw> draws = {};
  std::map<std::string, std::vector<double>> metrics = {};
  std::map<std::string, std::vector<PartsFile>> parts = {};
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_RUN_RESULTS_H_
