#include "trainer/learn/estimators/prior.h"

#include <algorithm>

#include "base/messages.h"
#include "base/parallel.h"
#include "base/parameter.h"
#include "base/status.h"

namespace espalier {

absl::StatusOr<Prior> Prior::Create(const Model& old_model, const Dataset& dataset,
                                    const std::vector<std::string>& metrics) {
  Prior prior(old_model);
  if (std::ranges::none_of(metrics,
                           [&](const std::string& metric) { return prior.HasMetric(metric); }))
    return NotFoundError("the model of %s has no estimate of %s; train it again with %s",
                         FormatParameter("prior"), FormatList(metrics), FormatParameter("metric"));
  absl::flat_hash_map<absl::string_view, int> option_by_stem;
  for (int option = 0; option < std::ssize(dataset.options); ++option)
    option_by_stem.try_emplace(ToView(StripKconfigPrefix(ToText(dataset.options[option].name))),
                               option);
  for (const Option& option : old_model.options) {
    const int64_t absent = AbsentValue(Domain{option}).key;
    KeyMapping& mapping = prior.mappings_.emplace_back(
        KeyMapping{.default_key = absent >= kAbsent ? absent : option.min});
    const auto it = option_by_stem.find(ToView(StripKconfigPrefix(ToText(option.name))));
    if (it == option_by_stem.end()) continue;
    mapping.option = it->second;
    for (const int64_t key : dataset.values[mapping.option].keys) {
      const std::string text = FormatKey(dataset.options[mapping.option], key);
      const Value value = ReadValue(
          Domain{option}, {{}, ToText(text), option.hexadecimal ? Form::kNumber : Form::kBare});
      if (key != kAbsent && value.key >= kAbsent) mapping.keys[key] = value.key;
    }
  }
  return prior;
}

int64_t Prior::GetOldKey(int option, int64_t new_key) const {
  const KeyMapping& mapping = mappings_[option];
  const auto it = mapping.keys.find(new_key);
  return it == mapping.keys.end() ? mapping.default_key : it->second;
}

std::vector<double> Prior::EstimateRows(const std::string& metric, const RowKeys& keys) const {
  const int index = FindEstimator(metric);
  std::vector<double> estimates(keys.row_count());
  RunParallelChunks(keys.row_count(), 256, [&](int first, int end) {
    for (int row = first; row < end; ++row) {
      estimates[row] = model_->estimators.EstimateMetrics([&](int option) {
        return GetOldKey(
            option, GetNewOption(option) < 0 ? kAbsent : keys.GetKey(row, GetNewOption(option)));
      })[index];
    }
  });
  return estimates;
}

}  // namespace espalier
