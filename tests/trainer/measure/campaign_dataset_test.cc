// Tests that a campaign's typed results give the dataset that `train` reads from its written table.

#include "trainer/measure/campaign_dataset.h"

#include <filesystem>
#include <format>

#include "tests/support/property.h"
#include "tests/support/temporary_directory.h"
#include "trainer/input/tables/csv_writer.h"
#include "trainer/input/tables/table_file.h"
#include "trainer/measure/around/build_table.h"
#include "trainer/measure/measurement_spec.h"
#include "trainer/measure/measurement_targets.h"
#include "trainer/space/formats/space_file.h"
#include "trainer/space/space_dataset.h"

namespace espalier {
namespace {

// Returns every field of `dataset` that depends on the measurements, except the units.
std::string FormatDataset(const Dataset& dataset) {
  std::string text =
      std::format("{} {} {} {}\n{} {} {}\n", dataset.notes, dataset.waived, dataset.run_count,
                  std::to_underlying(dataset.source), dataset.outcomes.metrics,
                  dataset.outcomes.failed, dataset.objectives[0].clauses[0].limit.value);
  for (int row = 0; row < dataset.row_count(); ++row) {
    text += std::format("\ndraw {}", std::to_underlying(dataset.outcomes.draws[row]));
    for (size_t i = 0; i < dataset.options.size(); ++i)
      text += std::format(" {}={}", dataset.options[i].name, dataset.values[i][row]);
    for (const auto& [metric, parts] : dataset.parts) {
      for (const auto& [part, size] : parts.rows[row])
        text += std::format(" {}/{}={}", metric, parts.names[part], size);
    }
  }
  return text;
}

// A campaign on the workloads `x` and `y`, whose measurements are generated rather than run.
struct GeneratedCampaign {
  // The options are those of `space`, or are read from a .config if that is null.
  GeneratedCampaign(const std::vector<std::string>& metrics, const Space* space) {
    CampaignOptions options;
    options.command = {"true"};
    options.metrics = metrics;
    options.workloads = {"x", "y"};
    proto::MeasurementSpec spec = RequireValue(MakeMeasurementSpec(options));
    if (space != nullptr) {
      SetSpecOptions(*space, spec);
    } else {
      spec.add_options()->set_name("digest");
      spec.set_config_at(".config");
    }
    campaign = std::make_unique<Campaign>(
        spec, RequireValue(Journal::Open(GetJournalDirectory(path), spec, {})));
  }

  // Records `measurement` of `target` on both workloads. Except for the first target, each run
  // fails or times out with probability 1/5.
  void AddTarget(proto::MeasurementTarget target, proto::Measurement measurement, Random& random) {
    target.mutable_selection()->set_is_edit(random.DrawIndex(2) == 0);
    *measurement.mutable_values() = target.values();
    for (int workload = 0; workload < 2; ++workload) {
      proto::Measurement run = measurement;
      run.set_workload(workload);
      if (const int outcome = random.DrawIndex(10); outcome < 2 && !targets.empty()) {
        run.set_status(outcome == 0 ? proto::Measurement::FAILED : proto::Measurement::TIMEOUT);
        run.clear_means();
        run.clear_parts();
      }
      REQUIRE(campaign->journal.AppendMeasurement(run).ok());
    }
    targets.push_back(std::move(target));
  }

  std::vector<Objective> ParseObjective(const std::string& text) const {
    return RequireValue(ParseObjectives({text}, GetMetricColumns(campaign->spec)));
  }

  Table RoundTripTable(const Results& results, const std::string& config_column) const {
    return RequireValue(
        ReadTable(directory.WriteFile("m.csv", ToCsv(results.table)), config_column));
  }

