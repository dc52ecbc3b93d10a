// Lowers a model's tests and tallies to expressions on the fields of a Program.

#ifndef ESPALIER_CODEGEN_CONDITION_LOWERING_H_
#define ESPALIER_CODEGEN_CONDITION_LOWERING_H_

#include <map>

#include "codegen/ir.h"
#include "model/model.h"

namespace espalier {

class ConditionLowering {
 public:
  // `model` and `program` must outlive this object. `program` has a field for each tested option,
  // and receives the functions that the returned expressions call.
  ConditionLowering(const Model& model, ir::Program& program) : model_(model), program_(program) {}

  // Returns whether the result of `test` is `outcome`, for a configuration within the domain.
  ir::Expression LowerTest(const Test& test, bool outcome = true);

  // Returns whether the operand of `test` has a value.
  ir::Expression LowerHasValue(const Test& test) const;

  // Returns a call that computes the sum of tally `index`.
  ir::Expression LowerTally(int index);

  // Returns whether the option of `interval` is within it, for any configuration.
  ir::Expression LowerInterval(const KeyInterval& interval);

  // Returns whether the option of `gap` is strictly between its ends.
  ir::Expression LowerGap(const Gap& gap);

 private:
  ir::Expression LowerSetTest(const Test& test);
  ir::Expression LowerTerm(const Term& term);

  const Model& model_;
  ir::Program& program_;
  std::map<Test, ir::Expression> set_calls_;
  std::map<int, ir::Expression> tally_calls_;
};

// Returns whether `field` holds a value outside the measured domain of its option.
ir::Expression LowerDomainViolation(const ir::Field& field);

}  // namespace espalier

#endif  // ESPALIER_CODEGEN_CONDITION_LOWERING_H_
