#include "trainer/learn/enumerated.h"

#include <set>

namespace espalier {

Coverage ClassifyCoverage(const Dataset& dataset) {
  // With this many rows or fewer, cross-validation cannot distinguish signal from noise.
  constexpr int kMaxRows = 16;
  constexpr int kMinRunsPerRow = 3;
  if (dataset.row_count() > kMaxRows) return Coverage::kSample;
  double configuration_count = 1;
  for (const OptionValues& values : dataset.values)
    configuration_count *=
        static_cast<double>(std::set(values.keys.begin(), values.keys.end()).size());
  if (configuration_count == dataset.row_count()) return Coverage::kEveryConfiguration;
  return dataset.run_count < kMinRunsPerRow * dataset.row_count() ? Coverage::kSample
                                                                  : Coverage::kFewConfigurations;
}

}  // namespace espalier
