// Specializes a space through the installed library, and queries the model that it wrote.

#include <print>

#include "espalier/campaigns.h"
#include "espalier/exports.h"
#include "espalier/queries.h"
#include "espalier/result_text.h"
#include "espalier/spaces.h"
#include "espalier/studies.h"
#include "espalier/training.h"

namespace api = espalier::api;

// NOLINTNEXTLINE(bugprone-exception-escape): any failure should end the test.
int main() {
  const espalier::SpecializeRequest request = {
      .space_path = "space.dimacs",
      .objectives = {"size < 150"},
      .budget = 16,
      .campaign = {.command = {"sh", "size.sh", "{a}", "{b}", "{c}", "{d}"},
                   .metrics = {"size=output:([0-9]+)"}},
      .model_path = "size.espl"};

  espalier::SpecializeRequest invalid_request = request;
  invalid_request.campaign.jobs = 0;
  std::println("{}", std::string(api::Specialize(invalid_request).status().message()));

  size_t planned_count = 0;
  const api::Trained trained =
      api::Specialize(request, {.progress = [&](size_t, size_t total) { planned_count = total; }})
          .value();
  std::println("planned {} of {}; {} acceptable", planned_count,
               api::CountConfigurations("space.dimacs").value().configurations(),
               trained.summary.profiles(0).training().acceptable_rows());

  for (const char* setting : {"a=0", "a=1"}) {
    const auto result =
        api::CheckFile({.model = {"size.espl"}, .settings = {setting, "b=1", "c=0", "d=1"}})
            .value();
    std::println("{}: {}", setting, espalier::GetEnumName(espalier::GetVerdict(result)));
  }
  const auto influence = api::FitInfluence({.data_path = "size.csv", .metric = "size"}).value();
  std::println("intercept {:.0f}", influence.terms(0).coefficient());
}
