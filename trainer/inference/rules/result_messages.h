// Converts a model and its rules to the messages of results.proto.

#ifndef ESPALIER_TRAINER_INFERENCE_RULES_RESULT_MESSAGES_H_
#define ESPALIER_TRAINER_INFERENCE_RULES_RESULT_MESSAGES_H_

#include "model/model.h"
#include "schema/results.pb.h"
#include "trainer/inference/rules/rule.h"

namespace espalier {

// Returns a summary of `model`, without rules, tallies or scores.
proto::ModelResult SummarizeModel(const Model& model);

// Adds the rules and tallies of `profile` to `out`.
void AddRules(const Model& model, const Profile& profile, proto::Profile& out);

proto::Rule ToProto(const Model& model, const Profile& profile, const Rule& rule);

// Increments the field of `counts` for `verdict`.
void CountVerdict(Verdict verdict, proto::VerdictCounts& counts);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_RULES_RESULT_MESSAGES_H_
