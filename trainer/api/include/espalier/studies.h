// The jobs of `espalier influence` and `espalier study`.

#ifndef ESPALIER_STUDIES_H_
#define ESPALIER_STUDIES_H_

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "espalier/enum_names.h"
#include "espalier/library.h"
#include "espalier/observer.h"
#include "espalier/study_options.h"
#include "schema/study.pb.h"

namespace espalier::api {

// How a table of measurements is read.
struct TableOptions {
  std::string config_column = {};
  std::string space_path = {};  // Optional.
  ColumnRoles columns = {};
};

struct InfluenceRequest {
  std::string data_path = {};
  std::string metric = {};
  TableOptions table = {};
  uint64_t seed = 0;
};

// Fits a performance-influence model: `request.metric` as a sum of products of options.
absl::StatusOr<proto::InfluenceResult> FitInfluence(const InfluenceRequest& request,
                                                    const Observer& observer = {});

struct StudyRequest {
  std::vector<std::string> data_paths = {};  // One table per system or workload.
  std::vector<std::string> metrics = {};
  bool higher_is_better = false;
  TableOptions table = {};
  std::variant<StrategyStudy, SamplingStudy> design = {};
};

absl::StatusOr<proto::StudyResult> RunStudy(const StudyRequest& request,
                                            const Observer& observer = {});

// Formats `result` as kJson, kHtml or kCsv, or else as text.
absl::StatusOr<std::string> FormatStudy(const proto::StudyResult& result, Format format);

}  // namespace espalier::api

#endif  // ESPALIER_STUDIES_H_
