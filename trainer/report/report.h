// Renders the HTML report on a model's quality, estimates and rules.

#ifndef ESPALIER_TRAINER_REPORT_REPORT_H_
#define ESPALIER_TRAINER_REPORT_REPORT_H_

#include <string>

#include "model/model.h"
#include "schema/results.pb.h"

namespace espalier {

// Returns the report as one HTML document. `result` holds the rules of `model`, its estimator
// summaries and, optionally, the remainder of a space.
std::string RenderReport(const Model& model, const proto::ModelResult& result);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_REPORT_REPORT_H_
