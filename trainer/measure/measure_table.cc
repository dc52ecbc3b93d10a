#include "trainer/measure/measure_table.h"

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "trainer/input/tables/table_file.h"
#include "trainer/measure/measurement_targets.h"
#include "trainer/measure/process/placeholders.h"
#include "trainer/space/formats/space_file.h"
#include "trainer/space/substitutions.h"

namespace espalier {
namespace {

// Returns an error if the journal has configurations that are not in `targets`, because the output
// table would omit them.
absl::Status CheckJournalCoverage(const Campaign& campaign,
                                  const std::vector<proto::MeasurementTarget>& targets,
                                  const MeasureRequest& request) {
  const size_t journaled_count =
      std::ranges::count_if(targets, [&](const proto::MeasurementTarget& target) {
        return campaign.journal.ContainsKey(MakeJournalKey(target.values()));
      });
  if (journaled_count == campaign.journal.size()) return absl::OkStatus();
  return AlreadyExistsError(
      "%s has %s that %s lacks; append rows to that table instead of replacing it, or choose "
      "another path for %s",
      campaign.journal.directory(),
      FormatCount(static_cast<int64_t>(campaign.journal.size() - journaled_count), "configuration"),
      request.configurations_path, FormatParameter("output"));
}

absl::StatusOr<TargetList> ReadTargetList(const MeasureRequest& request, const Observer& observer,
                                          proto::MeasurementSpec& spec) {
  if (std::filesystem::is_regular_file(request.configurations_path) &&
      ReadSpace(request.configurations_path).ok())
    return InvalidArgumentError(
        "%s is a space; `espalier sample` makes a table of its configurations",
        request.configurations_path);
  ASSIGN_OR_RETURN(Table table, ReadTable(request.configurations_path));
  for (Column& column : table.columns) column.RestoreText();
  ASSIGN_OR_RETURN(const Space space,
                   request.space_path.empty()
                       ? Space()
                       : ReadSpace(request.space_path, CollectRequiredValues(table)));
  ApplySubstitutions(space, table);
  ASSIGN_OR_RETURN(TargetList target_list, MakeTargetList(table, space, spec));
  if (std::ssize(target_list.targets) < table.row_count())
    observer.note("left out " +
                  FormatCount(table.row_count() - std::ssize(target_list.targets), "repeated row"));
  RETURN_IF_ERROR(Placeholders(spec).ValidateUsage(target_list.targets));
  return target_list;
}

}  // namespace

absl::StatusOr<Table> MeasureTable(const MeasureRequest& request, Launchers launchers,
                                   const Observer& observer) {
  ASSIGN_OR_RETURN(proto::MeasurementSpec spec, MakeMeasurementSpec(request.campaign));
  if (request.shard_count > 1 && UsesSlurm(request.campaign))
    return InvalidArgumentError("%s shards the campaign automatically; omit %s",
                                FormatParameter("executor", "slurm"), FormatParameter("shard"));
  ASSIGN_OR_RETURN(const TargetList target_list, ReadTargetList(request, observer, spec));
  const std::vector<proto::MeasurementTarget>& all_targets = target_list.targets;
  const std::string segment_name =
      request.shard_count == 1 ? "" : absl::StrCat(request.shard, "-of-", request.shard_count);
  ASSIGN_OR_RETURN(Runner runner,
                   Runner::Open(request.campaign, spec, {request.output_path, segment_name},
                                std::move(launchers), observer));
  Campaign& campaign = runner.campaign();
  RETURN_IF_ERROR(CheckJournalCoverage(campaign, all_targets, request));
  campaign.shares_files = Placeholders(spec).SharesFiles(all_targets);
  campaign.seed = request.seed;
  const auto targets = all_targets | std::views::drop(request.shard - 1) |
                       std::views::stride(request.shard_count) | std::ranges::to<std::vector>();
  RETURN_IF_ERROR(runner.ResumeCampaign(targets));
  RETURN_IF_ERROR(runner.MeasureTargets(targets));
  // Shards that share a journal directory each write all results recorded so far.
  RETURN_IF_ERROR(campaign.journal.ReadNewRecords());
  Results results = TabulateResults(campaign, all_targets, target_list.draws);
  RETURN_IF_ERROR(runner.WriteResults(results));
  return std::move(results.table);
}

}  // namespace espalier
