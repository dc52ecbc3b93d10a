#include "trainer/api/resolved_fix.h"

#include <cmath>
#include <filesystem>
#include <map>
#include <ranges>
#include <set>

#include "base/files.h"
#include "base/globs.h"
#include "base/parameter.h"
#include "base/status.h"
#include "trainer/inference/explanation.h"
#include "trainer/measure/around/kconfig_file.h"
#include "trainer/measure/configuration_location.h"
#include "trainer/measure/file_backup.h"
#include "trainer/repair/config_writer.h"
#include "trainer/space/formats/space_file.h"

namespace espalier::api {
namespace {

std::string FormatKconfigValue(const std::string& value) {
  if (value == "y" || value == "n") return value == "y" ? "on" : "off";
  return value.starts_with('"') ? value.substr(1, value.size() - 2) : value;
}

// Returns the sum of the savings of `alternative`, each relative to its metric's original estimate.
double ComputeRelativeSavings(const proto::Alternative& alternative) {
  double sum = 0;
  for (const auto& [saving, estimate] :
       std::views::zip(alternative.savings(), alternative.estimates()))
    sum += std::abs(saving.value()) / (1e-300 + std::abs(estimate.value() + saving.value()));
  return sum;
}

// Proposes alternatives with FindFix, and keeps those that are accepted after Kconfig resolves
// them.
class FixVerifier {
 public:
  FixVerifier(const ModelEvaluator& evaluator, const Space& space, const FixFileRequest& request,
              const proto::MeasurementSpec& spec, Launcher& launcher)
      : evaluator_(evaluator), space_(space), request_(request), spec_(spec), launcher_(launcher) {}

  absl::StatusOr<FixedFile> FindVerifiedFix(const std::string& input_text) {
    RETURN_IF_ERROR(KconfigFile::ParseText(input_text, request_.input.path).status());
    ASSIGN_OR_RETURN(original_, ResolveText(input_text));
    ASSIGN_OR_RETURN(const proto::FixResult proposed,
                     FindFix(evaluator_, space_,
                             {original_.configuration(), request_.options.keep,
                              request_.options.alternatives + kExtraAlternatives}));
    FixedFile fix = {proposed};
    fix.result.set_is_resolved(true);
    if (!proposed.found()) return fix;
    fix.result.clear_alternatives();
    std::set<std::string> digests;
    // Kconfig adds changes of its own, so the alternatives are ranked after it has run.
    std::multimap<double, std::pair<proto::Alternative, std::string>> alternatives;
    for (const proto::Alternative& proposal : proposed.alternatives()) {
      ASSIGN_OR_RETURN(const std::optional<KconfigFile> file, ApplyAlternative(proposal));
      if (!file || !digests.insert(file->digest()).second) continue;
      const proto::Alternative alternative = DescribeAlternative(*file);
      alternatives.emplace(ComputeRelativeSavings(alternative),
                           std::pair(alternative, file->text()));
    }
    for (const auto& [alternative, text] :
         alternatives | std::views::values | std::views::take(request_.options.alternatives)) {
      if (fix.text.empty()) fix.text = text;
      *fix.result.add_alternatives() = alternative;
    }
    const proto::Alternative first =
        fix.text.empty() ? proto::Alternative() : fix.result.alternatives(0);
    fix.result.set_proven(proposed.proven() && first.changes_size() == proposed.changes_size());
    fix.result.set_found(!fix.text.empty());
    *fix.result.mutable_changes() = first.changes();
    *fix.result.mutable_rule() = first.rule();
    return fix;
  }

 private:
  // The number of additional alternatives to search for, because Kconfig may revert some.
  static constexpr int kExtraAlternatives = 3;

  absl::StatusOr<KconfigFile> ResolveText(const std::string& text) {
    ASSIGN_OR_RETURN(std::string resolved, ResolveConfiguration(spec_, text, launcher_));
    return KconfigFile::ParseText(std::move(resolved), spec_.config_at());
  }

