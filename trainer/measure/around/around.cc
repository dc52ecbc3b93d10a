#include "trainer/measure/around/around.h"

#include <cmath>

#include "base/files.h"
#include "base/parameter.h"
#include "base/status.h"
#include "base/text.h"
#include "model/estimator.h"
#include "trainer/learn/train.h"
#include "trainer/measure/around/build_table.h"
#include "trainer/measure/around/builds.h"
#include "trainer/measure/campaign_dataset.h"
#include "trainer/measure/configuration_location.h"
#include "trainer/measure/file_backup.h"
#include "trainer/measure/measurement_targets.h"
#include "trainer/space/formats/space_file.h"
#include "trainer/space/substitutions.h"

namespace espalier {
namespace {

// Returns whether, for each clause, the estimate's margin for a typical edit is small relative to
// the product's distance from the limit. In that case, few edits are too close to call.
bool HasNarrowIntervals(const Model& model, const Dataset& dataset) {
  constexpr double kTypicalChangeCount = 4;
  constexpr double kMaxHeadroomFraction = 0.05;

  for (const Objective& objective : dataset.objectives) {
    for (const Clause& clause : objective.clauses) {
      const int index = model.estimators.FindMetric(clause.metric);
      if (index < 0 || model.estimators[index].variances().empty()) return false;
      const proto::Estimator& estimator = model.estimators[index];
      double variance = estimator.margin() * estimator.margin();
      for (const proto::OptionVariance& option_variance : estimator.variances())
        variance += kTypicalChangeCount * option_variance.variance() / estimator.variances_size();
      const double headroom =
          std::abs(clause.limit.value - dataset.outcomes.metrics.at(clause.metric)[0]);
      if (!(std::sqrt(variance) <= kMaxHeadroomFraction * headroom)) return false;
    }
  }
  return true;
}

absl::Status ValidateAroundRequest(const SpecializeRequest& request, const AroundRequest& around) {
  if (around.config_at.empty() == request.space_path.empty() ||
      (!request.space_path.empty() && !around.resolve_script.empty()))
    return InvalidArgumentError(
        "%s requires either %s, the path where the build reads its configuration, or a SPACE "
        "instead of that and %s",
        FormatParameter("around"), FormatParameter("config_at"), FormatParameter("resolve"));
  if (!request.include_path.empty())
    return InvalidArgumentError("%s cannot be combined with %s", FormatParameter("include"),
                                FormatParameter("around"));
  if (request.training.safety)
    return InvalidArgumentError("%s requires uniform draws from a space, which %s does not make",
                                FormatParameter("safety"), FormatParameter("around"));
  return absl::OkStatus();
}

class AroundCampaign {
 public:
  AroundCampaign(const SpecializeRequest& request, const AroundRequest& around,
                 const Observer& observer)
      : request_(request), around_(around), observer_(observer) {}

  absl::StatusOr<Dataset> RunCampaign(Launchers launchers) && {
    const std::string& path = around_.config_at;
    const bool is_persistent_path = !path.empty() && !IsInScratch(path);
    const bool copies_directory =
        is_persistent_path && (IsConcurrent(request_.campaign) || UsesSlurm(request_.campaign));
    if (copies_directory && !IsWithinWorkingDirectory(path))
      return InvalidArgumentError(
          "each job builds in a copy of the working directory, so %s must be a path within that, "
          "or under {scratch}",
          FormatParameter("config_at"));
    ASSIGN_OR_RETURN(spec_, MakeMeasurementSpec(request_.campaign, copies_directory));
    ASSIGN_OR_RETURN(objectives_, ParseRequestObjectives(request_, spec_));
    Launcher& launcher = *launchers[0];
    const auto open_runner = [&] { return OpenRunner(std::move(launchers)); };
    if (is_persistent_path && !copies_directory) {
      RETURN_IF_ERROR(RunWithFileBackup(path, launcher, observer_.note, open_runner,
                                        [&] { return MeasureBuilds(); }));
    } else {
      RETURN_IF_ERROR(open_runner());
      RETURN_IF_ERROR(MeasureBuilds());
    }
    ASSIGN_OR_RETURN(const Results results, WriteBuildFiles(runner_->campaign(), builds_.targets));
    RETURN_IF_ERROR(WriteMeasurements(request_, results, *runner_, observer_));
    return BuildDataset(builds_);
  }

 private:
  absl::Status OpenRunner(Launchers launchers) {
    if (request_.space_path.empty()) {
      ASSIGN_OR_RETURN(product_, KconfigFile::LoadFile(around_.product_path));
      spec_.add_options()->set_name("digest");
      spec_.set_space_checksum(HashText(ToText(product_.digest())));
      spec_.set_config_at(around_.config_at);
      spec_.set_resolve(around_.resolve_script);
    } else {
      ASSIGN_OR_RETURN(const Configuration product, ReadConfiguration(around_.product_path));
      ASSIGN_OR_RETURN(space_, ReadSpace(request_.space_path, CollectRequiredValues(product)));
      SetSpecOptions(space_, spec_);
    }
    ASSIGN_OR_RETURN(runner_, Runner::Open(request_.campaign, spec_, {request_.table_path},
                                           std::move(launchers), observer_));
    return absl::OkStatus();
  }

  absl::Status MeasureBuilds() {
    ASSIGN_OR_RETURN(const std::unique_ptr<Resolver> resolver,
                     request_.space_path.empty() ? MakeKconfigResolver(product_, *runner_)
                                                 : MakeSpaceResolver(around_.product_path, space_));
    const auto is_sufficient = [&](const BuildResults& builds) -> absl::StatusOr<bool> {
      if (around_.use_full_budget) return false;
      const absl::StatusOr<Dataset> dataset = BuildDataset(builds);
      const absl::StatusOr<Model> model =
          dataset.ok() ? TrainDataset(*dataset, request_.training) : dataset.status();
      return model.ok() && HasNarrowIntervals(*model, *dataset);
    };
    ASSIGN_OR_RETURN(
        builds_, RunBuilds({request_, around_.product_path, around_.option_filter, is_sufficient},
                           *resolver, *runner_, observer_));
    return absl::OkStatus();
  }

  absl::StatusOr<Dataset> BuildDataset(const BuildResults& builds) {
    ASSIGN_OR_RETURN(Table table,
                     CollectBuilds(runner_->campaign(), builds.targets, request_.table_path));
    ColumnRoles roles = request_.columns;
    for (const std::string& metric : GetMetricsWithParts(spec_))
      roles.parts[metric] = metric + kPartsColumnSuffix;
    ASSIGN_OR_RETURN(Dataset dataset,
                     MakeCampaignDataset(std::move(table), spec_, objectives_, roles,
                                         request_.space_path.empty() ? nullptr : &space_,
                                         request_.training.seed));
    dataset.findings = builds.findings;
    return dataset;
  }

  const SpecializeRequest& request_;
  const AroundRequest& around_;
  const Observer& observer_;
  proto::MeasurementSpec spec_;
  std::vector<Objective> objectives_;
  KconfigFile product_;
  Space space_;
  std::optional<Runner> runner_;
  BuildResults builds_;
};

}  // namespace

absl::StatusOr<Dataset> MeasureAroundProduct(const SpecializeRequest& request,
                                             const AroundRequest& around, Launchers launchers,
                                             const Observer& observer) {
  RETURN_IF_ERROR(ValidateAroundRequest(request, around));
  return AroundCampaign(request, around, observer).RunCampaign(std::move(launchers));
}

}  // namespace espalier
