// Formats metric values for display, with a unit prefix and a suitable number of digits.

#ifndef ESPALIER_TRAINER_INFERENCE_ESTIMATES_NUMBER_FORMAT_H_
#define ESPALIER_TRAINER_INFERENCE_ESTIMATES_NUMBER_FORMAT_H_

#include <string>

#include "model/estimator.h"

namespace espalier {

// Formats `value` like "194.4 kB". Omits digits finer than `resolution`, but keeps the first two.
std::string FormatMetricValue(double value, double resolution, const proto::MetricUnit& unit);

// Like FormatMetricValue, but writes "+" before a positive value.
std::string FormatSignedMetricValue(double value, double resolution, const proto::MetricUnit& unit);

// Formats `value` like "13.8 ms" or "1 MiB", with at most `max_digits` significant digits.
std::string FormatShortMetricValue(double value, const proto::MetricUnit& unit, int max_digits = 4);

// Returns text like "5.8 kB free" or "2 ms over". For a lower limit, uses "to spare" and "short".
std::string FormatHeadroom(const std::string& amount, bool is_met, bool is_upper_limit);

// Formats `estimate` like "194.4 kB ±0.3", or like "14 ms (11 to 19)" if its interval is
// asymmetric.
std::string FormatIntervalEstimate(const IntervalEstimate& estimate, const proto::MetricUnit& unit,
                                   bool is_signed = false);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INFERENCE_ESTIMATES_NUMBER_FORMAT_H_
