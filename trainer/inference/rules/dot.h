// Formats a model's decision graphs in the Graphviz DOT language.

#ifndef ESPALIER_TRAINER_INFERENCE_RULES_DOT_H_
#define ESPALIER_TRAINER_INFERENCE_RULES_DOT_H_

#include <string>

#include "model/model.h"

namespace espalier {

// Returns a digraph with one cluster for each profile of `model`.
std::string FormatDot(const Model& model);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_RULES_DOT_H_
