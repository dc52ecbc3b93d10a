// Converts table rows and points of a space to the measurement targets of a campaign.

#ifndef ESPALIER_TRAINER_MEASURE_MEASUREMENT_TARGETS_H_
#define ESPALIER_TRAINER_MEASURE_MEASUREMENT_TARGETS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "trainer/input/tables/table.h"
#include "trainer/measure/campaign.h"
#include "trainer/space/space.h"

namespace espalier {

struct TargetList {
  std::vector<proto::MeasurementTarget> targets;
  std::vector<Draw> draws;  // One per target, or empty if all draws are uniform.
};

// Adds the option columns of `table` to `spec`, and returns one target per distinct row. `space`,
// which may be empty, maps the values to command-line arguments.
absl::StatusOr<TargetList> MakeTargetList(const Table& table, const Space& space,
                                          proto::MeasurementSpec& spec);

// Adds the options of `space` to `spec`, and sets its space checksum.
void SetSpecOptions(const Space& space, proto::MeasurementSpec& spec);

// Returns the target with the values and command-line arguments of `point`.
proto::MeasurementTarget MakeMeasurementTarget(const Space& space, const Point& point);

// Returns the point of `space` whose journal key is `key`, or nullopt if there is none.
std::optional<Point> ParseJournalKey(const Space& space, const std::string& key);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_MEASUREMENT_TARGETS_H_