  TemporaryDirectory directory;
  std::string path = directory.GetPath("m.csv");
  std::unique_ptr<Campaign> campaign;
  std::vector<proto::MeasurementTarget> targets;
};

// Returns a build whose only metric is the sum of two parts. Builds often have equal
// configurations.
proto::Measurement GenerateBuild(Random& random) {
  const int buffer_size = 16 << random.DrawIndex(3);
  const bool has_log = random.DrawIndex(2) == 0;
  proto::Measurement build;
  build.set_configuration(
      std::format("CONFIG_BUFFER={}\n{}\n", buffer_size,
                  has_log ? "CONFIG_LOG=y\nCONFIG_TAG=\"a, b\"" : "# CONFIG_LOG is not set"));
  proto::Parts& parts = *build.add_parts();
  for (const auto& [name, size] : {std::pair("main", 900 + random.DrawIndex(2)),
                                   std::pair(has_log ? "=log(\"a,b\")" : "1,5", buffer_size)}) {
    parts.add_names(name);
    parts.add_sizes(size);
  }
  build.add_means(static_cast<double>(parts.sizes(0) + parts.sizes(1)));
  return build;
}

void AddGeneratedBuilds(int count, Random& random, GeneratedCampaign& generated) {
  for (int i = 0; i < count; ++i) {
    proto::MeasurementTarget target;
    target.add_values(std::to_string(i));
    proto::Measurement build = GenerateBuild(random);
    // The first build must not be merged with a failed one.
    if (i == 0) build.mutable_configuration()->append("CONFIG_FIRST=y\n");
    generated.AddTarget(target, build, random);
  }
}

TEST_CASE("a campaign in a space has the dataset of its written table") {
  const Space space = RequireValue(ParseSpace(
      R"(option { name: "lto" } option { name: "jobs" range { min: 1 max: 20 } })", "s.txtpb"));
  CheckProperty(10, [&](Random& random, int size) {
    GeneratedCampaign generated({"time", "score=output:.*"}, &space);
    std::vector<Draw> draws;
    for (const int rank : random.DrawSubset(MakeIndexRange(40), 4 + size / 4)) {
      proto::Measurement measurement;
      measurement.add_means(1 + random.DrawUniform());
      measurement.add_means(rank % 7 == 3 && !draws.empty() ? -1
                                                            : 1 / (0.1 + random.DrawUniform()));
      generated.AddTarget(MakeMeasurementTarget(space, {static_cast<uint16_t>(rank % 2),
                                                        static_cast<uint16_t>(rank / 2)}),
                          measurement, random);
      draws.push_back(static_cast<Draw>(random.DrawIndex(3)));
    }
    const Campaign& campaign = *generated.campaign;
    const std::vector<Objective> objectives =
        generated.ParseObjective("time_x <= p40 and score_y > 2");
    const ColumnRoles roles = {.failed_values = std::vector<double>{-1}};
    const Dataset dataset = RequireValue(
        MakeCampaignDataset(CollectResults(campaign, generated.targets, draws, generated.path),
                            campaign.spec, objectives, roles, &space, 0));
    CHECK(dataset.outcomes.units.at("time_x").dimension == Dimension::kSeconds);
    CHECK(dataset.outcomes.units.at("score_y").dimension == Dimension::kNone);
    const Table written =
        generated.RoundTripTable(TabulateResults(campaign, generated.targets, draws), "");
    return FormatDataset(dataset) == FormatDataset(RequireValue(MakeDatasetInSpace(
                                         written, objectives, roles, space, std::nullopt)));
  });
}

TEST_CASE("a campaign around a product has the dataset of its written files, before they exist") {
  CheckProperty(10, [](Random& random, int size) {
    GeneratedCampaign generated({"flash:image"}, nullptr);
    AddGeneratedBuilds(2 + size / 8, random, generated);
    const Campaign& campaign = *generated.campaign;
    const std::vector<Objective> objectives =
        generated.ParseObjective("flash_x <= 940 and flash_y <= 1 KiB");
    const ColumnRoles roles = {
        .parts = {{"flash_x", "flash_x_parts"}, {"flash_y", "flash_y_parts"}}};
    const Dataset dataset = RequireValue(MakeCampaignDataset(
        RequireValue(CollectBuilds(campaign, generated.targets, generated.path)), campaign.spec,
        objectives, roles, nullptr, 0));
    CHECK(dataset.parts.size() == 2);
    CHECK(std::distance(std::filesystem::directory_iterator(campaign.journal.directory()), {}) ==
          1);
    const Table written = generated.RoundTripTable(
        RequireValue(WriteBuildFiles(campaign, generated.targets)), kConfigColumn);
    return FormatDataset(dataset) ==
           FormatDataset(RequireValue(MakeDataset(written, objectives, roles)));
  });
}

TEST_CASE("a metric that no objective uses is waived, and is not an option") {
  Random random(1);
  GeneratedCampaign generated({"flash:image"}, nullptr);
  AddGeneratedBuilds(12, random, generated);
  const Campaign& campaign = *generated.campaign;
  const Dataset dataset = RequireValue(MakeCampaignDataset(
      RequireValue(CollectBuilds(campaign, generated.targets, generated.path)), campaign.spec,
      generated.ParseObjective("flash_x <= 940"), {}, nullptr, 0));
  CHECK(dataset.waived == std::vector<std::string>{"flash_y"});
  CHECK(dataset.options.size() == 4);
  CHECK(dataset.parts.size() == 1);
}

TEST_CASE("a campaign's times are rounded to microseconds") {
  Random random(1);
  GeneratedCampaign generated({"time", "output:.*"}, nullptr);
  proto::MeasurementTarget target;
  target.add_values("key");
  proto::Measurement measurement;
  measurement.mutable_means()->Resize(2, 0.12345678);
  generated.AddTarget(target, measurement, random);
  const RunResults results =
      CollectResults(*generated.campaign, generated.targets, {Draw::kUniform}, "")
          .results.value_or(RunResults());
  CHECK(results.metrics.at("time_y") == std::vector{0.123457});
  CHECK(results.metrics.at("value_y") == std::vector{0.12345678});
}

}  // namespace
}  // namespace espalier
