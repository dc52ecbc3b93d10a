// Renders the report's sections on a profile: presets, rule list, decision tree and tallies.

#ifndef ESPALIER_TRAINER_REPORT_RULES_SECTION_H_
#define ESPALIER_TRAINER_REPORT_RULES_SECTION_H_

#include "model/model.h"
#include "schema/results.pb.h"
#include "trainer/report/html.h"

namespace espalier {

// Returns the sections for the profile at index `profile`. `result` holds the rules of `model` and,
// optionally, the remainder of a space.
Html RenderRuleSections(const Model& model, const proto::ModelResult& result, int profile);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_REPORT_RULES_SECTION_H_
