// Builds a valid configuration from a list of preferred literals, in decreasing order of priority.

#ifndef ESPALIER_TRAINER_SPACE_SAMPLING_COMPLETER_H_
#define ESPALIER_TRAINER_SPACE_SAMPLING_COMPLETER_H_

#include "trainer/space/solving/propagator.h"
#include "trainer/space/solving/solver.h"
#include "trainer/space/space.h"

namespace espalier {

// Applies preferences greedily with unit propagation. The SAT solver is called only on a conflict,
// to learn a clause that is kept for later configurations.
class Completer {
 public:
  // `space` must have a valid configuration and outlive the completer.
  explicit Completer(const Space& space);

  // The literals that the preferences so far imply. A later conflict may retract some of them.
  const Propagator& propagator() const { return propagator_; }

  // Makes `literal` true, unless that conflicts with the constraints and the earlier preferences.
  void AddPreference(int literal);

  // Returns a valid configuration and clears the preferences. Unassigned options are off, or have
  // their first value, where the constraints allow.
  Point CompletePoint();

  // Returns whether a valid configuration satisfies all `literals`. Requires no pending
  // preferences.
  bool IsSatisfiable(const Literals& literals);

  // Returns the literals that unit propagation derives from `literal`. Requires no pending
  // preferences.
  Literals GetImpliedLiterals(int literal);

 private:
  // Assigns `literal`, or else its negation. Returns false if both cause a conflict.
  bool ApplyPreference(int literal);
  void ResolveConflict();
  void ClearDecisions();
  void LearnClause(const Literals& assumptions);

  const Space& space_;
  Propagator propagator_;
  Solver solver_;
  size_t root_trail_size_;  // Trail size before any preference.
  Literals preferences_;
  Literals decisions_;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_SPACE_SAMPLING_COMPLETER_H_
