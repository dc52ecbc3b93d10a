// Reads each table row's parts: the named sizes, such as symbols, that sum to a metric.

#ifndef ESPALIER_TRAINER_INPUT_PARTS_H_
#define ESPALIER_TRAINER_INPUT_PARTS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "trainer/input/run_results.h"

namespace espalier {

inline constexpr size_t kMaxParts = 2'000'000;

struct Parts {
  struct Size {
    int part = 0;
    float size = 0;
  };

  std::vector<std::string> names;
  std::vector<std::vector<Size>> rows;  // A part occurs at most once in a row.
};

// Reads one row of parts from each of `files`, and appends warnings to `notes`. `totals` has each
// row's metric, or NaN to skip the row; its difference from the sum of the parts becomes an extra
// part. Fails if that difference is more than 50%.
absl::StatusOr<Parts> ReadParts(const std::vector<PartsFile>& files,
                                const std::vector<double>& totals, std::vector<std::string>& notes);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_PARTS_H_
