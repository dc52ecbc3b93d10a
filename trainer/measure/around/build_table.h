// The results of a campaign around a product, which include each build's configuration and parts:
// as typed values for training, and as files in the format that `train` reads.

#ifndef ESPALIER_TRAINER_MEASURE_AROUND_BUILD_TABLE_H_
#define ESPALIER_TRAINER_MEASURE_AROUND_BUILD_TABLE_H_

#include <string>
#include <vector>

#include "trainer/measure/results.h"

namespace espalier {

inline constexpr const char* kConfigColumn = "config";
// Follows a metric's name in the name of the column that has the paths of its parts files.
inline constexpr const char* kPartsColumnSuffix = "_parts";

// Returns those of GetMetricColumns(`spec`) that have parts.
std::vector<std::string> GetMetricsWithParts(const proto::MeasurementSpec& spec);

// Like CollectResults, but adds the parts. If the builds read a .config, the options are those that
// the journal recorded from it. No file is read or written.
absl::StatusOr<Table> CollectBuilds(const Campaign& campaign,
                                    const std::vector<proto::MeasurementTarget>& targets,
                                    const std::string& path);

// Writes each build's configuration and parts to files in the journal directory. Returns the table
// of text, whose cells name those files relative to the parent of that directory.
absl::StatusOr<Results> WriteBuildFiles(const Campaign& campaign,
                                        const std::vector<proto::MeasurementTarget>& targets);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_AROUND_BUILD_TABLE_H_
