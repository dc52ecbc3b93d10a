#include "trainer/measure/around/builds.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "trainer/input/recompilation.h"
#include "trainer/measure/around/findings.h"
#include "trainer/measure/process/placeholders.h"
#include "trainer/measure/selection/build_selector.h"

namespace espalier {
namespace {

using proto::Measurement;

PartSizes GetPartSizes(const Measurement& measurement) {
  PartSizes sizes;
  for (const proto::Parts& parts : measurement.parts()) {
    for (int i = 0; i < std::min(parts.names_size(), parts.sizes_size()); ++i)
      sizes[parts.names(i)] = static_cast<double>(parts.sizes(i));
  }
  return sizes;
}

class BuildLoop {
 public:
  BuildLoop(const BuildRequest& request, Resolver& resolver, Runner& runner,
            const Observer& observer)
      : request_(request),
        options_(request.request.campaign),
        budget_(request.request.budget),
        resolver_(resolver),
        runner_(runner),
        journal_(runner.campaign().journal),
        observer_(observer) {
    if (const Model* prior = request.request.training.prior) prior_findings_ = prior->findings;
  }

  absl::StatusOr<BuildResults> RunAllBuilds() && {
    constexpr size_t kResolvesPerBuild = 2;
    constexpr size_t kMinResolveCount = 48;
    constexpr size_t kMaxResolveCount = 192;
    runner_.campaign().keep_going = true;  // Only the product must build.
    ASSIGN_OR_RETURN(Assignments product, BuildProduct());
    ChangeCatalog catalog(std::move(product), request_.option_filter, resolver_);
    if (resolver_.can_resolve())
      RETURN_IF_ERROR(
          catalog.ProbeResolver(static_cast<int>(std::clamp(kResolvesPerBuild * budget_,
                                                            kMinResolveCount, kMaxResolveCount)),
                                seed(), observer_));
    if (catalog.domains().empty())
      return InvalidArgumentError("%s has no option that %s and %s allow to vary",
                                  request_.product_path, FormatParameter("vary"),
                                  FormatParameter("keep"));
    RETURN_IF_ERROR(MeasureBatch(GetJournaledTargets(), catalog));
    RETURN_IF_ERROR(RunBatches(catalog));
    const RiskModel risk_model(builds_, catalog, prior_findings_);
    ReportFindings(catalog, risk_model, observer_);
    return BuildResults{targets_, CollectFindings(catalog, risk_model)};
  }

 private:
  uint64_t seed() const { return request_.request.training.seed; }

  const Measurement& GetMeasurement(const proto::MeasurementTarget& target) const {
    return runner_.campaign().GetOverallMeasurement(target);
  }

  absl::StatusOr<Assignments> GetBuiltAssignments(const proto::MeasurementTarget& target) const {
    return resolver_.GetAssignments(
        resolver_.RestoreTarget(MakeJournalKey(target.values()), GetMeasurement(target)));
  }

  absl::StatusOr<Assignments> BuildProduct() {
    ASSIGN_OR_RETURN(proto::MeasurementTarget product, resolver_.ResolveChanges({}));
    product.mutable_selection()->set_number(0);
    RETURN_IF_ERROR(Placeholders(runner_.campaign().spec).ValidateUsage({product}));
    RETURN_IF_ERROR(runner_.ResumeCampaign({product}));
    RETURN_IF_ERROR(runner_.MeasureTargets({product}, budget_ - 1));
    const Measurement& measurement = GetMeasurement(product);
    if (measurement.status() != Measurement::OK)
      return AbortedError("%s itself does not build: %s", request_.product_path,
                          measurement.output_tail());
    has_parts_ = measurement.parts_size() > 0;
    if (has_parts_ && !measurement.parts(0).warning().empty())
      observer_.note("the costs will be less exact: " + measurement.parts(0).warning());
    keys_.insert(MakeJournalKey(product.values()));
    targets_ = {product};
    builds_.emplace_back();
    return GetBuiltAssignments(product);
  }

  // Returns the journal's other targets in selection order, truncated to the budget.
  std::vector<proto::MeasurementTarget> GetJournaledTargets() const {
    std::vector<proto::MeasurementTarget> targets;
    for (const std::string& key : journal_.GetKeys()) {
      const Measurement* latest = journal_.FindLatestRecord(key, 0);
      if (latest == nullptr || keys_.contains(key)) continue;
      *targets.emplace_back(resolver_.RestoreTarget(key, *latest)).mutable_selection() =
          latest->selection();
    }
    std::ranges::stable_sort(targets, {}, [](const proto::MeasurementTarget& target) {
      return target.selection().number();
    });
    targets.resize(std::min(targets.size(), budget_ - 1));
    return targets;
  }

  absl::Status MeasureBatch(const std::vector<proto::MeasurementTarget>& batch,
                            ChangeCatalog& catalog) {
    for (const proto::MeasurementTarget& target : batch) {
      keys_.insert(MakeJournalKey(target.values()));
      targets_.push_back(target);
      if (options_.retry_failed)
        RETURN_IF_ERROR(journal_.MarkFailuresPending(MakeJournalKey(target.values())));
    }
    RETURN_IF_ERROR(Placeholders(runner_.campaign().spec).ValidateUsage(targets_));
    RETURN_IF_ERROR(runner_.MeasureTargets(targets_, budget_ - targets_.size()));
    for (const proto::MeasurementTarget& target : batch)
      RETURN_IF_ERROR(RecordBuild(target, catalog));
    return CheckSizesVary();
  }

