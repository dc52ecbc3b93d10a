// Builds a dataset from a table of measurements and the space that they were sampled from.

#ifndef ESPALIER_TRAINER_SPACE_SPACE_DATASET_H_
#define ESPALIER_TRAINER_SPACE_SPACE_DATASET_H_

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "trainer/input/dataset.h"
#include "trainer/space/space.h"

namespace espalier {

// Like MakeDataset, but `space` determines which columns are options. If `seed` is set, also adds
// the constraint guards and a sample of unmeasured configurations. Rows that violate a constraint
// are kept, and reported in the dataset's notes.
absl::StatusOr<Dataset> MakeDatasetInSpace(Table table, std::vector<Objective> objectives,
                                           ColumnRoles roles, const Space& space,
                                           std::optional<uint64_t> seed);

// Returns the note that the columns `names` are not used, because they are not options of the
// space.
std::string DescribeUnnamedColumns(const std::vector<std::string>& names);

// Returns the point for each row of `table`. A cell that is not a value of its option, and has no
// substitution, gets the index UINT16_MAX. An option without a column gets the value that the other
// options imply, or else its first value.
std::vector<Point> ConvertRowsToPoints(const Table& table, const Space& space);

// Returns the keys of each of `options` in `points`. The entry is empty for an option whose key
// `space` does not determine.
std::vector<OptionValues> GetOptionValues(const std::vector<Option>& options, const Space& space,
                                          const std::vector<Point>& points);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_SPACE_DATASET_H_
