// A configuration space: options with finite domains, and constraints on them in CNF.

#ifndef ESPALIER_TRAINER_SPACE_SPACE_H_
#define ESPALIER_TRAINER_SPACE_SPACE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "espalier/setting.h"
#include "espalier/value.h"
#include "trainer/space/solving/cnf.h"

namespace espalier {

// Input limits, documented in docs/spaces.md.
inline constexpr size_t kMaxSpaceBytes = size_t{64} << 20;
inline constexpr int kMaxSpaceOptions = 65'000;
inline constexpr int kMaxOptionValues = 4096;
inline constexpr int kMaxNesting = 1000;

// The values of `option` with indices in [`first`, `last`].
struct ValueSpan {
  int option = 0;
  int first = 0;
  int last = 0;
};

// Maps an option name to the integers that its `values` must include if the option is wide.
using RequiredValues = std::map<std::string, std::set<int64_t>>;

// An option and its CNF encoding: one variable for a Boolean, and one-hot for any other kind.
struct SpaceOption {
  bool is_boolean() const { return kind == OptionKind::kBoolean; }
  bool is_number() const { return kind == OptionKind::kInteger || kind == OptionKind::kReal; }
  int size() const { return static_cast<int>(values.size()); }
  int literal(int value) const {
    if (is_boolean()) return value == 0 ? -variable : variable;
    return variable + value;
  }

  // Returns the index of the value that `text` parses to, or -1.
  int FindValue(absl::string_view text) const;

  // Like FindValue, but for a wide option returns the value whose interval contains `text`.
  int FindRepresentativeValue(absl::string_view text) const;

  // Returns how many integers `value` represents, which is 1 unless the option is wide.
  int64_t GetIntervalWidth(int value) const;

  // Returns text such as "lto is on" or "threads is 4".
  std::string FormatAssignment(int value) const;

  std::string name;
  OptionKind kind = OptionKind::kBoolean;
  std::vector<std::string> values = {"0", "1"};  // Numbers are in ascending order.
  // The command-line arguments for each value. Empty if the space specifies none.
  std::vector<std::vector<std::string>> arguments = {};
  int variable = 0;
  int origin = Cnf::kDefinition;  // Origin of the one-hot clauses.
  bool is_abstract = false;       // An abstract feature, which only structures a feature tree.
  // Whether every integer in the range is valid. `values[i]` then represents the interval
  // (`values[i - 1]`, `values[i]`], within which no constraint distinguishes integers.
  bool is_wide = false;
  int default_value = -1;
  // A condition in disjunctive normal form. Where it holds, the option is inactive and has
  // `inactive_value`.
  std::vector<std::vector<ValueSpan>> inactive_conditions = {};
  int inactive_value = 0;
  int inactive_origin = Cnf::kDefinition;  // Origin of the clauses that force `inactive_value`.
};

// A configuration, as the value index of each option.
using Point = std::vector<uint16_t>;

// The source location and text of a constraint.
struct Origin {
  std::string location;  // "space.uvl:12"
  std::string text;
};

class Space {
 public:
  // Adds `option` and returns its index. Allocates its CNF variables if `option.variable` is 0.
  absl::StatusOr<int> AddOption(SpaceOption option, const std::string& location);

  // Records a constraint's source, and returns the origin index to pass to `cnf` with its clauses.
  int AddOrigin(std::string location, std::string text);

  // Returns the index of the option named exactly `name`, or -1.
  int FindOption(absl::string_view name) const;
  // Like FindOption, but ignores the Kconfig prefix if there is no exact match, as a model does.
  int MatchOption(absl::string_view name) const;

  const std::vector<SpaceOption>& options() const { return options_; }
  std::vector<std::string> GetOptionNames() const;
  // Returns the literal of each option's value in `point`.
  Literals GetLiterals(const Point& point) const;

  // Returns the positive literal of each Boolean option and of each value of the other options.
  Literals GetSelectionLiterals() const;

  // For setting an option's attributes. Its values must not be changed.
  SpaceOption& mutable_option(int index) { return options_[index]; }

  // Returns whether `option` is active, given the values of the preceding options in `point`.
  bool IsOptionActive(int option, const Point& point) const;

  // Replaces each out-of-range index in `point` with the option's default, if any, and sets each
  // inactive option to its `inactive_value`.
  void ApplySubstitutions(Point& point) const;

  // Returns the point for a truth assignment, where `is_true(literal)` gives a literal's value.
  template <typename IsTrue>
  Point MakePoint(IsTrue is_true) const {
    Point point(options_.size());
    for (size_t i = 0; i < point.size(); ++i) {
      while (point[i] + 1 < options_[i].size() && !is_true(options_[i].literal(point[i])))
        ++point[i];
    }
    return point;
  }

  std::string path;
  Cnf cnf;
  std::vector<Origin> origins;
  // Existentially quantified variables, which are neither options nor auxiliary. A configuration is
  // valid if some assignment to them satisfies `cnf`.
  std::vector<int> hidden_variables;
  std::string uvl_text;            // The source text, if the format is UVL.
  RequiredValues required_values;  // From the caller and from the constraints parsed so far.

 private:
  std::vector<SpaceOption> options_;
  absl::flat_hash_map<std::string, int> index_by_name_;
  absl::flat_hash_map<std::string, int> index_by_stem_;
};

// Returns an integer or real option whose values are `numbers`, sorted and deduplicated.
SpaceOption MakeNumericOption(std::string name, std::vector<double> numbers);

// Rounds `number` to 12 significant digits of `magnitude`, so that 0.1 + 0.2 equals 0.3.
double RoundToPrecision(double number, double magnitude);

// Returns `min`, `get_next(min)`, ... up to `max` inclusive. Fails if the sequence is not strictly
// increasing or has more than kMaxOptionValues elements.
absl::StatusOr<std::vector<double>> GenerateRange(
    double min, double max, const std::function<absl::StatusOr<double>(double)>& get_next);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_SPACE_H_
