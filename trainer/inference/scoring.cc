#include "trainer/inference/scoring.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "model/metadata.h"
#include "trainer/inference/confusion.h"
#include "trainer/inference/explanation.h"
#include "trainer/inference/rules/result_messages.h"
#include "trainer/inference/table_check.h"
#include "trainer/input/tables/outcomes.h"

namespace espalier {
namespace {

// Returns the column roles and failure values that were used in training.
OutcomeRoles GetOutcomeRoles(const Model& model, const proto::TrainingRecord& record) {
  OutcomeRoles roles = {model.waived,
                        std::vector(record.failed_values().begin(), record.failed_values().end())};
  for (const Option& option : model.options) roles.non_outcome_columns.push_back(option.name);
  return roles;
}

absl::Status ScoreProfile(const Model& model, int profile, const Table& table,
                          const Waivers& waivers, proto::ModelResult& result) {
  const std::vector<Clause> clauses = GetClauses(model.profiles[profile]);
  if (clauses.empty()) {
    return InvalidArgumentError(
        "the model was stripped of its objective; evaluate the one that `train` wrote");
  }
  ASSIGN_OR_RETURN(Outcomes outcomes,
                   ReadOutcomes(table, {{"", clauses}},
                                GetOutcomeRoles(model, result.profiles(profile).training())));
  ASSIGN_OR_RETURN(const ModelEvaluator evaluator, ModelEvaluator::Create(model, profile, waivers));
  ASSIGN_OR_RETURN(const TableEvaluations checked,
                   CheckTable(evaluator, table, /*absent_is_off=*/true));
  const int64_t skipped_count = std::ranges::count(outcomes.measured, 0);
  const std::vector<int> rows = outcomes.MergeDuplicateRows(checked.configuration_hashes);
  const std::vector<uint8_t> acceptable = outcomes.ComputeAcceptableMask(clauses);
  ConfusionMatrix confusion;
  std::vector<int> unsupported_rows;
  for (size_t i = 0; i < rows.size(); ++i) {
    confusion.AddVerdict(checked.evaluations[rows[i]].decision.verdict, acceptable[i] != 0);
    if (checked.evaluations[rows[i]].leaf == nullptr) unsupported_rows.push_back(rows[i]);
  }
  if (const int64_t duplicate_count = table.row_count() - skipped_count - std::ssize(rows);
      duplicate_count > 0)
    result.add_notes(absl::StrCat("merged ", FormatCount(duplicate_count, "row"),
                                  " into others of the same configuration"));
  if (confusion.row_count() == 0)
    return InvalidArgumentError("%s has no row with a measurement", table.path);
  if (skipped_count > 0) {
    result.add_notes(
        absl::StrCat("skipped ", FormatCount(skipped_count, "row"), " with no measurement"));
  }
  if (!unsupported_rows.empty()) {
    result.add_notes(absl::StrCat(
        "unknown for want of measurements: ", FormatCount(std::ssize(unsupported_rows), "row"),
        "; the first is ", table.FormatRowLocation(unsupported_rows[0]), ", where ",
        DescribeUnknownVerdict(model, checked.evaluations[unsupported_rows[0]])));
  }
  *result.mutable_profiles(profile)->mutable_scores() = ToScores(confusion);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<proto::ModelResult> ScoreModel(const Model& model, const Table& table,
                                              const Waivers& waivers) {
  proto::ModelResult summary = SummarizeModel(model);
  for (int profile = 0; profile < summary.profiles_size(); ++profile) {
    RETURN_IF_ERROR(ScoreProfile(model, profile, table, waivers, summary));
    if (summary.profiles(profile).training().has_certificate() &&
        (waivers.extrapolate || !waivers.ignored.empty()))
      summary.add_notes(absl::StrCat("the certificate does not cover ", FormatParameter("ignore"),
                                     " or ", FormatParameter("extrapolate")));
  }
  return summary;
}

}  // namespace espalier
