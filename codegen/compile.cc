#include "codegen/compile.h"

#include <cmath>

#include "base/parameter.h"
#include "base/random.h"
#include "base/status.h"
#include "codegen/autoconf_lowering.h"
#include "codegen/byte_header.h"
#include "codegen/emitters.h"
#include "codegen/identifiers.h"
#include "codegen/lowering.h"
#include "model/estimator.h"
#include "model/graph.h"
#include "model/metadata.h"
#include "model/model_file.h"
#include "model/strip.h"
#include "trainer/inference/rules/rule.h"

namespace espalier {
namespace {

std::vector<ProfileDescription> DescribeProfiles(const Model& model) {
  const RuleBuilder rule_builder(model);
  std::vector<ProfileDescription> descriptions;
  for (const Profile& profile : model.profiles) {
    ProfileDescription& description = descriptions.emplace_back();
    description.objective = FormatObjective(profile);
    for (const Rule& rule : rule_builder.ListRules(profile.graph))
      description.rules.push_back(rule.ToString());
  }
  return descriptions;
}

// Adds a fixed-point estimate for each estimator that is a tally and cannot overflow 64 bits. Fails
// if there is none.
absl::Status AddIntegerEstimates(Model& model) {
  if (!model.estimates.empty()) return absl::OkStatus();

  for (const proto::Estimator& estimator : model.estimators.stored().per_metric()) {
    const proto::Regression& regression = estimator.regressions(0);
    const double scale = std::pow(10, estimator.decimals());
    const double offset = std::round(regression.intercept() * scale);
    const double unit = std::round(regression.unit() * scale);
    if (!estimator.has_decimals() || !(std::abs(offset) < 0x1p61 && unit >= 0 && unit < 0x1p30))
      continue;
    model.estimates.push_back({estimator.metric(), static_cast<int>(model.tallies.size()),
                               static_cast<int64_t>(offset), static_cast<uint32_t>(unit),
                               estimator.decimals()});
    model.tallies.push_back(ToTally(estimator, regression));
  }
  if (!model.estimates.empty()) return absl::OkStatus();
  return NotFoundError(
      "none of the model's estimates is a plain sum of what its options cost, so a device cannot "
      "give one; leave out %s, and use `espalier predict`",
      FormatParameter("estimates"));
}

absl::StatusOr<std::string> EmitPredicate(const Model& model, const CompileOptions& options) {
  FieldSelection selection = {
      options.all_options
          ? MakeIndexRange(model.options.size())
          : AddConditionOptions(model, ListTestedOptions(model, ListAllGraphs(model)))};
  if (options.autoconf) {
    ASSIGN_OR_RETURN(selection, SelectMacroFields(model, options.rules_only));
  }
  ir::Program program = LowerModel(model, DescribeProfiles(model), selection);
  if (options.autoconf) program.autoconf = LowerAutoconf(model, program);
  return (options.emit == Emit::kC ? EmitCHeader : EmitCppHeader)(program, options.name_space);
}

}  // namespace

absl::StatusOr<std::string> CompileModel(Model model, const CompileOptions& options) {
  if (options.estimates) RETURN_IF_ERROR(AddIntegerEstimates(model));
  if (options.emit == Emit::kModel) return WriteModel(StripModel(model, options.rules_only));
  RETURN_IF_ERROR(ValidateNamespace(options.name_space));
  if (options.emit == Emit::kBytes)
    return EmitByteHeader(StripModel(model, options.rules_only), options.name_space);
  return EmitPredicate(options.rules_only ? StripGuards(model) : model, options);
}

}  // namespace espalier
