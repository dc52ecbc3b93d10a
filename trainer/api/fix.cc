// Implements Fix and FixFile.

#include "base/files.h"
#include "base/parameter.h"
#include "base/status.h"
#include "espalier/queries.h"
#include "trainer/api/preconditions.h"
#include "trainer/api/resolved_fix.h"
#include "trainer/inference/explanation.h"
#include "trainer/repair/config_writer.h"
#include "trainer/space/formats/space_file.h"
#include "trainer/space/substitutions.h"

namespace espalier::api {
namespace {

absl::StatusOr<ModelEvaluator> MakeFixEvaluator(const Model& model, const FixOptions& options) {
  RETURN_IF_ERROR(ValidateRanges({{"alternatives", options.alternatives, kAlternativeCountRange}}));
  ASSIGN_OR_RETURN(ModelEvaluator evaluator, MakeEvaluator(model, options.waivers));
  RETURN_IF_ERROR(RequireMatchingStamp(model, options.waivers));
  return evaluator;
}

absl::StatusOr<proto::FixResult> FindFixInSpace(const ModelEvaluator& evaluator,
                                                const Configuration& configuration,
                                                const FixOptions& options) {
  ASSIGN_OR_RETURN(const Space space,
                   options.space.empty()
                       ? Space()
                       : ReadSpace(options.space, CollectRequiredValues(configuration)));
  return FindFix(evaluator, space, {configuration, options.keep, options.alternatives});
}

absl::StatusOr<Configuration> ParseSourceText(const std::string& text,
                                              const ConfigurationSource& source) {
  ASSIGN_OR_RETURN(Configuration configuration,
                   ParseConfiguration(text, source.path, source.section));
  if (source.absent_is_off) configuration.extent = Extent::kAbsentIsOff;
  return configuration;
}

// Fixes `text` without Kconfig. If there is an output, checks that the edited text is accepted.
absl::StatusOr<FixedFile> FindUnresolvedFix(const ModelEvaluator& evaluator,
                                            const FixFileRequest& request,
                                            const std::string& text) {
  const ConfigurationSource& input = request.input;
  ASSIGN_OR_RETURN(const Configuration configuration, ParseSourceText(text, input));
  ASSIGN_OR_RETURN(const proto::FixResult result,
                   FindFixInSpace(evaluator, configuration, request.options));
  if (!result.found() || request.output_path.empty()) return FixedFile{result};
  const absl::StatusOr<std::string> fixed_text =
      ApplyChanges(text, input.path, result, input.section);
  RETURN_IF_ERROR(PrependLocation(input.path, fixed_text.status()));
  ASSIGN_OR_RETURN(const Configuration fixed, ParseSourceText(*fixed_text, input));
  if (IsAccepted(evaluator, fixed)) return FixedFile{result, *fixed_text};
  return InvalidArgumentError(
      "the syntax of %s cannot express these changes; omit %s and apply them manually, or add %s "
      "or %s",
      input.path, FormatParameter("output"), FormatParameter("resolve"),
      FormatParameter("absent_is_off"));
}

}  // namespace

absl::StatusOr<proto::FixResult> Fix(const Model& model, const Configuration& configuration,
                                     const FixOptions& options) {
  ASSIGN_OR_RETURN(const ModelEvaluator evaluator, MakeFixEvaluator(model, options));
  return FindFixInSpace(evaluator, configuration, options);
}

absl::StatusOr<proto::FixResult> FixFile(const FixFileRequest& request, const Observer& observer) {
  const std::string& output = request.output_path;
  if (!output.empty())
    RETURN_IF_ERROR(ValidateOutputPath(output, {request.model.path, request.options.space},
                                       OutputKind::kConfiguration));
  if (output.ends_with(".gz"))
    return InvalidArgumentError("the fixed file is plain text; give %s a name without .gz",
                                FormatParameter("output"));
  if (request.resolve_script.empty() && !request.config_at.empty())
    return InvalidArgumentError("%s requires %s", FormatParameter("config_at"),
                                FormatParameter("resolve"));
  // The launcher forks, so it is created before the observer can start a thread.
  ASSIGN_OR_RETURN(const std::unique_ptr<Launcher> launcher, request.resolve_script.empty()
                                                                 ? std::unique_ptr<Launcher>()
                                                                 : Launcher::Create());
  observer.stage("looking for changes");
  ASSIGN_OR_RETURN(const std::shared_ptr<Model> model, LoadSelectedModel(request.model));
  ASSIGN_OR_RETURN(const ModelEvaluator evaluator, MakeFixEvaluator(*model, request.options));
  ASSIGN_OR_RETURN(const std::string text, ReadConfigurationText(request.input.path));
  ASSIGN_OR_RETURN(FixedFile fix,
                   launcher ? FindResolvedFix(evaluator, request, text, *launcher, observer)
                            : FindUnresolvedFix(evaluator, request, text));
  if (fix.result.found() && !output.empty()) RETURN_IF_ERROR(WriteFile(output, fix.text));
  return std::move(fix.result);
}

}  // namespace espalier::api
