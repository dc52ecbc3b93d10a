// Binds the fields of a Program to the macros of a Kconfig build, for `compile --autoconf`.

#ifndef ESPALIER_CODEGEN_AUTOCONF_LOWERING_H_
#define ESPALIER_CODEGEN_AUTOCONF_LOWERING_H_

#include "absl/status/statusor.h"
#include "codegen/ir.h"
#include "codegen/lowering.h"

namespace espalier {

// Selects every option whose name can be a macro or, with `rules_only`, only those that the rules
// test. Fails if a required option cannot be a macro.
absl::StatusOr<FieldSelection> SelectMacroFields(const Model& model, bool rules_only);

// `program` must have been lowered from `model` with the result of SelectMacroFields.
ir::Autoconf LowerAutoconf(const Model& model, const ir::Program& program);

}  // namespace espalier

#endif  // ESPALIER_CODEGEN_AUTOCONF_LOWERING_H_
