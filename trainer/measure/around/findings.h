// Summarizes the builds around a product, as notes for the user and as Findings for the model.

#ifndef ESPALIER_TRAINER_MEASURE_AROUND_FINDINGS_H_
#define ESPALIER_TRAINER_MEASURE_AROUND_FINDINGS_H_

#include <string>
#include <vector>

#include "trainer/measure/selection/risk_model.h"

namespace espalier {

// Returns whether nearly every buildable value has had at least three successful builds.
bool HasSufficientCoverage(const ChangeCatalog& catalog, const RiskModel& risk_model);

// Emits notes on the values that the model will not accept.
void ReportFindings(const ChangeCatalog& catalog, const RiskModel& risk_model,
                    const Observer& observer);

// Returns the built values, failure causes and forbidden combinations. `config_at` is empty if a
// space is used instead of Kconfig.
proto::Findings MakeFindings(const ChangeCatalog& catalog, const RiskModel& risk_model,
                             const std::vector<Build>& builds, const std::string& config_at);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_MEASURE_AROUND_FINDINGS_H_
