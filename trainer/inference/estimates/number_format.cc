#include "trainer/inference/estimates/number_format.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace espalier {
namespace {

// A value is treated as exact if its resolution or half-width is at most this fraction of it.
constexpr double kExactTolerance = 1e-6;

// A unit for display. `size` is its magnitude in the metric's unit.
struct DisplayUnit {
  const char* suffix;
  double size;
};

DisplayUnit SelectDisplayUnit(double value, const proto::MetricUnit& unit) {
  std::vector<DisplayUnit> scales = {{"", 1}};
  if (unit.dimension() == proto::MetricUnit::SECONDS) {
    scales = {{" ns", 1e-9}, {" us", 1e-6}, {" ms", 1e-3}, {" s", 1}};
  } else if (unit.dimension() == proto::MetricUnit::BYTES) {
    scales = unit.is_binary()
                 ? std::vector<DisplayUnit>{{" B", 1},
                                            {" KiB", 0x1p10},
                                            {" MiB", 0x1p20},
                                            {" GiB", 0x1p30}}
                 : std::vector<DisplayUnit>{{" B", 1}, {" kB", 1e3}, {" MB", 1e6}, {" GB", 1e9}};
  } else if (std::abs(value) >= 1e4) {
    scales = {{"k", 1e3}, {"M", 1e6}, {"G", 1e9}};
  }
  const double unit_size =
      unit.dimension() != proto::MetricUnit::NONE && unit.size() > 0 ? unit.size() : 1;
  DisplayUnit selected = scales[0];
  for (const DisplayUnit& scale : scales) {
    if ((value == 0 ? unit_size : std::abs(value) * unit_size) >= scale.size) selected = scale;
  }
  return {selected.suffix, selected.size / unit_size};
}

// Returns the decimal exponent of the last digit to print: that of the first digit of `resolution`,
// or of its second digit if the first is 1.
int ComputeLastDigitExponent(double value, double resolution) {
  const double min_step =
      std::clamp(resolution / 2, kExactTolerance * std::abs(value), std::abs(value) / 10);
  const double step = value == 0 ? resolution / 2 : min_step;
  return step > 0 && std::isfinite(step) ? static_cast<int>(std::floor(std::log10(step))) : 0;
}

// Formats `value` rounded to a multiple of 10^`exponent`. If `is_exact`, strips trailing fractional
// zeros.
std::string FormatDigits(double value, int exponent, bool is_signed, bool is_exact) {
  const double step = std::pow(10.0, exponent);
  const double rounded = std::round(value / step) * step + 0.0;  // Adding 0.0 turns -0 into 0.
  std::string text = absl::StrFormat("%s%.*f", is_signed && rounded > 0 ? "+" : "",
                                     std::max(0, -exponent), rounded);
  while (is_exact && exponent++ < 0 && text.back() == '0') text.pop_back();
  if (text.back() == '.') text.pop_back();
  return text;
}

std::string FormatScaledValue(double value, double resolution, const proto::MetricUnit& unit,
                              bool is_signed) {
  const auto [suffix, size] = SelectDisplayUnit(value, unit);
  // Never print fractions of a byte. ComputeLastDigitExponent halves the resolution, so the minimum
  // is slightly above 2 bytes.
  const bool is_bytes = unit.dimension() == proto::MetricUnit::BYTES && unit.size() > 0;
  const double min_step = is_bytes ? std::max(resolution, 2.1 / unit.size()) : resolution;
  return FormatDigits(value / size, ComputeLastDigitExponent(value / size, min_step / size),
                      is_signed, resolution <= kExactTolerance * std::abs(value)) +
         suffix;
}

}  // namespace

std::string FormatMetricValue(double value, double resolution, const proto::MetricUnit& unit) {
  return FormatScaledValue(value, resolution, unit, false);
}

std::string FormatSignedMetricValue(double value, double resolution,
                                    const proto::MetricUnit& unit) {
  return FormatScaledValue(value, resolution, unit, true);
}

std::string FormatShortMetricValue(double value, const proto::MetricUnit& unit, int max_digits) {
  const auto [suffix, size] = SelectDisplayUnit(value, unit);
  const double scaled = std::abs(value / size);
  if (scaled != 0 && !(scaled > 1e-4 && scaled < 1e6))
    return absl::StrFormat("%.*g%s", max_digits, value / size, suffix);
  const int first_exponent = scaled == 0 ? 0 : static_cast<int>(std::floor(std::log10(scaled)));
  return FormatDigits(value / size, std::min(0, first_exponent + 1 - max_digits), false, true) +
         suffix;
}

std::string FormatHeadroom(const std::string& amount, bool is_met, bool is_upper_limit) {
  if (is_met) return amount + (is_upper_limit ? " free" : " to spare");
  return amount + (is_upper_limit ? " over" : " short");
}

std::string FormatIntervalEstimate(const IntervalEstimate& estimate, const proto::MetricUnit& unit,
                                   bool is_signed) {
  const double half_width = (estimate.high - estimate.low) / 2;
  const double value = estimate.value;
  if (!(half_width > kExactTolerance * std::abs(value)))
    return FormatScaledValue(value, 0, unit, is_signed) + " ±0";
  const DisplayUnit scale = SelectDisplayUnit(std::max(std::abs(value), half_width), unit);
  const int exponent = ComputeLastDigitExponent(std::max(std::abs(value), half_width) / scale.size,
                                                half_width / scale.size);
  // A dimensionless multiplier suffix, such as "k", is repeated on each number.
  const char* suffix = unit.dimension() == proto::MetricUnit::NONE ? scale.suffix : "";
  const auto format_digits = [&](double number, bool has_sign) {
    return FormatDigits(number / scale.size, exponent, has_sign, false);
  };
  const bool is_asymmetric = std::abs(estimate.high + estimate.low - 2 * value) > 0.1 * half_width;
  return absl::StrCat(
      format_digits(value, is_signed), scale.suffix,
      is_asymmetric ? absl::StrCat(" (", format_digits(estimate.low, is_signed), suffix, " to ",
                                   format_digits(estimate.high, is_signed), suffix, ")")
                    : absl::StrCat(" ±", format_digits(half_width, false), suffix));
}

}  // namespace espalier
