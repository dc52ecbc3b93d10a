// The requests of `measure` and `specialize`. Each field is a flag of the command line, and
// campaigns.h declares the functions.

#ifndef ESPALIER_CAMPAIGN_OPTIONS_H_
#define ESPALIER_CAMPAIGN_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "espalier/enum_names.h"
#include "espalier/options.h"

namespace espalier {

enum class Executor { kLocal, kSlurm };
template <>
inline constexpr auto kEnumNames<Executor> = std::array{"local", "slurm"};

struct SlurmOptions {
  std::vector<std::string> arguments = {};  // Passed to sbatch.
  int max_tasks = 100;                      // Per job array.
};

struct CampaignOptions {
  // The argv to measure, with placeholders such as {OPTION}.
  std::vector<std::string> command = {};
  std::vector<std::string> metrics = {};  // Such as "size=file:PATH". The default is "time".
  std::vector<std::string> workloads = {};
  std::string setup = {};    // A shell script that runs before a configuration's runs.
  std::string cleanup = {};  // A shell script that runs after them.
  std::string stamp = {};
  int warmups = 0;
  std::optional<int> min_runs = {};
  std::optional<int> max_runs = {};
  double deviation_percent = 10;
  double timeout = 0;  // In seconds, or 0 for none.
  std::optional<int> jobs = {};
  bool keep_going = false;
  bool retry_failed = false;
  bool trust_journal = false;            // Skips the drift check when resuming.
  Executor executor = Executor::kLocal;  // For kSlurm, see RunMeasureTask.
  SlurmOptions slurm = {};
};

struct MeasureRequest {
  std::string configurations_path = {};
  std::string output_path = {};
  std::string space_path = {};  // Optional.
  CampaignOptions campaign = {};
  size_t shard = 1;  // In [1, `shard_count`].
  size_t shard_count = 1;
  uint64_t seed = 0;
};

// Globs of option names. If `vary` is empty, every option that `keep` does not match varies.
struct OptionFilter {
  std::vector<std::string> vary = {};
  std::vector<std::string> keep = {};
};

struct AroundRequest {
  std::string product_path = {};
  std::string config_at = {};  // Where the build reads its configuration. Empty if a space is used.
                               // A shell script. If empty, the build resolves the configuration.
  std::string resolve_script = {};
  OptionFilter option_filter = {};
  bool use_full_budget = false;  // Disables early stopping.
};

// Requires `space_path`, `around.product_path`, or both.
struct SpecializeRequest {
  std::string space_path = {};
  std::string table_path = {};    // The output table. The default is `model_path` with ".csv".
  std::string include_path = {};  // An optional table of configurations to measure first.
  std::vector<std::string> objectives = {};  // Such as "time < 2".
  size_t budget = 0;                         // The number of configurations to measure.
  CampaignOptions campaign = {};
  ColumnRoles columns = {};
  TrainOptions training = {};
  AroundRequest around = {};
  std::string prior_path = {};  // An optional model, which replaces `training.prior`.
  std::string model_path = {};  // The output model.
};

}  // namespace espalier

#endif  // ESPALIER_CAMPAIGN_OPTIONS_H_
