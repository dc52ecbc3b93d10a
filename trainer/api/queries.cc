// Implements the functions of espalier/queries.h.

#include "espalier/queries.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "espalier/enum_names.h"
#include "model/metadata.h"
#include "trainer/api/preconditions.h"
#include "trainer/inference/estimates/attribution.h"
#include "trainer/inference/rules/result_messages.h"
#include "trainer/inference/scoring.h"
#include "trainer/inference/table_check.h"
#include "trainer/input/tables/config_column.h"
#include "trainer/input/tables/csv_writer.h"
#include "trainer/input/tables/table_file.h"

namespace espalier::api {
namespace {

absl::StatusOr<Configuration> LoadQueryConfiguration(const QueryRequest& request) {
  const auto& [path, section, absent_is_off] = request.input;
  if (path.empty() && request.settings.empty())
    return InvalidArgumentError("give a configuration: a FILE, %s NAME=VALUE, or %s ROWS.csv",
                                FormatParameter("set"), FormatParameter("table"));
  ASSIGN_OR_RETURN(const std::shared_ptr<Configuration> configuration,
                   path.empty() ? MakeConfiguration({}, absent_is_off)
                                : LoadConfiguration(path, section, absent_is_off));
  for (const std::string& setting : request.settings)
    RETURN_IF_ERROR(ParseSetting(setting, *configuration));
  return std::move(*configuration);
}

// Returns null if `request` has no baseline.
absl::StatusOr<std::shared_ptr<Configuration>> LoadQueryBaseline(const QueryRequest& request) {
  if (request.baseline_path == "-" && request.input.path == "-")
    return InvalidArgumentError("only one of the two files can be standard input");
  if (request.baseline_path.empty()) return nullptr;
  return LoadConfiguration(request.baseline_path, request.input.section,
                           request.input.absent_is_off);
}

absl::StatusOr<std::shared_ptr<Table>> LoadQueryTable(const QueryRequest& request) {
  if (!request.input.section.empty())
    return InvalidArgumentError("%s is for a FILE, and not for %s", FormatParameter("at"),
                                FormatParameter("table"));
  ASSIGN_OR_RETURN(std::shared_ptr<Table> table,
                   LoadTable(request.table_path, request.config_column));
  if (request.input.absent_is_off && table->extents.empty())
    return InvalidArgumentError("with %s, %s is for the files of %s", FormatParameter("table"),
                                FormatParameter("absent_is_off"), FormatParameter("config_column"));
  return table;
}

proto::CheckResult ToCheckResult(const ModelEvaluator& evaluator, const Evaluation& evaluation) {
  proto::CheckResult result;
  result.set_verdict(GetEnumName(evaluation.decision.verdict));
  result.set_reason(GetEnumName(evaluation.decision.reason));
  if (evaluation.leaf == nullptr) {
    proto::Finding& finding = *result.add_findings();
    if (evaluation.guard == nullptr) finding.set_option(EscapeControlCharacters(evaluation.option));
    finding.set_message(DescribeUnknownVerdict(evaluator.model(), evaluation));
    return result;
  }
  result.mutable_rule()->set_number(evaluation.rule);
  if (!evaluator.profile().is_stripped()) {
    result.mutable_rule()->set_probability(evaluation.leaf->probability);
    result.mutable_rule()->set_rows(evaluation.leaf->row_count);
  }
  return result;
}

absl::StatusOr<TableVerdicts> CheckRows(const ModelEvaluator& evaluator, const Table& table,
                                        bool absent_is_off, const Observer& observer) {
  ASSIGN_OR_RETURN(const TableEvaluations checked, CheckTable(evaluator, table, absent_is_off));
  std::ranges::for_each(checked.notes, observer.note);
  TableVerdicts verdicts;
  verdicts.summary.set_profile(evaluator.profile().name);
  verdicts.summary.set_objective(FormatObjective(evaluator.profile()));
  absl::flat_hash_map<std::tuple<int, Reason, const Guard*, const void*>, size_t> result_indices;
  for (const auto& [line, evaluation] : std::views::zip(table.lines, checked.evaluations)) {
    const auto [entry, is_new] = result_indices.try_emplace(
        {evaluation.rule, evaluation.decision.reason, evaluation.guard, evaluation.option.data()},
        verdicts.results.size());
    if (is_new) verdicts.results.push_back(ToCheckResult(evaluator, evaluation));
    verdicts.rows.push_back({line, entry->second});
    CountVerdict(evaluation.decision.verdict, *verdicts.summary.mutable_counts());
  }
  return verdicts;
}

// A predictor, with the evaluator that it points to.
struct OwnedPredictor {
  std::shared_ptr<const ModelEvaluator> evaluator;
  Predictor predictor = Predictor(*evaluator);
};

// Fails if `model` has no estimators, or if `old` is not null and has no estimate. If the two were
// read from the files of `request`, errors name those files.
absl::StatusOr<OwnedPredictor> MakePredictor(const Model& model, const Waivers& waivers,
                                             const Configuration* old,
                                             const QueryRequest* request = nullptr) {
  if (model.estimators.size() == 0)
    return NotFoundError("%sthe model has no estimates; train it with %s",
                         request ? EscapeControlCharacters(request->model.path) + ": " : "",
                         FormatParameter("metric"));
  ASSIGN_OR_RETURN(ModelEvaluator evaluator, ModelEvaluator::Create(model, 0, waivers));
  OwnedPredictor owned = {std::make_shared<ModelEvaluator>(std::move(evaluator))};
  if (old != nullptr)
    RETURN_IF_ERROR(
        PrependLocation(FormatParameter("from") +
                            (request ? " " + EscapeControlCharacters(request->baseline_path) : ""),
                        owned.predictor.SetBaseline(*old)));
  return owned;
}

Predictions ToPredictions(const Model& model, const std::vector<IntervalEstimate>& estimates,
                          const std::vector<std::string>& notes = {}) {
  Predictions predictions = {.metrics = model.estimators.stored().per_metric() |
                                        std::views::transform(&proto::Estimator::metric) |
                                        std::ranges::to<std::vector>(),
                             .values = {},
                             .notes = notes};
  for (const auto& [value, low, high] : estimates)
    predictions.values.append_range(std::array{value, low, high});
  return predictions;
}

}  // namespace

absl::StatusOr<proto::CheckResult> Check(const Model& model, const Configuration& configuration,
                                         const Waivers& waivers, const Configuration* old) {
  ASSIGN_OR_RETURN(const ModelEvaluator evaluator, MakeEvaluator(model, waivers));
  return ExplainWithEstimates(evaluator, configuration, old);
}

absl::StatusOr<proto::CheckResult> CheckFile(const QueryRequest& request) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Model> model, LoadSelectedModel(request.model));
  ASSIGN_OR_RETURN(const Configuration configuration, LoadQueryConfiguration(request));
  ASSIGN_OR_RETURN(const std::shared_ptr<Configuration> old, LoadQueryBaseline(request));
  return Check(*model, configuration, request.waivers, old.get());
}

