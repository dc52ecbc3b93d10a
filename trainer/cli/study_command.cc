// `espalier study strategies` and `espalier study sampling`.

#include <algorithm>
#include <iostream>

#include "base/files.h"
#include "base/status.h"
#include "espalier/studies.h"
#include "trainer/cli/commands.h"
#include "trainer/cli/progress.h"
#include "trainer/cli/shared_flags.h"

namespace espalier {
namespace {

struct StudyArguments : api::StudyRequest {
  std::string output_path;
};

void DefineCommonStudyFlags(Flags& flags, StudyArguments& arguments, uint64_t& seed) {
  flags
      .AddPositionals("DATA", "Tables of measurements, one for each system or workload",
                      arguments.data_paths)
      .SetRequired();
  flags.AddListFlag("--metric", "The columns to study", arguments.metrics).SetRequired();
  flags.AddBoolFlag("--higher-is-better", "As for a throughput", arguments.higher_is_better);
  AddConfigColumnFlag(flags, arguments.table.config_column);
  AddColumnRoleFlags(flags, arguments.table.space_path, arguments.table.columns);
  flags.AddSeedFlag(seed);
  flags.AddThreadsFlag();
  flags.AddFormatFlag("Of the results",
                      {Format::kText, Format::kCsv, Format::kJson, Format::kHtml});
  flags.AddOutputFlag("Also write them, in the format that the name ends with",
                      arguments.output_path);
}

void DefineStrategyStudyFlags(Flags& flags, StudyArguments& arguments) {
  StrategyStudy& study = arguments.design.emplace<StrategyStudy>();
  DefineCommonStudyFlags(flags, arguments, study.seed);
  flags.AddCustomFlag("--shares", "P,...", "Of the rows to train on (default: 0.1,0.2,0.5,0.7)",
                      "a list of fractions between 0 and 1",
                      [&fractions = study.training_fractions](const std::string& list) {
                        return ParseNumberList(list, fractions) &&
                               std::ranges::all_of(fractions, api::IsProperFraction);
                      });
  flags.AddIntFlag("--splits", api::kSplitCountRange, "Random splits for each cell (default: 10)",
                   &study.split_count);
  flags.AddBoolFlag("--tune-on-test", "Score the best setting on the test rows, as the paper did",
                    study.tunes_on_test_rows);
}

void DefineSamplingStudyFlags(Flags& flags, StudyArguments& arguments) {
  SamplingStudy& study = arguments.design.emplace<SamplingStudy>();
  DefineCommonStudyFlags(flags, arguments, study.seed);
  flags.AddIntFlag("--seeds", api::kSeedCountRange, "Samples for each cell, from 2 (default: 100)",
                   &study.seed_count);
}

// Returns the format that the extension of `path` names, or kText.
Format GetFileFormat(const std::string& path) {
  const std::string extension = path.substr(path.rfind('.') + 1);
  return extension == "htm" ? Format::kHtml : ParseEnum<Format>(extension).value_or(Format::kText);
}

absl::StatusOr<ExitStatus> RunStudyCommand(const StudyArguments& arguments, Format format) {
  const std::string& output = arguments.output_path;
  if (!output.empty())
    RETURN_IF_ERROR(api::ValidateOutputPath(output, arguments.data_paths, api::OutputKind::kStudy));
  ASSIGN_OR_RETURN(const proto::StudyResult result,
                   api::RunStudy(arguments, MakeProgressObserver()));
  ASSIGN_OR_RETURN(const std::string stdout_text, api::FormatStudy(result, format));
  std::cout << stdout_text;
  if (output.empty()) return kSuccess;
  ASSIGN_OR_RETURN(const std::string file_text, api::FormatStudy(result, GetFileFormat(output)));
  RETURN_IF_ERROR(WriteFile(output, file_text));
  return kSuccess;
}

void DefineStudySubcommands(Flags& flags, std::monostate&) {
  flags.AddSubcommand(
      "strategies", "Compare the learning strategies, by limit and by training size",
      "study strategies times.csv --metric time", DefineStrategyStudyFlags, RunStudyCommand);
  flags.AddSubcommand("sampling", "Compare the samplers, on spaces that are measured in full",
                      "study sampling videos/*.csv --metric time,size -o sampling.html",
                      DefineSamplingStudyFlags, RunStudyCommand);
}

absl::StatusOr<ExitStatus> ReportMissingStudy(const std::monostate&, Format) {
  return InvalidArgumentError(
      "specify the study: strategies or sampling. See `espalier study --help`.");
}

}  // namespace

void AddStudyCommand(Flags& flags) {
  flags.AddSubcommand("study", "Compare learning strategies, or samplers, on your measurements",
                      "study strategies times.csv --metric time", DefineStudySubcommands,
                      ReportMissingStudy);
}

}  // namespace espalier
