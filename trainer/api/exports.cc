// Implements the functions of espalier/exports.h.

#include "espalier/exports.h"

#include <filesystem>

#include "base/files.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "codegen/compile.h"
#include "codegen/constraint_formats.h"
#include "codegen/identifiers.h"
#include "trainer/api/preconditions.h"
#include "trainer/inference/estimates/summary.h"
#include "trainer/inference/ranges/safe_ranges.h"
#include "trainer/inference/remaining_space.h"
#include "trainer/inference/rules/dot.h"
#include "trainer/inference/rules/result_messages.h"
#include "trainer/report/report.h"
#include "trainer/space/formats/space_file.h"

namespace espalier::api {
namespace {

// Returns the space at `path` with the rules of `model` added, and sets the remainder of `result`.
absl::StatusOr<SpecializedSpace> AddRulesToSpace(const Model& model, const std::string& path,
                                                 const Waivers& waivers,
                                                 proto::ModelResult& result) {
  RETURN_IF_ERROR(RequireBudget(model));
  RETURN_IF_ERROR(RequireOneProfile(model));
  ASSIGN_OR_RETURN(const Space space, ReadSpace(path));
  ASSIGN_OR_RETURN(SpecializedSpace specialized, SpecializeSpace(space, model, waivers));
  *result.mutable_remainder() = FindRemainder(space, specialized.space);
  return specialized;
}

absl::StatusOr<std::string> FormatConstraints(const SpecializedSpace& specialized, Format format) {
  if (format == Format::kDimacs) return PrintDimacs(specialized);
  if (format == Format::kUvl) return PrintUvl(specialized);
  if (format == Format::kKconfig) return PrintKconfig(specialized);
  return InvalidArgumentError("rules cannot be exported with %s",
                              FormatParameter("format", GetEnumName(format)));
}

absl::StatusOr<std::string> FormatSafeRanges(const Model& model, const RulesRequest& request,
                                             Format format) {
  if (request.waivers.extrapolate || !request.waivers.ignored.empty())
    return InvalidArgumentError("safe ranges cover only measured values; omit %s and %s",
                                FormatParameter("ignore"), FormatParameter("extrapolate"));
  ASSIGN_OR_RETURN(const ModelEvaluator evaluator, MakeEvaluator(model, {}));
  ASSIGN_OR_RETURN(const Space space,
                   request.space_path.empty() ? Space() : ReadSpace(request.space_path));
  ASSIGN_OR_RETURN(const std::shared_ptr<Configuration> around,
                   request.around.path.empty()
                       ? std::shared_ptr<Configuration>()
                       : LoadConfiguration(request.around.path, request.around.section,
                                           request.around.absent_is_off));
  ASSIGN_OR_RETURN(const Box box, FindSafeRanges(evaluator, space, around.get()));
  return format == Format::kRanges ? FormatRangeTable(evaluator, box)
                                   : FormatJsonSchema(evaluator, box);
}

}  // namespace

proto::ModelResult Rules(const Model& model) {
  proto::ModelResult result = SummarizeModel(model);
  for (int i = 0; i < result.profiles_size(); ++i)
    AddRules(model, model.profiles[i], *result.mutable_profiles(i));
  return result;
}

absl::StatusOr<RulesExport> ExportRules(const RulesRequest& request, Format format,
                                        const Observer& observer) {
  ASSIGN_OR_RETURN(const std::shared_ptr<Model> model, LoadSelectedModel(request.model));
  if (format == Format::kRanges || format == Format::kJsonSchema) {
    observer.stage("widening the ranges");
    ASSIGN_OR_RETURN(std::string text, FormatSafeRanges(*model, request, format));
    return RulesExport{.text = std::move(text)};
  }
  if (!request.around.path.empty())
    return InvalidArgumentError("%s requires %s or json-schema", FormatParameter("around"),
                                FormatParameter("format", "ranges"));
  if (format == Format::kDot) return RulesExport{.text = FormatDot(*model)};
  const bool is_message = format == Format::kText || format == Format::kJson;
  RulesExport rules = {is_message ? Rules(*model) : proto::ModelResult()};
  rules.result.set_model(request.model.path);
  if (request.space_path.empty()) {
    if (is_message) return rules;
    return InvalidArgumentError("%s adds the rules to a space; name it with %s",
                                FormatParameter("format", GetEnumName(format)),
                                FormatParameter("space"));
  }
  observer.stage("adding the rules to " + EscapeControlCharacters(request.space_path));
  ASSIGN_OR_RETURN(const SpecializedSpace specialized,
                   AddRulesToSpace(*model, request.space_path, request.waivers, rules.result));
  ASSIGN_OR_RETURN(rules.text, is_message ? "" : FormatConstraints(specialized, format));
  return rules;
}

absl::StatusOr<std::string> Report(const Model& model, const std::string& space,
                                   const Waivers& waivers, const std::string& title) {
  proto::ModelResult result = Rules(model);
  SummarizeEstimators(model, result);
  result.set_model(EscapeControlCharacters(title));
  if (!space.empty()) RETURN_IF_ERROR(AddRulesToSpace(model, space, waivers, result).status());
  return RenderReport(model, result);
}

absl::Status WriteReport(const ReportRequest& request) {
  RETURN_IF_ERROR(
      ValidateOutputPath(request.output_path, {request.model.path, request.space_path}));
  ASSIGN_OR_RETURN(const std::shared_ptr<Model> model,
                   LoadSelectedModel(request.model, ModelUse::kAny));
  ASSIGN_OR_RETURN(const std::string page,
                   Report(*model, request.space_path, request.waivers, request.model.path));
  return WriteFile(request.output_path, page);
}

absl::StatusOr<std::string> Compile(const Model& model, CompileOptions options,
                                    const std::string& path) {
  if (options.autoconf && options.emit != Emit::kPredicate && options.emit != Emit::kC)
    return InvalidArgumentError("%s requires %s or %s", FormatParameter("autoconf"),
                                FormatParameter("emit", "predicate"), FormatParameter("emit", "c"));
  if (options.rules_only && (options.all_options || options.estimates))
    return InvalidArgumentError("%s cannot be combined with %s or %s",
                                FormatParameter("rules_only"), FormatParameter("all_options"),
                                FormatParameter("estimates"));
  if (!options.estimates) RETURN_IF_ERROR(RequireBudget(model));
  if (options.autoconf) RETURN_IF_ERROR(RequireOneProfile(model));
  if (options.autoconf && !HasBudget(model))
    return InvalidArgumentError(
        "%s stops a build that misses a budget, and the model has none; give one with %s",
        FormatParameter("autoconf"), FormatParameter("limit"));
  if (options.name_space.empty())
    options.name_space = DeriveNamespace(std::filesystem::path(path).stem().string());
  return CompileModel(model, options);
}

absl::Status CompileFile(const CompileRequest& request) {
  RETURN_IF_ERROR(ValidateOutputPath(request.output_path, {request.model.path}));
  ASSIGN_OR_RETURN(
      const std::shared_ptr<Model> model,
      LoadSelectedModel(request.model,
                        request.options.estimates ? ModelUse::kAny : ModelUse::kVerdicts));
  RETURN_IF_ERROR(RequireMatchingStamp(*model, {.stamp = request.stamp}));
  ASSIGN_OR_RETURN(const std::string contents,
                   Compile(*model, request.options, request.output_path));
  return WriteFile(request.output_path, contents);
}

}  // namespace espalier::api
