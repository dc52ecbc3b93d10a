#include "trainer/measure/specialize.h"

#include <algorithm>
#include <functional>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "trainer/input/tables/table_file.h"
#include "trainer/learn/certificate.h"
#include "trainer/measure/campaign_dataset.h"
#include "trainer/measure/measurement_targets.h"
#include "trainer/measure/process/placeholders.h"
#include "trainer/measure/selection/rounds.h"
#include "trainer/space/formats/space_file.h"
#include "trainer/space/sampling/sampler.h"
#include "trainer/space/solving/constraint_conflict.h"
#include "trainer/space/substitutions.h"

namespace espalier {
namespace {

absl::StatusOr<MeasurementBudget> SplitMeasurementBudget(const SpecializeRequest& request) {
  if (!request.training.safety) return MeasurementBudget{request.budget};
  const size_t held_out_count = request.budget / 2;
  const size_t min_accepted = ComputeMinAcceptedRows(*request.training.safety);
  if (held_out_count > min_accepted) return MeasurementBudget{request.budget, held_out_count};
  return FailedPreconditionError(
      "%s holds out half of the budget and requires %d accepted held-out rows; raise %s to at "
      "least %d divided by the fraction of acceptable configurations",
      FormatParameter("safety"), min_accepted, FormatParameter("budget"), 2 * min_accepted);
}

absl::StatusOr<std::vector<Point>> ParseIncludedPoints(Table table, const Space& space) {
  for (Column& column : table.columns) {
    column.RestoreText();
    if (space.MatchOption(column.name) >= 0) continue;
    if (const std::string suggestion = FormatSuggestion(column.name, space.GetOptionNames());
        !suggestion.empty())
      return NotFoundError("%s: %s is not an option of %s%s", table.path, QuoteString(column.name),
                           space.path, suggestion);
  }
  ApplySubstitutions(space, table);
  std::vector<Point> points(table.row_count(), Point(space.options().size(), UINT16_MAX));
  for (int row = 0; row < table.row_count(); ++row) {
    Point& point = points[row];
    for (const Column& column : table.columns) {
      const int option = space.MatchOption(column.name);
      if (option < 0) continue;
      point[option] = space.options()[option].FindValue(column.cell(row));
      if (point[option] == UINT16_MAX)
        return InvalidArgumentError("%s: %s is not a value of %s in %s",
                                    table.FormatRowLocation(row), QuoteString(column.cell(row)),
                                    QuoteString(column.name), space.path);
    }
    space.ApplySubstitutions(point);
    if (const auto unset = std::ranges::find(point, UINT16_MAX); unset != point.end())
      return NotFoundError("%s has no column for %s, which has no default", table.path,
                           QuoteString(space.options()[unset - point.begin()].name));
    if (const std::string conflict = ExplainConstraintConflict(space, space.GetLiterals(point));
        !conflict.empty())
      return InvalidArgumentError("%s is not valid in the space, as it violates:%s",
                                  table.FormatRowLocation(row), conflict);
  }
  return points;
}

// Returns the journal's configurations as targets. The journal was opened with the checksum of
// `space`, so its keys are points of `space`.
std::vector<proto::MeasurementTarget> GetJournaledTargets(const Journal& journal,
                                                          const Space& space) {
  std::vector<proto::MeasurementTarget> targets;
  for (const std::string& key : journal.GetKeys()) {
    if (const std::optional<Point> point = ParseJournalKey(space, key))
      targets.push_back(MakeMeasurementTarget(space, *point));
  }
  return targets;
}

std::vector<proto::MeasurementTarget> MakePlanTargets(const SamplingPlan& plan,
                                                      const Space& space) {
  return plan.points |
         std::views::transform(std::bind_front(MakeMeasurementTarget, std::cref(space))) |
         std::ranges::to<std::vector>();
}

}  // namespace

absl::StatusOr<std::vector<Objective>> ParseRequestObjectives(const SpecializeRequest& request,
                                                              const proto::MeasurementSpec& spec) {
  absl::StatusOr<std::vector<Objective>> objectives =
      ParseObjectives(request.objectives, GetMetricColumns(spec));
  if (!objectives.ok())
    return InvalidArgumentError("%s. Each %s, such as size=file:PATH, makes a column",
                                objectives.status().message(), FormatParameter("metric"));
  return objectives;
}

absl::Status WriteMeasurements(const SpecializeRequest& request, const Results& results,
                               Runner& runner, const Observer& observer) {
  const Journal& journal = runner.campaign().journal;
  if (const int64_t unused_count = static_cast<int64_t>(journal.size()) - results.table.row_count();
      unused_count > 0)
    observer.note("the journal also keeps " + FormatCount(unused_count, "configuration") +
                  " from other objectives, seeds or budgets");
  RETURN_IF_ERROR(runner.WriteResults(results));
  observer.note(absl::StrCat("the measurements are in ", request.table_path,
                             "; the same command with a larger ", FormatParameter("budget"),
                             " builds on them"));
  return absl::OkStatus();
}

absl::StatusOr<Dataset> MeasureSpaceInRounds(const SpecializeRequest& request, Launchers launchers,
                                             const Observer& observer) {
  ASSIGN_OR_RETURN(proto::MeasurementSpec spec, MakeMeasurementSpec(request.campaign));
  ASSIGN_OR_RETURN(std::vector<Objective> objectives, ParseRequestObjectives(request, spec));
  ASSIGN_OR_RETURN(MeasurementBudget budget, SplitMeasurementBudget(request));
  ASSIGN_OR_RETURN(Table included,
                   request.include_path.empty() ? Table() : ReadTable(request.include_path, ""));
  ASSIGN_OR_RETURN(const Space space,
                   ReadSpace(request.space_path, CollectRequiredValues(included)));
  ASSIGN_OR_RETURN(budget.included, ParseIncludedPoints(std::move(included), space));
  if (budget.included.size() + budget.held_out_count > budget.total_count)
    return InvalidArgumentError("%s has more rows than %s allows", request.include_path,
                                FormatParameter("budget"));
  ASSIGN_OR_RETURN(const Circuit circuit, CompileCircuitOrError(space));
  SetSpecOptions(space, spec);
  ASSIGN_OR_RETURN(Runner runner, Runner::Open(request.campaign, spec, {request.table_path},
                                               std::move(launchers), observer));
  RETURN_IF_ERROR(runner.ResumeCampaign(GetJournaledTargets(runner.campaign().journal, space)));
  const auto measure_plan = [&](const SamplingPlan& plan) -> absl::StatusOr<Table> {
    const std::vector<proto::MeasurementTarget> targets = MakePlanTargets(plan, space);
    RETURN_IF_ERROR(Placeholders(spec).ValidateUsage(targets));
    RETURN_IF_ERROR(runner.MeasureTargets(
        targets, circuit.count() > budget.total_count ? budget.total_count - targets.size() : 0));
    return CollectResults(runner.campaign(), targets, plan.draws, request.table_path);
  };
  ASSIGN_OR_RETURN(const SamplingPlan plan, RunSamplingRounds(space, circuit, objectives, budget,
                                                              request.training.seed, measure_plan));
  ASSIGN_OR_RETURN(Table table, measure_plan(plan));
  RETURN_IF_ERROR(WriteMeasurements(
      request, TabulateResults(runner.campaign(), MakePlanTargets(plan, space), plan.draws), runner,
      observer));
  return MakeCampaignDataset(std::move(table), spec, objectives, request.columns, &space,
                             request.training.seed);
}

}  // namespace espalier
