// Lowers a Model to the IR. All of a generated predicate's decision logic is defined here.

#ifndef ESPALIER_CODEGEN_LOWERING_H_
#define ESPALIER_CODEGEN_LOWERING_H_

#include <string>
#include <vector>

#include "codegen/ir.h"
#include "model/model.h"

namespace espalier {

// The ascending indices of the options that become fields.
struct FieldSelection {
  std::vector<int> options;                // Includes each option that a rule or a guard tests.
  std::vector<int> optional_options = {};  // Those that may have no value. No rule tests one.
};

// The text of a profile, for comments and diagnostics.
struct ProfileDescription {
  std::string objective;
  std::vector<std::string> rules;  // In rule order.
};

// `descriptions` has one element for each profile of `model`.
ir::Program LowerModel(const Model& model, const std::vector<ProfileDescription>& descriptions,
                       const FieldSelection& selection);

}  // namespace espalier

#endif  // ESPALIER_CODEGEN_LOWERING_H_
