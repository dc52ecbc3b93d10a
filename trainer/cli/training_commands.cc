// `espalier train` and `espalier specialize`, which share their training flags and their summary.

#include <algorithm>
#include <filesystem>
#include <format>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/messages.h"
#include "base/status.h"
#include "espalier/campaigns.h"
#include "espalier/training.h"
#include "trainer/cli/commands.h"
#include "trainer/cli/printing.h"
#include "trainer/cli/progress.h"
#include "trainer/cli/shared_flags.h"

namespace espalier {
namespace {

bool ParseProbability(const std::string& text, std::optional<double>& probability) {
  return absl::SimpleAtod(text, &probability.emplace()) && api::IsProperFraction(*probability);
}

Flag AddObjectivesFlag(Flags& flags, std::vector<std::string>& objectives) {
  return flags.AddRepeatedFlag(
      "--accept", "OBJECTIVE",
      "'[NAME:] METRIC OP VALUE [and ...]', where VALUE is like 2.5, 300k, 1MiB, 20ms or "
      "the quantile p20. Each makes one profile",
      objectives);
}

void AddPriorFlag(Flags& flags, std::string& path) {
  flags.AddStringFlag(
      "--prior", "OLD.espl",
      "A model of another version, machine or workload, to learn from as far as it helps", path);
}

void AddTrainingFlags(Flags& flags, TrainOptions& options) {
  flags.AddEnumFlag("--strategy", "Default: auto, which tries them all", options.fixed.strategy);
  flags.AddBoolFlag("--select-features", "Offer the tree only the options that matter most",
                    options.fixed.select_features);
  flags.AddIntFlag("--max-depth", api::kDepthRange, "The most tests in a rule (default: tuned)",
                   &options.fixed.max_depth);
  flags.AddIntFlag("--min-split", api::kSplitSizeRange,
                   "The fewest rows in a node that is split (default: tuned)",
                   &options.fixed.min_split);
  flags.AddIntFlag("--max-leaves", api::kLeafCountRange,
                   "The most rules and tally terms in a profile", &options.max_leaves);
  flags.AddIntFlag("--max-bytes", api::kPositiveRange,
                   "The most bytes that the model may take on a device", &options.max_bytes);
  flags.AddBoolFlag("--rules-only", "Count those bytes as from `compile --rules-only`",
                    options.rules_only);
  const Flag safety = flags.AddCustomFlag(
      "--safety", "P",
      "Certify, on held-out rows, that this fraction of the accepted rows is acceptable",
      "a probability between 0 and 1",
      [&options](const std::string& text) { return ParseProbability(text, options.safety); });
  flags
      .AddCustomFlag("--cutoff", "P|balanced",
                     "Accept from this probability and reject below it (default: accept from 0.8, "
                     "reject below 0.5, unknown between)",
                     "'balanced' or a probability between 0 and 1",
                     [&options](const std::string& text) {
                       options.balanced = text == "balanced";
                       return options.balanced || ParseProbability(text, options.cutoff);
                     })
      .ExcludeFlag(safety);
  flags.AddCustomFlag("--folds", "N", "Folds of cross-validation, or 0 for none (default: 5)",
                      absl::StrCat("0, or a whole number from 2 to ", api::kFoldCountRange.max),
                      [&options](const std::string& text) {
                        int& folds = options.folds.emplace();
                        return absl::SimpleAtoi(text, &folds) &&
                               (folds == 0 || api::kFoldCountRange.Contains(folds));
                      });
  flags.AddSeedFlag(options.seed);
  flags.AddThreadsFlag();
  flags.AddFormatFlag("Of the summary");
}

// Returns the commands that a user is likely to run on the model of `result`.
std::string FormatNextSteps(const proto::ModelResult& result) {
  const std::string model = QuoteShellArgument(result.model());
  const std::string predict =
      result.estimators().empty() ? "" : "  espalier predict " + model + " YOUR.config\n";
  if (result.profiles().empty()) return std::format("Wrote {}. Next:\n{}", model, predict);
  return std::format(
      "Wrote {0}, which takes {1} bytes on a device. Next:\n"
      "  espalier rules {0}\n"
      "  espalier report {0} -o report.html\n"
      "  espalier check {0} YOUR.config{2}\n"
      "{3}"
      "  espalier compile {0} -o {4}\n",
      model, result.device_bytes(),
      result.profiles_size() > 1 ? " --profile " + QuoteShellArgument(result.profiles(0).name())
                                 : "",
      predict,
      QuoteShellArgument(std::filesystem::path(result.model()).replace_extension(".h").string()));
}

absl::StatusOr<ExitStatus> PrintTrained(const api::Trained& trained, const std::string& prior_path,
                                        Format format) {
  return PrintResult(
      format, trained.summary,
      api::FormatTrainingSummary(trained, !prior_path.empty()) + FormatNextSteps(trained.summary));
}

void DefineTrainFlags(Flags& flags, api::TrainFileRequest& request) {
  api::TrainRequest& training = request.training;
  AddDataFlags(flags, request.data_path, training.options.config_column);
  AddObjectivesFlag(flags, training.accept);
  flags.AddListFlag("--metric", "Columns (globs) to estimate, besides those of --accept",
                    training.metrics);
  AddPriorFlag(flags, request.prior_path);
  flags.AddCustomFlag(
      "--parts", "METRIC=COLUMN,...",
      "The column names each row's `part,size` table or ELF file, whose sum is the metric",
      "METRIC=COLUMN", [&parts = training.columns.parts](const std::string& list) {
        for (const absl::string_view pair : absl::StrSplit(list, ','))
          parts.insert(
              std::pair<std::string, std::string>(absl::StrSplit(pair, absl::MaxSplits('=', 1))));
        return std::ranges::none_of(parts, [](const auto& pair) { return pair.second.empty(); });
      });
  flags.AddStringFlag("--stamp", "TEXT",
                      "What was measured, such as a commit and a compiler, for checks to compare",
                      training.options.stamp);
  flags.AddOutputFlag("The model to write", request.model_path).SetRequired();
  AddColumnRoleFlags(flags, training.space, training.columns);
  AddTrainingFlags(flags, training.options);
}

absl::StatusOr<ExitStatus> RunTrainCommand(const api::TrainFileRequest& request, Format format) {
  ASSIGN_OR_RETURN(const api::Trained trained, api::TrainFile(request, MakeProgressObserver()));
  return PrintTrained(trained, request.prior_path, format);
}

void AddAroundFlags(Flags& flags, AroundRequest& around) {
  flags.AddStringFlag("--around", "FILE",
                      "Your product's .config, to learn what changes to it cost",
                      around.product_path);
  flags.AddStringFlag("--config-at", "PATH", "Where the build reads its .config", around.config_at);
  flags.AddStringFlag("--resolve", "SCRIPT",
                      "Shell text that makes that file valid, such as 'make olddefconfig'",
                      around.resolve_script);
  flags.AddListFlag("--vary", "Change only these options; globs work", around.option_filter.vary);
  flags.AddListFlag("--keep", "Do not change these", around.option_filter.keep);
  flags.AddBoolFlag("--whole-budget", "Go on even when the intervals are tight enough",
                    around.use_full_budget);
}

void DefineSpecializeFlags(Flags& flags, SpecializeRequest& request) {
  flags.AddStringFlag("SPACE", "", "The space to measure; with --around, Kconfig may stand for it",
                      request.space_path);
  AddAroundFlags(flags, request.around);
  flags.AddStringFlag("--include", "ROWS.csv",
                      "Configurations to measure first, such as your presets",
                      request.include_path);
  AddObjectivesFlag(flags, request.objectives).SetRequired();
  flags
      .AddIntFlag("--budget", api::kBudgetRange, "How many configurations to measure",
                  &request.budget)
      .SetRequired();
  flags.AddOutputFlag("The model to write", request.model_path).SetRequired();
  flags.AddStringFlag("--table", "FILE",
                      "The measurements to write (default: the model's name, with .csv)",
                      request.table_path);
  AddCampaignFlags(flags, request.campaign);
  AddFailedValueFlag(flags, request.columns);
  AddPriorFlag(flags, request.prior_path);
  AddTrainingFlags(flags, request.training);
}

absl::StatusOr<ExitStatus> RunSpecializeCommand(const SpecializeRequest& request, Format format) {
  ASSIGN_OR_RETURN(const api::Trained trained, api::Specialize(request, MakeProgressObserver()));
  return PrintTrained(trained, request.prior_path, format);
}

}  // namespace

void AddTrainCommand(Flags& flags) {
  flags.AddSubcommand("train", "Learn a model from a table of measurements",
                      "train sizes.csv --accept 'size <= 1MiB' -o size.espl", DefineTrainFlags,
                      RunTrainCommand);
}

void AddSpecializeCommand(Flags& flags) {
  flags.AddSubcommand(
      "specialize",
      "Sample, measure the command after -- where the verdict is least certain, and train",
      "specialize space.txtpb --accept 'time < 2' --budget 100 -o fast.espl -- ./bench {options}",
      DefineSpecializeFlags, RunSpecializeCommand);
}

}  // namespace espalier
