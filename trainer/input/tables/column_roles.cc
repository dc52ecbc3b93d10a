#include "trainer/input/tables/column_roles.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/messages.h"
#include "espalier/number.h"
#include "model/model.h"
#include "trainer/input/tables/blank_cells.h"
#include "trainer/input/tables/option_domain.h"

namespace espalier {
namespace {

// A numeric option rarely has more levels than this, unless they are evenly spaced.
constexpr size_t kMaxNumericLevels = 16;
constexpr int kMaxLabels = 64;
// Each level of an option occurs in several rows.
constexpr int kMinRowsPerLevel = 3;
// A column with more than kMaxLabels labels is an option only with this mean row count per label.
constexpr int kMinRowsPerLabel = 10;

// Converts `Time (s)` to `time`, and `run_id` to `runid`.
std::string NormalizeColumnName(absl::string_view name) {
  std::string letters = absl::AsciiStrToLower(name.substr(0, name.find_first_of("([")));
  std::erase_if(letters, [](char c) { return !absl::ascii_isalpha(c); });
  return letters;
}

bool IsMeasurementName(const std::string& name) {
  return internal::IsListed(
      ToText(NormalizeColumnName(name)),
      "|size|binarysize|codesize|filesize|sizebytes|sizekb|bytes|flash|ram|rss|"
      "maxrss|peakmemory|time|times|timems|runtime|walltime|cputime|usertime|"
      "systemtime|buildtime|compiletime|boottime|elapsed|elapsedtime|etime|"
      "ctime|duration|seconds|latency|latencyms|throughput|energy|power|cpu|"
      "fps|ops|kbs|perf|performance|score|cost|accuracy|cycles|exitcode|");
}

// 1000, 0.25, 4096 and 65535 are round; 17552 and 0.4173 are not.
bool IsRound(double number) {
  constexpr int kMaxDigits = 3;
  constexpr double kAlignment = 64;
  return internal::ScanDecimal(ToText(FormatNumber(number))).digit_count <= kMaxDigits ||
         std::fmod(number, kAlignment) == 0 || std::fmod(number + 1, kAlignment) == 0 ||
         (std::fmod(number * kAlignment, 1) == 0 && std::abs(number) < 1);
}

struct ValueHistogram {
  std::map<double, int> numbers;  // The row count of each numeric value.
  int label_count = 0;            // Distinct non-numeric values.
  int row_count = 0;              // Non-blank rows.
  bool is_truncated = false;      // Values beyond kMaxDistinctTexts were not recorded.
};

ValueHistogram BuildValueHistogram(const Column& column) {
  const std::vector<uint8_t> blanks = FindBlanks(column);
  std::vector<int> counts(column.texts.size());
  for (int row = 0; row < column.codes.size(); ++row) ++counts[column.codes[row]];
  ValueHistogram histogram;
  for (int code = 0; code < column.texts.size(); ++code) {
    if (blanks[code] != 0) continue;
    histogram.row_count += counts[code];
    histogram.is_truncated = code > kMaxDistinctTexts;
    if (histogram.is_truncated) continue;
    const int64_t key = ParseReal(ToText(column.texts[code])).key;
    if (key == kUnreadable) {
      ++histogram.label_count;
    } else {
      histogram.numbers[RealFromKey(key)] += counts[code];
    }
  }
  return histogram;
}

// Returns true if the levels are evenly spaced and about equally frequent, as in a parameter sweep
// or a uniform sample.
bool IsSweep(const ValueHistogram& histogram) {
  // Rounding may move a level by up to step / kStepToleranceDivisor.
  constexpr double kStepToleranceDivisor = 1000;
  // Maximum ratio of a level's row count to the mean.
  constexpr int kMaxFrequencyRatio = 4;
  const auto level_count = static_cast<double>(histogram.numbers.size());
  const double first = histogram.numbers.begin()->first;
  const double step = (histogram.numbers.rbegin()->first - first) / (level_count - 1);
  double expected = first;
  for (const auto& [number, row_count] : histogram.numbers) {
    if (std::abs(number - expected) > step / kStepToleranceDivisor ||
        row_count > kMaxFrequencyRatio * histogram.row_count / level_count) {
      return false;
    }
    expected += step;
  }
  return histogram.row_count >= kMinRowsPerLevel * level_count;
}

// Powers of two indicate an option, even if each occurs in only one row.
bool IsPowersOfTwo(const ValueHistogram& histogram) {
  return std::ranges::all_of(histogram.numbers, [](const auto& level) {
    int exponent = 0;
    return level.first == 0 || std::frexp(level.first, &exponent) == 0.5;
  });
}

bool IsRowNumber(const Column& column, const ValueHistogram& histogram, bool is_first_column) {
  const bool are_all_distinct = histogram.numbers.size() + histogram.label_count ==
                                std::min<size_t>(histogram.row_count, kMaxDistinctTexts + 1);
  if (!are_all_distinct) return false;
  if (IsRowNumberName(column.name)) return true;
  // Under another name, 1, 2, 3... may be a sweep of an option.
  return is_first_column && NormalizeColumnName(column.name).empty() && histogram.label_count == 0;
}

// Returns why `column` may be a measurement, or "" if it looks like an option.
std::string DescribeAmbiguity(const Column& column, const ValueHistogram& histogram) {
  const size_t level_count = histogram.numbers.size() + histogram.label_count;
  if (histogram.is_truncated) return "has thousands of different values";
  if (level_count < 2) return "";
  std::string cardinality_reason = absl::StrFormat("has %d different values in %s", level_count,
                                                   FormatCount(histogram.row_count, "row"));
  const bool rarely_repeats =
      level_count > kMaxNumericLevels / 2 &&
      histogram.row_count < kMinRowsPerLevel * static_cast<int>(level_count);
  if (histogram.label_count > 1) {
    return rarely_repeats ||
                   (level_count > kMaxLabels &&
                    histogram.row_count < kMinRowsPerLabel * static_cast<int>(level_count))
               ? cardinality_reason
               : "";
  }
  if (IsMeasurementName(column.name) && histogram.numbers.size() > 1) {
    return "is named like a measurement";
  }
  if (IsRowNumberName(column.name) && level_count > kMaxNumericLevels) return cardinality_reason;
  if (histogram.numbers.size() < 2 || IsPowersOfTwo(histogram) ||
      (level_count > 2 && IsSweep(histogram))) {
    return "";
  }
  if (level_count > kMaxNumericLevels || rarely_repeats) return cardinality_reason;
  const auto is_irregular = [](const auto& level) { return !IsRound(level.first); };
  if (2 * static_cast<size_t>(std::ranges::count_if(histogram.numbers, is_irregular)) >
      level_count) {
    return absl::StrCat("has values such as ",
                        FormatNumber(std::ranges::find_if(histogram.numbers, is_irregular)->first));
  }
  return "";
}

bool IsBoolean(const Column& column) {
  return std::ranges::all_of(column.texts.view(), [](absl::string_view text) {
    return ParseBoolean(ToText(text)).key != kUnreadable;
  });
}

}  // namespace

bool IsRowNumberName(const std::string& name) {
  return name == "#" || name.ends_with("ID") || name.ends_with("Id") || name.ends_with("_id") ||
         name.ends_with(" id") ||
         internal::IsListed(ToText(NormalizeColumnName(name)),
                            "|unnamed|id|idx|index|row|rownumber|no|nr|run|sample|config|"
                            "configuration|configid|configurationid|runid|");
}

InferredRole InferColumnRole(const Column& column, bool is_first_column) {
  if (column.from_files() || IsBoolean(column)) return {};
  const ValueHistogram histogram = BuildValueHistogram(column);
  if (histogram.row_count == 0) return {Role::kEmpty};
  if (IsRowNumber(column, histogram, is_first_column)) return {Role::kRowNumber};
  std::string reason = DescribeAmbiguity(column, histogram);
  return {reason.empty() ? Role::kOption : Role::kAmbiguous, std::move(reason)};
}

}  // namespace espalier
