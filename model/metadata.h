// Validates and queries the Protocol Buffers messages that a model stores for the host: its
// estimators, and each profile's training record and forecasts.
//
// ReadModel validates all of them, so other code can use their indices without checks.

#ifndef ESPALIER_MODEL_METADATA_H_
#define ESPALIER_MODEL_METADATA_H_

#include <array>
#include <string>
#include <vector>

#include "model/model.h"
#include "model/objective.h"

namespace espalier {

// The cutoffs whose safety and flexibility the report lists. Descending, like a record's trade-off.
inline constexpr std::array kListedCutoffs = {0.999, 0.99, 0.95, 0.9, 0.8, 0.5};

// Returns whether all `tests` are well formed for the options of `model`.
bool AreValid(const OptionTests& tests, const Model& model);

// Returns whether the indices and the array sizes in `estimators` are consistent with `model`.
bool IsValid(const proto::Estimators& estimators, const Model& model);

// Returns whether the record and the forecasts of `profile` are consistent with its limit tree and
// with `model`.
bool HasValidMetadata(const Profile& profile, const Model& model);

// Returns the forecast of `metric`, or null.
const proto::Forecast* FindForecast(const proto::Forecasts& forecasts, const std::string& metric);

proto::Clause ToProto(const Clause& clause);

// Returns the clauses of the budget of `profile`, which are empty if it is stripped.
std::vector<Clause> GetClauses(const Profile& profile);

// Returns the clauses of `profile` as text, or its name if it is stripped.
std::string FormatObjective(const Profile& profile);

}  // namespace espalier

#endif  // ESPALIER_MODEL_METADATA_H_
