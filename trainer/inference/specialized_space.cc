#include "trainer/inference/specialized_space.h"

#include <algorithm>

#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "model/metadata.h"
#include "trainer/inference/graph_formulas.h"
#include "trainer/inference/space_binding.h"
#include "trainer/space/solving/solver.h"

namespace espalier {
namespace {

// Adds to `cnf` the guards and gaps that it does not already imply. Each is first encoded in a copy
// of `cnf`, so that a redundant guard adds no auxiliary variables.
void AddGuards(const SpaceBinding& binding, GraphEncoder& encoder, Cnf& cnf, int origin) {
  Cnf trial_cnf = cnf;
  GraphEncoder trial_encoder(binding, trial_cnf);
  Solver solver;
  size_t added_count = 0;
  const auto add_guard = [&](const auto& guard) {
    const Formula trial = trial_encoder.EncodeViolation(guard);
    const Literals assumptions =
        trial.is_disjunction ? Literals{trial_cnf.DefineLiteral(trial)} : trial.literals;
    for (; added_count < trial_cnf.clauses().size(); ++added_count)
      solver.AddClause(trial_cnf.clauses()[added_count].literals);
    if (!solver.RefutesWithinLimit(assumptions))
      cnf.RequireFormula(NegateFormula(encoder.EncodeViolation(guard)), origin);
  };
  const ModelEvaluator& evaluator = binding.evaluator();
  for (const Guard* guard : evaluator.GetActiveGuards()) add_guard(*guard);
  if (!evaluator.waivers().extrapolate) std::ranges::for_each(evaluator.model().gaps, add_guard);
}

// Removes a literal from a cube in `forbidden` if no accepted configuration satisfies the others.
void MinimizeCubes(const Cnf& cnf, std::vector<Literals>& forbidden) {
  Solver solver(cnf);
  for (const Literals& cube : forbidden) solver.AddClause(NegateFormula({cube}).literals);
  for (Literals& cube : forbidden) {
    for (size_t i = 0; i < cube.size();) {
      Literals reduced = cube;
      reduced.erase(reduced.begin() + static_cast<ptrdiff_t>(i));
      if (solver.RefutesWithinLimit(reduced)) {
        cube = std::move(reduced);
      } else {
        ++i;
      }
    }
    std::ranges::sort(cube, {}, [](int literal) { return std::abs(literal); });
  }
}

// Removes the cubes of `forbidden` that `cnf` and the other cubes already exclude, longest first. A
// selector variable enables each cube's clause, so that one incremental solver suffices.
void RemoveImpliedCubes(const Cnf& cnf, std::vector<Literals>& forbidden) {
  std::ranges::stable_sort(forbidden, {}, &Literals::size);
  Solver solver(cnf);
  Literals selectors;
  for (const Literals& cube : forbidden) {
    selectors.push_back(cnf.variable_count() + 1 + static_cast<int>(selectors.size()));
    Literals clause = NegateFormula({cube}).literals;
    clause.push_back(-selectors.back());
    solver.AddClause(clause);
  }
  for (size_t i = forbidden.size(); i-- > 0;) {
    const int selector = selectors.back();
    selectors.pop_back();
    Literals assumptions = selectors;
    assumptions.append_range(forbidden[i]);
    const bool is_implied = solver.RefutesWithinLimit(assumptions);
    solver.AddClause({is_implied ? -selector : selector});
    if (is_implied) forbidden.erase(forbidden.begin() + static_cast<ptrdiff_t>(i));
  }
}

}  // namespace

absl::StatusOr<SpecializedSpace> SpecializeSpace(const Space& space, const Model& model,
                                                 const Waivers& waivers) {
  ASSIGN_OR_RETURN(const ModelEvaluator evaluator, ModelEvaluator::Create(model, 0, waivers));
  ASSIGN_OR_RETURN(const SpaceBinding binding, SpaceBinding::Create(evaluator, space));
  SpecializedSpace result = {space, space.cnf.clauses().size(),
                             FormatObjective(evaluator.profile())};
  Cnf& cnf = result.space.cnf;
  GraphEncoder encoder(binding, cnf);
  std::vector<Literals> forbidden;
  for (const int literal : binding.FindUnmeasuredLiterals()) forbidden.push_back({literal});
  for (Region& region : binding.ListRegions()) {
    if (region.verdict == Verdict::kAccept) continue;
    for (const PathStep& step : region.tally_steps)
      region.literals.push_back(encoder.EncodeStep(step));
    forbidden.push_back(std::move(region.literals));
  }
  if (cnf.overflowed())
    return ResourceExhaustedError(
        "the tallies are too large to encode as constraints; train with %s, which uses no tallies",
        FormatParameter("strategy", "specialized"));
  MinimizeCubes(cnf, forbidden);
  RemoveImpliedCubes(cnf, forbidden);
  const int origin = result.space.AddOrigin("the model", result.objective);
  for (const Literals& cube : forbidden) cnf.RequireFormula(NegateFormula({cube}), origin);
  AddGuards(binding, encoder, cnf, origin);
  if (cnf.overflowed())
    return ResourceExhaustedError(
        "the guards are too large to encode as constraints; omit them with %s",
        FormatParameter("extrapolate"));
  if (Solver(cnf).RefutesWithinLimit({})) {
    return InvalidArgumentError(
        "the model accepts no configuration of %s. If the space has unmeasured options that do not "
        "affect the metrics, list them in %s",
        space.path, FormatParameter("ignore"));
  }
  return result;
}

}  // namespace espalier