  // Applies `alternative`, resolves the file with Kconfig, and fixes the result again until it is
  // accepted. An option whose change Kconfig reverts is pinned. Returns nullopt on failure.
  absl::StatusOr<std::optional<KconfigFile>> ApplyAlternative(
      const proto::Alternative& alternative) {
    constexpr int kMaxRounds = 8;
    KconfigFile file = original_;
    std::vector<std::string> pinned_options = request_.options.keep;
    proto::FixResult step;
    *step.mutable_changes() = alternative.changes();
    for (int round = 0; round < kMaxRounds; ++round) {
      ASSIGN_OR_RETURN(const std::string fixed_text,
                       ApplyChanges(file.text(), spec_.config_at(), step));
      ASSIGN_OR_RETURN(KconfigFile resolved, ResolveText(fixed_text));
      for (const proto::Change& change : step.changes()) {
        if (GetAssignedValue(resolved.values(), change.option()) ==
            GetAssignedValue(file.values(), change.option()))
          pinned_options.push_back(change.option());
      }
      file = std::move(resolved);
      const auto is_pinned = [&](const Assignment& change) {
        return MatchesAnyGlob(request_.options.keep, change.first);
      };
      if (std::ranges::any_of(DiffAssignments(original_.values(), file.values()), is_pinned)) break;
      if (IsAccepted(evaluator_, file.configuration())) return file;
      const absl::StatusOr<proto::FixResult> next =
          FindFix(evaluator_, space_, {file.configuration(), pinned_options});
      if (!next.ok() || !next->found()) break;
      step = *next;
    }
    return std::nullopt;
  }

  proto::Alternative DescribeAlternative(const KconfigFile& file) const {
    proto::Alternative alternative;
    for (const auto& [option, value] : DiffAssignments(original_.values(), file.values())) {
      proto::Change& change = *alternative.add_changes();
      change.set_option(option);
      change.set_from(FormatKconfigValue(GetAssignedValue(original_.values(), option)));
      change.set_to(FormatKconfigValue(value));
      change.set_is_switch(value == "y" || value == "n");
      change.set_is_string(value.starts_with('"'));
    }
    *alternative.mutable_rule() = ExplainVerdict(evaluator_, file.configuration()).rule();
    const Predictor predictor(evaluator_);
    SetEstimates(predictor, predictor.PredictMetrics(original_.configuration()),
                 file.configuration(), alternative);
    return alternative;
  }

  const ModelEvaluator& evaluator_;
  const Space& space_;
  const FixFileRequest& request_;
  const proto::MeasurementSpec& spec_;
  Launcher& launcher_;
  KconfigFile original_;
};

// Returns the path at which the script reads a configuration. A model is untrusted input, so its
// path is used only if it is inside the working directory.
absl::StatusOr<std::string> GetConfigPath(const Model& model, const FixFileRequest& request) {
  if (!request.config_at.empty()) return request.config_at;
  if (IsWithinWorkingDirectory(model.findings.config_at())) return model.findings.config_at();
  if (std::filesystem::path(request.input.path).filename() == ".config") return request.input.path;
  return NotFoundError("%s needs %s, the path where the script reads a configuration",
                       FormatParameter("resolve"), FormatParameter("config_at"));
}

}  // namespace

absl::StatusOr<FixedFile> FindResolvedFix(const ModelEvaluator& evaluator,
                                          const FixFileRequest& request, const std::string& text,
                                          Launcher& launcher, const Observer& observer) {
  ASSIGN_OR_RETURN(const Space space,
                   request.options.space.empty() ? Space() : ReadSpace(request.options.space));
  proto::MeasurementSpec spec;
  spec.set_resolve(request.resolve_script);
  ASSIGN_OR_RETURN(*spec.mutable_config_at(), GetConfigPath(evaluator.model(), request));
  FixVerifier verifier(evaluator, space, request, spec, launcher);
  if (IsInScratch(spec.config_at())) return verifier.FindVerifiedFix(text);
  absl::StatusOr<FixedFile> fix;
  RETURN_IF_ERROR(RunWithFileBackup(spec.config_at(), launcher, observer.note, absl::OkStatus, [&] {
    return (fix = verifier.FindVerifiedFix(text)).status();
  }));
  return fix;
}

}  // namespace espalier::api