  absl::Status RecordBuild(const proto::MeasurementTarget& target, ChangeCatalog& catalog) {
    const Measurement& measurement = GetMeasurement(target);
    ASSIGN_OR_RETURN(const Assignments values, GetBuiltAssignments(target));
    catalog.DiscoverOptions(values);
    if (measurement.has_request()) {
      ASSIGN_OR_RETURN(const KconfigFile request,
                       KconfigFile::ParseText(measurement.request(), journal_.directory()));
      catalog.RecordResolution(request.values(), values);
    }
    Build& build = builds_.emplace_back(Build{DiffAssignments(catalog.product(), values)});
    // With few options, the budget suffices to learn the costs under each compiler flag.
    const bool has_large_budget = 2 * catalog.domains().size() <= budget_;
    if (measurement.status() != Measurement::OK) {
      build.outcome = Build::Outcome::kFailed;
      build.errors = measurement.output_tail();
    } else if (!has_large_budget &&
               IsRecompiled(GetPartSizes(GetMeasurement(targets_[0])), GetPartSizes(measurement))) {
      build.outcome = Build::Outcome::kRecompiled;
    }
    return absl::OkStatus();
  }

  // If the build reads a different configuration file, the model would learn that every option has
  // zero cost.
  absl::Status CheckSizesVary() const {
    constexpr size_t kMinBuildCount = 12;
    const proto::MeasurementSpec& spec = runner_.campaign().spec;
    const auto has_product_size = [&](const proto::MeasurementTarget& target) {
      return std::ranges::equal(GetMeasurement(target).means(),
                                GetMeasurement(targets_[0]).means());
    };
    if (targets_.size() < kMinBuildCount || !has_parts_ || !spec.has_config_at() ||
        !std::ranges::all_of(targets_, has_product_size))
      return absl::OkStatus();
    return InvalidArgumentError(
        "all %d builds have the same size; does the command read %s? Then delete %s",
        targets_.size(), spec.config_at(), journal_.directory());
  }

  absl::Status RunBatches(ChangeCatalog& catalog) {
    // The batch size on Slurm if --jobs is not set.
    constexpr int kDefaultBatchSize = 8;
    constexpr size_t kMinBuildCount = 24;
    constexpr size_t kBuildsBetweenChecks = 8;
    const size_t batch_size =
        options_.jobs.value_or(IsConcurrent(options_) ? kDefaultBatchSize : 1);
    for (size_t next_check = kMinBuildCount; targets_.size() < budget_;) {
      if (!resolver_.can_resolve()) catalog.FindDependencies();
      const RiskModel risk_model(builds_, catalog, prior_findings_);
      if (targets_.size() >= next_check && HasSufficientCoverage(catalog, risk_model)) {
        next_check = targets_.size() + kBuildsBetweenChecks;
        ASSIGN_OR_RETURN(const bool is_sufficient,
                         request_.is_sufficient({targets_, CollectFindings(catalog, risk_model)}));
        if (is_sufficient) {
          observer_.note(absl::StrCat("stopped after ", targets_.size(),
                                      " builds, as the intervals are tight enough for the budget; ",
                                      FormatParameter("whole_budget"), " goes on"));
          break;
        }
      }
      ASSIGN_OR_RETURN(
          const std::vector<proto::MeasurementTarget> batch,
          SelectBatch(std::min(batch_size, budget_ - targets_.size()), catalog, risk_model));
      if (batch.empty()) {
        observer_.note("found no new configuration after " +
                       FormatCount(std::ssize(targets_), "build"));
        break;
      }
      RETURN_IF_ERROR(MeasureBatch(batch, catalog));
    }
    if (!resolver_.can_resolve()) catalog.FindDependencies();
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<proto::MeasurementTarget>> SelectBatch(size_t count,
                                                                    const ChangeCatalog& catalog,
                                                                    const RiskModel& risk_model) {
    const BuildSelector::State state = {.catalog = catalog,
                                        .risk_model = risk_model,
                                        .builds = builds_,
                                        .budget = budget_,
                                        .has_parts = has_parts_,
                                        .has_prior = prior_findings_.has_product(),
                                        .request_counts = request_counts_};
    std::vector<proto::MeasurementTarget> batch;
    while (batch.size() < count) {
      ASSIGN_OR_RETURN(
          std::optional<proto::MeasurementTarget> target,
          BuildSelector(state, static_cast<int>(targets_.size() + batch.size()), seed())
              .SelectTarget(resolver_, keys_));
      if (!target) break;
      keys_.insert(MakeJournalKey(target->values()));
      batch.push_back(*std::move(target));
    }
    return batch;
  }

  proto::Findings CollectFindings(const ChangeCatalog& catalog, const RiskModel& risk_model) const {
    return MakeFindings(catalog, risk_model, builds_, runner_.campaign().spec.config_at());
  }

  const BuildRequest& request_;
  const CampaignOptions& options_;
  size_t budget_;
  Resolver& resolver_;
  Runner& runner_;
  Journal& journal_;
  const Observer& observer_;
  proto::Findings prior_findings_;
  bool has_parts_ = false;
  std::vector<proto::MeasurementTarget> targets_;
  std::vector<Build> builds_;  // For each of `targets_`.
  std::set<std::string> keys_;
  std::map<Assignment, int> request_counts_;
};

}  // namespace

absl::StatusOr<BuildResults> RunBuilds(const BuildRequest& request, Resolver& resolver,
                                       Runner& runner, const Observer& observer) {
  return BuildLoop(request, resolver, runner, observer).RunAllBuilds();
}

}  // namespace espalier
