// Fuzzes model loading and evaluation. The checksum is recomputed so that inputs reach validation.

#include <cstring>
#include <vector>

#include "espalier/configuration.h"
#include "model/graph.h"
#include "model/model_file.h"
#include "model/strip.h"
#include "trainer/inference/estimates/option_costs.h"
#include "trainer/inference/estimates/predictor.h"
#include "trainer/learn/limit.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::vector<uint8_t> bytes(data, data + size);
  espalier::internal::Reader reader(bytes.data(), size);
  const uint32_t checksum_offset =
      reader.FindField(reader.FollowOffset(0), espalier::internal::kChecksum);
  if (checksum_offset != 0 && checksum_offset + 4 <= size) {
    const uint32_t checksum =
        espalier::internal::ComputeChecksum(bytes.data(), size, checksum_offset);
    std::memcpy(&bytes[checksum_offset], &checksum, sizeof checksum);
  }
  espalier::Checker checker;
  if (checker.Open(bytes.data(), size) != espalier::OpenResult::kOk) return 0;
  std::vector<espalier::Value> values(checker.option_count());
  for (size_t profile = 0; checker.SelectProfile(profile) && profile < 4; ++profile) {
    checker.FindProfile("name");
    espalier::CheckText(checker, "cc=gcc\nthreads=4\nother=y", values.data(), values.size(),
                        {true});
    for (size_t i = 0; i < values.size(); ++i) values[i].key = bytes[i % size] % 9;
    checker.Extrapolate(values.data(), values.size());
  }
  const auto model = espalier::ReadModel({reinterpret_cast<const char*>(bytes.data()), size});
  if (!model.ok()) return 0;
  espalier::WriteModel(espalier::StripModel(*model)).IgnoreError();
  for (const auto& estimate : model->estimates)
    checker.EstimateOf(espalier::ToText(estimate.metric), values.data(), values.size());
  espalier::ComputeOptionCosts(*model);
  espalier::Model moved = *model;
  espalier::ChangeLimits({{"*", {}, {.percentile = 50}}}, moved).IgnoreError();
  const auto evaluator = espalier::ModelEvaluator::Create(*model, 0, {.extrapolate = true});
  if (!evaluator.ok()) return 0;
  espalier::Predictor(*evaluator)
      .PredictMetrics({.settings = {}, .extent = espalier::Extent::kResolved});
  return 0;
}