absl::StatusOr<Verdicts> Check(const Model& model, const Table& table, const Waivers& waivers) {
  ASSIGN_OR_RETURN(const ModelEvaluator evaluator, MakeEvaluator(model, waivers));
  Verdicts columns;
  const Observer observer = {
      .note = [&](const std::string& note) { columns.notes.push_back(note); }};
  ASSIGN_OR_RETURN(const TableVerdicts verdicts,
                   CheckRows(evaluator, table, /*absent_is_off=*/false, observer));
  for (const TableVerdicts::Row& row : verdicts.rows) {
    const proto::CheckResult& result = verdicts.results[row.result_index];
    columns.verdicts.push_back(GetVerdict(result));
    columns.reasons.push_back(GetReason(result));
    columns.probabilities.push_back(result.rule().has_probability() ? result.rule().probability()
                                                                    : NAN);
  }
  return columns;
}

absl::StatusOr<TableVerdicts> CheckTableFile(const QueryRequest& request,
                                             const Observer& observer) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Model> model, LoadSelectedModel(request.model));
  ASSIGN_OR_RETURN(const ModelEvaluator evaluator, MakeEvaluator(*model, request.waivers));
  if (!request.baseline_path.empty())
    return InvalidArgumentError(
        "%s explains the verdict on one configuration; for a table of changes, use `espalier "
        "predict`",
        FormatParameter("from"));
  observer.stage("checking " + EscapeControlCharacters(request.table_path));
  ASSIGN_OR_RETURN(const std::shared_ptr<Table> table, LoadQueryTable(request));
  return CheckRows(evaluator, *table, request.input.absent_is_off, observer);
}

