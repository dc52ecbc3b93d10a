// Implements the functions of espalier/spaces.h.

#include "espalier/spaces.h"

#include <ranges>

#include "base/files.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/random.h"
#include "base/status.h"
#include "espalier/sources.h"
#include "model/metadata.h"
#include "trainer/api/preconditions.h"
#include "trainer/input/tables/table_file.h"
#include "trainer/measure/selection/active_learning.h"
#include "trainer/space/formats/space_file.h"
#include "trainer/space/sampling/sampler.h"

namespace espalier::api {
namespace {

// Returns up to `request.size.count` points on which the model at `request.model_path` is most
// uncertain.
absl::StatusOr<std::vector<Point>> SelectActiveSample(const Space& space,
                                                      const SampleRequest& request) {
  if (!request.size.count)
    return InvalidArgumentError("%s requires %s with a number of configurations",
                                FormatParameter("model"), FormatParameter("count"));
  ASSIGN_OR_RETURN(const std::shared_ptr<Model> model, LoadSelectedModel({request.model_path}));
  ASSIGN_OR_RETURN(const Circuit circuit, CompileCircuitOrError(space));
  const std::vector<Point> candidates =
      SampleCandidates(space, circuit, DeriveSeed(request.seed, 1));
  if (request.measured_path.empty() || model->profiles[0].is_stripped())
    return SelectPointsByModel(space, candidates, *model, *request.size.count, request.seed);
  ASSIGN_OR_RETURN(const Table measured,
                   ReadTable(request.measured_path, model->profiles[0].record.config_column()));
  const auto objectives = model->profiles | std::views::transform([](const Profile& profile) {
                            return Objective{profile.name, GetClauses(profile)};
                          }) |
                          std::ranges::to<std::vector>();
  return SelectPointsByMeasurements(space, candidates, measured, objectives, *request.size.count,
                                    request.seed);
}

absl::StatusOr<std::vector<Point>> SelectSample(const Space& space, const SampleRequest& request) {
  if (request.model_path.empty()) {
    if (!request.measured_path.empty())
      return InvalidArgumentError("%s requires %s", FormatParameter("measured"),
                                  FormatParameter("model"));
    return SampleSpace(space, request.strategy, request.size, request.seed);
  }
  ASSIGN_OR_RETURN(std::vector<Point> points, SelectActiveSample(space, request));
  if (points.size() == request.size.count) return points;
  return InvalidArgumentError("there are only %s to choose from",
                              FormatCount(std::ssize(points), "configuration"));
}

}  // namespace

absl::StatusOr<proto::CountResult> CountConfigurations(const std::string& space_path,
                                                       const Observer& observer) {
  observer.stage("counting " + EscapeControlCharacters(space_path));
  ASSIGN_OR_RETURN(const Space space, ReadSpace(space_path));
  ASSIGN_OR_RETURN(const Circuit circuit, CompileCircuitOrError(space));
  proto::CountResult result;
  result.set_configurations(circuit.CountWideConfigurations().get_str());
  result.set_options(static_cast<int>(space.options().size()));
  return result;
}

absl::StatusOr<Sample> SampleConfigurations(const SampleRequest& request,
                                            const Observer& observer) {
  RETURN_IF_ERROR(ValidateRanges({{"strength", request.size.strength, {1, 3}}}));
  observer.stage("sampling " + EscapeControlCharacters(request.space_path));
  ASSIGN_OR_RETURN(const Space space, ReadSpace(request.space_path));
  if (!request.output_path.empty())
    RETURN_IF_ERROR(ValidateOutputPath(
        request.output_path, {request.space_path, request.model_path, request.measured_path},
        OutputKind::kSample,
        [&](const std::string& column) { return space.MatchOption(column) >= 0; }));
  ASSIGN_OR_RETURN(const std::vector<Point> points, SelectSample(space, request));
  Sample sample = {FormatPointsAsCsv(space, points, !request.model_path.empty()),
                   std::ssize(points)};
  if (!request.output_path.empty()) RETURN_IF_ERROR(WriteFile(request.output_path, sample.csv));
  return sample;
}

}  // namespace espalier::api
