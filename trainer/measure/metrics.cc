#include "trainer/measure/metrics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "re2/re2.h"
#include "trainer/input/binaries/elf_parts.h"

namespace espalier {
namespace {

using proto::Metric;

struct MetricSyntax {
  const char* keyword;  // An argument follows it if `source` is FILE or a later one.
  Metric::Source source;
  const char* default_name;
};

constexpr auto kMetricSyntaxes = std::to_array<MetricSyntax>({
    {"time", Metric::TIME, "time"},
    {"cpu", Metric::CPU, "cpu"},
    {"memory", Metric::MEMORY, "memory"},
    {"file:", Metric::FILE, "size"},
    {"output:", Metric::OUTPUT, "value"},
    {"flash:", Metric::FLASH, "flash"},
    {"ram:", Metric::RAM, "ram"},
});

// In multiline mode, ^ and $ match at each line boundary.
std::string MakeMultilinePattern(const Metric& metric) { return "(?m)" + metric.argument(); }

// Parses the last non-empty match in `output` as a number: the first capturing group if the pattern
// has one, or else the entire match.
absl::StatusOr<double> ParseLastMatch(const Metric& metric, const std::string& output) {
  const RE2 pattern(MakeMultilinePattern(metric), RE2::Quiet);
  const int group_index = std::min(1, pattern.NumberOfCapturingGroups());
  std::array<re2::StringPiece, 2> groups;
  std::optional<std::string> last_match;
  for (size_t offset = 0;
       offset <= output.size() && pattern.Match(output, offset, output.size(), RE2::UNANCHORED,
                                                groups.data(), group_index + 1);) {
    if (!groups[group_index].empty())
      last_match.emplace(groups[group_index].data(), groups[group_index].size());
    offset = groups[0].data() - output.data() + std::max<size_t>(1, groups[0].size());
  }
  if (!last_match)
    return InvalidArgumentError("nothing in its output matches %s", QuoteString(metric.argument()));
  if (double number = 0; absl::SimpleAtod(*last_match, &number) && std::isfinite(number))
    return number;
  return InvalidArgumentError(
      "%s in its output is not a number; put just the number in parentheses",
      QuoteString(*last_match));
}

absl::StatusOr<double> SumElfParts(const std::string& path, Memory memory, proto::Parts& parts) {
  ASSIGN_OR_RETURN(const ElfParts elf, ReadElfParts(path, memory));
  int64_t sum = 0;
  for (const Part& part : elf.parts) {
    parts.add_names(part.name);
    parts.add_sizes(part.size);
    sum += part.size;
  }
  parts.set_warning(DescribeImprecision(elf));
  return static_cast<double>(sum);
}

}  // namespace

absl::StatusOr<Metric> ParseMetric(const std::string& text) {
  const size_t equals = text.find('=');
  const bool is_named = equals < text.find(':');
  absl::string_view rest = absl::string_view(text).substr(is_named ? equals + 1 : 0);
  const auto syntax = std::ranges::find_if(kMetricSyntaxes, [&](const MetricSyntax& candidate) {
    return candidate.source >= Metric::FILE ? absl::ConsumePrefix(&rest, candidate.keyword)
                                            : rest == candidate.keyword;
  });
  if (syntax == kMetricSyntaxes.end() || rest.empty() ||
      (syntax->source == Metric::TIME && equals == 0)) {
    return InvalidArgumentError(
        "%s %s: write time, cpu, memory, flash:ELF, ram:ELF, NAME=file:PATH or NAME=output:REGEX",
        FormatParameter("metric"), QuoteString(text));
  }
  Metric metric;
  // The default source must stay unset, because a journal compares serialized specs.
  if (syntax->source != Metric::TIME) metric.set_source(syntax->source);
  metric.set_name(is_named ? EscapeControlCharacters(text.substr(0, equals))
                           : syntax->default_name);
  if (metric.source() >= Metric::FILE) metric.set_argument(std::string(rest));
  if (const RE2 pattern(MakeMultilinePattern(metric), RE2::Quiet);
      metric.source() == Metric::OUTPUT && !pattern.ok()) {
    return InvalidArgumentError("%s %s: %s", FormatParameter("metric"), QuoteString(text),
                                pattern.error());
  }
  return metric;
}

bool IsTime(const Metric& metric) {
  return metric.source() == Metric::TIME || metric.source() == Metric::CPU;
}

bool HasParts(const Metric& metric) {
  return metric.source() == Metric::FLASH || metric.source() == Metric::RAM;
}

bool IsSize(const Metric& metric) { return metric.source() == Metric::FILE || HasParts(metric); }

bool IsOutsideScratch(const Metric& metric) {
  return IsSize(metric) && !absl::StrContains(metric.argument(), "{scratch}");
}

absl::StatusOr<double> ReadMetric(const Metric& metric, const CommandResult& run,
                                  const std::string& path, proto::Measurement& measurement) {
  switch (metric.source()) {
    case Metric::TIME:
      return run.exit.seconds();
    case Metric::CPU:
      return run.exit.cpu_seconds();
    case Metric::MEMORY:
      return run.exit.peak_bytes();
    case Metric::OUTPUT:
      return ParseLastMatch(metric, run.output);
    case Metric::FLASH:
      return SumElfParts(path, Memory::kFlash, *measurement.add_parts());
    case Metric::RAM:
      return SumElfParts(path, Memory::kRam, *measurement.add_parts());
    case Metric::FILE:
      break;
  }
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) return InvalidArgumentError("no size for %s: %s", path, error.message());
  return static_cast<double>(size);
}

}  // namespace espalier