absl::StatusOr<proto::PredictResult> Predict(const Model& model, const Configuration& configuration,
                                             const Waivers& waivers, const Configuration* old) {
  ASSIGN_OR_RETURN(const OwnedPredictor owned, MakePredictor(model, waivers, old));
  return owned.predictor.PredictMetrics(configuration);
}

absl::StatusOr<Predictions> Predict(const Model& model, const Table& table, const Waivers& waivers,
                                    const Configuration* old) {
  ASSIGN_OR_RETURN(const OwnedPredictor owned, MakePredictor(model, waivers, old));
  ASSIGN_OR_RETURN(const TableEstimates rows,
                   owned.predictor.PredictMetrics(table, /*absent_is_off=*/false));
  return ToPredictions(model, rows.estimates, rows.notes);
}

absl::StatusOr<FilePredictions> PredictFile(const QueryRequest& request, const Observer& observer) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Model> model,
                   LoadSelectedModel(request.model, ModelUse::kAny));
  ASSIGN_OR_RETURN(const std::shared_ptr<Configuration> old, LoadQueryBaseline(request));
  ASSIGN_OR_RETURN(const OwnedPredictor owned,
                   MakePredictor(*model, request.waivers, old.get(), &request));
  if (request.table_path.empty()) {
    ASSIGN_OR_RETURN(const Configuration configuration, LoadQueryConfiguration(request));
    proto::PredictResult result = owned.predictor.PredictMetrics(configuration);
    std::vector<IntervalEstimate> estimates(model->estimators.size(), kNoEstimate);
    for (const auto& [i, estimate] : std::views::enumerate(result.estimates()))
      estimates[i] = {estimate.value(), estimate.low(), estimate.high()};
    return FilePredictions{ToPredictions(*model, estimates),
                           [result = std::move(result)](int) { return result; }};
  }
  ASSIGN_OR_RETURN(const std::shared_ptr<Table> table, LoadQueryTable(request));
  ASSIGN_OR_RETURN(TableEstimates rows,
                   owned.predictor.PredictMetrics(*table, request.input.absent_is_off));
  std::ranges::for_each(rows.notes, observer.note);
  Predictions numbers = ToPredictions(*model, rows.estimates, rows.notes);
  // The closure keeps `model` and `table` alive, because `owned` and `rows` point into them.
  auto get_result = [model, owned, table, rows = std::move(rows)](int row) {
    proto::PredictResult result = owned.predictor.ToResult(rows, row);
    result.set_line(static_cast<int>(table->lines[row]));
    return result;
  };
  return FilePredictions{std::move(numbers), std::move(get_result), table->row_count()};
}

std::string FormatCsvHeader(const Predictions& predictions) {
  std::vector<std::string> header;
  for (const std::string& metric : predictions.metrics)
    header.insert(header.end(), {metric, metric + "_low", metric + "_high"});
  return FormatCsvLine(header);
}

absl::StatusOr<proto::ModelResult> Evaluate(const Model& model, const Table& table,
                                            const Waivers& waivers) {
  RETURN_IF_ERROR(RequireBudget(model));
  return ScoreModel(model, table, waivers);
}

absl::StatusOr<proto::ModelResult> EvaluateFile(const EvaluateRequest& request,
                                                const Observer& observer) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Model> model, LoadSelectedModel(request.model));
  observer.stage("checking " + EscapeControlCharacters(request.data_path));
  ASSIGN_OR_RETURN(Table table, ReadTable(request.data_path, request.config_column));
  if (const std::string& column = model->profiles[0].record.config_column();
      request.config_column.empty() && table.FindColumn(column) != nullptr)
    RETURN_IF_ERROR(ExpandConfigColumn(column, table));
  ASSIGN_OR_RETURN(proto::ModelResult result, Evaluate(*model, table, request.waivers));
  result.set_model(EscapeControlCharacters(request.model.path));
  std::ranges::for_each(result.notes(), observer.note);
  return result;
}

}  // namespace espalier::api
