// The jobs of `espalier rules`, `report` and `compile`, which convert a model to other formats.

#ifndef ESPALIER_EXPORTS_H_
#define ESPALIER_EXPORTS_H_

#include <optional>
#include <string>

#include "espalier/enum_names.h"
#include "espalier/observer.h"
#include "espalier/sources.h"

namespace espalier::api {

struct RulesRequest {
  ModelSource model = {};
  std::string space_path = {};
  ConfigurationSource around = {};  // An optional configuration that the safe ranges must contain.
  Waivers waivers = {};
};

struct RulesExport {
  // For kText and kJson, the rules. If they were added to a space, its `remainder`.
  proto::ModelResult result = {};
  std::string text = {};  // The document in any other format.
};

// Returns the rules as a message (kText or kJson), as a graph (kDot), as safe ranges (kRanges or
// kJsonSchema), or as constraints added to `request.space_path` (kDimacs, kUvl or kKconfig).
absl::StatusOr<RulesExport> ExportRules(const RulesRequest& request, Format format,
                                        const Observer& observer = {});

struct ReportRequest {
  ModelSource model = {};
  std::string output_path = {};
  std::string space_path = {};  // Optional.
  Waivers waivers = {};
};

// Writes the result of Report to `request.output_path`.
absl::Status WriteReport(const ReportRequest& request);

struct CompileRequest {
  ModelSource model = {};
  std::string output_path = {};
  CompileOptions options = {};
  std::optional<std::string> stamp = {};  // If set, the model must have this stamp.
};

// Writes the result of Compile to `request.output_path`.
absl::Status CompileFile(const CompileRequest& request);

}  // namespace espalier::api

#endif  // ESPALIER_EXPORTS_H_
