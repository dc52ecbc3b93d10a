// Builds the space whose valid configurations are exactly the rows of a table.

#ifndef ESPALIER_TRAINER_STUDY_TABLE_SPACE_H_
#define ESPALIER_TRAINER_STUDY_TABLE_SPACE_H_

#include <map>

#include "absl/status/statusor.h"
#include "trainer/input/dataset.h"
#include "trainer/space/space.h"

namespace espalier {

struct TableSpace {
  Space space;
  std::map<Point, int> rows;  // The first row with each point, excluding failed runs.
};

absl::StatusOr<TableSpace> BuildTableSpace(const Dataset& dataset);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_STUDY_TABLE_SPACE_H_
