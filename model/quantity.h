// Parses and converts numbers with units: `1.5 MiB`, `300k`, `20ms`.

#ifndef ESPALIER_MODEL_QUANTITY_H_
#define ESPALIER_MODEL_QUANTITY_H_

#include <optional>

#include "absl/strings/string_view.h"

namespace espalier {

enum class Dimension { kNone, kBytes, kSeconds };

// A unit of `factor * 10^exponent` bytes or seconds. The exponent is stored separately because
// 2.3 * 1000 is not 2300 in binary floating point, but 2.3e3 is.
struct Unit {
  bool operator==(const Unit&) const = default;

  Dimension dimension = Dimension::kNone;
  double factor = 1;
  int exponent = 0;
};

struct Quantity {
  // Returns the quantity in the unit `other`. If the dimensions differ, `other` is ignored and the
  // result is in bytes, seconds or plain numbers.
  double ToUnit(const Unit& other = {}) const;

  double number = 0;
  Unit unit = {};
};

// The unit of a metric's values, where the input states one.
struct MetricUnit {
  Dimension dimension = Dimension::kNone;
  double size = 1;         // In bytes or seconds.
  bool is_binary = false;  // The user writes KiB rather than kB.
};

// Parses a unit. k, M and G are dimensionless multipliers. kB, MB and GB are decimal, and KiB, MiB
// and GiB are binary, in any letter case. Times are in ns, us, ms, s, min or h.
std::optional<Unit> ParseUnit(absl::string_view text);

// Returns the offset of the trailing letters of `text`.
size_t FindUnitStart(absl::string_view text);

// Parses a finite number with an optional unit.
std::optional<Quantity> ParseQuantity(absl::string_view text);

// Returns the unit in a column `name` such as `time (ms)`, `size [KiB]` or `latency_us`, or else a
// dimensionless unit.
Unit ParseColumnUnit(absl::string_view name);

}  // namespace espalier

#endif  // ESPALIER_MODEL_QUANTITY_H_
