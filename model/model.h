// The in-memory representation of a model on the host. model_file.h reads and writes it.

#ifndef ESPALIER_MODEL_MODEL_H_
#define ESPALIER_MODEL_MODEL_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "model/estimator.h"
#include "model/option.h"
#include "model/tally.h"
#include "schema/estimator.pb.h"
#include "schema/results.pb.h"

namespace espalier {

// The maximum graph depth, which is below the compilers' default limit on nested constexpr calls.
inline constexpr int kMaxDepth = 200;

// A branch or a leaf of a decision graph.
struct Node {
  // Fields of a branch. `no` and `yes` are node indices.
  Test test = {};
  int no = 0;
  int yes = 0;
  // Fields of a leaf.
  Verdict verdict = Verdict::kUnknown;
  double probability = 0;  // Probability that a configuration in this leaf is acceptable.
  int row_count = 0;       // Number of measured rows in this leaf.

  bool is_leaf() const { return yes == 0; }
  bool operator==(const Node&) const = default;
};

// Node 0 is the root, and children come after their parents.
using Graph = std::vector<Node>;

// Makes the verdict unknown for the configurations that reach an unknown leaf of `graph`.
struct Guard {
  Graph graph;
  // A constraint of the space overrides any verdict. Other guards override only an accept, for lack
  // of measurements that support it.
  bool is_constraint = false;
  // Describes the violation. Empty in a stripped model, or if the tests of `graph` are
  // self-explanatory.
  std::string text = {};
};

// Two adjacent measured keys of an option. A key between `low` and `high` is accepted only if both
// are.
struct Gap {
  int option = 0;
  int64_t low = 0;
  int64_t high = 0;
};

// The rules for one budget.
struct Profile {
  std::string name;
  Graph graph;
  // The tree that answers for other limits. Its leaves are described by `forecasts` or, in a
  // regression profile, by `measurements` in depth-first order.
  Graph limit_tree = {};
  std::vector<double> measurements = {};
  // Empty in a stripped model, whose leaves also have no probability or row count.
  proto::TrainingRecord record = {};
  // Guards of this profile only; never constraints.
  std::vector<Guard> guards = {};
  // Ascending indices of the actively selected `measurements`.
  std::vector<uint32_t> active_rows = {};
  proto::Forecasts forecasts = {};

  bool is_stripped() const { return record.clauses().empty(); }
};

// Two values that never occurred in the same measured row, although independence predicts they
// would.
using Exclusion = std::array<Level, 2>;

// A fixed-point estimate of `metric` for devices: (offset + unit * the sum of `tally`) /
// 10^decimals.
struct IntegerEstimate {
  std::string metric;
  int tally = 0;
  int64_t offset = 0;
  uint32_t unit = 1;
  int decimals = 0;
};

// The closed interval [`low`, `high`] of keys of `option`.
struct KeyInterval {
  int option = 0;
  int64_t low = 0;
  int64_t high = 0;
};

// Assigns `level` if every interval of `all_of` contains its option's key. This gives an option its
// default where it has no value, or a fixed value where it does not apply.
struct Substitution {
  std::vector<KeyInterval> all_of;  // Not empty.
  Level level;
};

struct Model {
  std::vector<Option> options;
  std::vector<Tally> tallies = {};
  std::vector<Profile> profiles = {};
  std::vector<std::string> waived = {};
  // Boolean options of which every measured row had exactly one on.
  std::vector<std::vector<int>> choices = {};
  std::vector<Exclusion> exclusions = {};
  std::vector<Guard> guards = {};  // Shared by all profiles. Constraints come first.
  std::vector<Gap> gaps = {};
  Source source = Source::kUnstated;
  Estimators estimators = {};                   // Empty in a stripped model.
  std::vector<IntegerEstimate> estimates = {};  // Set only by `compile --estimates`.
  // The user's description of what was measured, such as a commit, a compiler and its flags.
  std::string stamp = {};
  proto::Findings findings = {};                 // Empty in a stripped model.
  std::vector<Substitution> substitutions = {};  // Applied in order.
};

// Returns false for an estimate-only model, which has one unnamed profile whose verdict is always
// unknown.
inline bool HasBudget(const Model& model) { return !model.profiles[0].name.empty(); }

}  // namespace espalier

#endif  // ESPALIER_MODEL_MODEL_H_
