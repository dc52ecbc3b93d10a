// The options for training, checking and compiling. Each field is a flag of the command line.

#ifndef ESPALIER_OPTIONS_H_
#define ESPALIER_OPTIONS_H_

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace espalier {

struct Model;

// The roles that the user assigns to a table's columns, by names or globs.
struct ColumnRoles {
  std::vector<std::string> ignored = {};
  std::vector<std::string> options = {};
  // Sentinel measurements that mark a failed run.
  std::optional<std::vector<double>> failed_values = {};
  // Maps a metric to the column with the path of each row's parts, relative to the table.
  std::map<std::string, std::string> parts = {};
};

enum class Strategy { kAuto, kClassification, kRegression, kSpecialized, kDistilled };
inline constexpr std::array kStrategyNames = {"auto", "classification", "regression", "specialized",
                                              "distilled"};

// The hyperparameters that the user fixed. Unset ones are tuned.
struct Hyperparameters {
  Strategy strategy = Strategy::kAuto;
  bool select_features = false;
  std::optional<int> max_depth = {};
  std::optional<int> min_split = {};
  // Tunes on a grid close to the paper's, which is too large for unbiased model selection.
  bool fine_grid = false;
};

struct TrainOptions {
  Hyperparameters fixed = {};
  std::optional<int> folds = {};  // 0 requires a `fixed.strategy` other than kAuto.
  // Without `cutoff`, `balanced` or `safety`, an uncertain rule has the verdict unknown.
  std::optional<double> cutoff = {};
  bool balanced = false;
  std::optional<double> safety = {};
  std::optional<int> max_leaves = {};  // Per profile, including tally terms.
  std::optional<int> max_bytes = {};   // The size limit of the stripped model.
  bool rules_only = false;             // Applies `max_bytes` to a rules-only model.
  uint64_t seed = 0;
  bool verdicts_only = false;      // Omits estimators and other limits, for scoring alone.
  const Model* prior = nullptr;    // A model of another version, machine or workload.
  std::string config_column = {};  // Recorded for `evaluate`.
  std::string stamp = {};
  // Called with the name of each step when it starts.
  std::function<void(const std::string&)> progress = [](const std::string&) {};
};

// Permits verdicts on configurations that the measurements do not support.
struct Waivers {
  std::vector<std::string> ignored = {};  // Globs of the options whose values may be unmeasured.
  bool extrapolate = false;               // Waives all options, and the distance guards.
  // If set, the verdict is unknown unless the model has this stamp, regardless of the waivers.
  std::optional<std::string> stamp = {};
};

enum class Emit { kPredicate, kC, kBytes, kModel };
inline constexpr std::array kEmitNames = {"predicate", "c", "bytes", "model"};

struct CompileOptions {
  Emit emit = Emit::kPredicate;
  std::string name_space = {};  // The namespace, or the prefix, of a header's identifiers.
  // The predicate reads the macros of a Kconfig build. Requires a model with one profile.
  bool autoconf = false;
  // The predicate's Config includes untested options, as the other outputs always do.
  bool all_options = false;
  // Omits the guards, and the options that no rule tests.
  bool rules_only = false;
  // Also emits the estimators that are tallies.
  bool estimates = false;
};

}  // namespace espalier

#endif  // ESPALIER_OPTIONS_H_
