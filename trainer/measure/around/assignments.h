// The representation of a configuration, or of changes to one, in a campaign around a product.

#ifndef ESPALIER_TRAINER_MEASURE_AROUND_ASSIGNMENTS_H_
#define ESPALIER_TRAINER_MEASURE_AROUND_ASSIGNMENTS_H_

#include <map>
#include <string>
#include <utility>

namespace espalier {

// An option's name and its value in .config syntax: y, m, n, 12 or "text".
using Assignment = std::pair<const std::string, std::string>;
using Assignments = std::map<std::string, std::string>;

// Returns the value of `option` in `values`, or "n" if it is absent.
inline const std::string& GetAssignedValue(const Assignments& values, const std::string& option) {
  static const auto* const off_value = new std::string("n");
  const auto found = values.find(option);
  return found == values.end() ? *off_value : found->second;
}

inline bool IsOn(const std::string& value) { return value == "y" || value == "m"; }
inline bool IsSwitch(const std::string& value) { return IsOn(value) || value == "n"; }

// Returns the assignments that transform `base` into `values`.
inline Assignments DiffAssignments(const Assignments& base, const Assignments& values) {
  Assignments changes;
  for (const auto& [option, value] : values) {
    if (value != GetAssignedValue(base, option)) changes.emplace_hint(changes.end(), option, value);
  }
  for (const auto& [option, value] : base) {
    if (value != "n" && !values.contains(option)) changes[option] = "n";
  }
  return changes;
}

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_AROUND_ASSIGNMENTS_H_
