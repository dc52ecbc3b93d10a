// Converts enumerators to and from their names in flags, Python arguments and result messages.
//
//   GetEnumName(Verdict::kAccept);  // "accept"
//   ParseEnum<Emit>("c");           // Emit::kC

#ifndef ESPALIER_ENUM_NAMES_H_
#define ESPALIER_ENUM_NAMES_H_

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "espalier/options.h"
#include "espalier/value.h"

namespace espalier {

// The values of `--format`. Each command supports a subset.
enum class Format {
  kText,
  kJson,
  kCsv,
  kHtml,
  kGitHub,
  kSarif,
  kDot,
  kRanges,
  kJsonSchema,
  kDimacs,
  kUvl,
  kKconfig
};

// The names of the enumerators of `Enum`, indexed by value.
template <typename Enum>
inline constexpr auto kEnumNames = nullptr;
template <>
inline constexpr auto kEnumNames<Verdict> = std::array{"accept", "reject", "unknown"};
template <>
inline constexpr auto kEnumNames<Reason> = std::array{
    "rule",     "too_close", "no_value",          "unmeasured_value", "unmeasured_option",
    "bad_text", "bad_call",  "far_from_measured", "invalid",          "stale"};
template <>
inline constexpr auto kEnumNames<Strategy> = kStrategyNames;
template <>
inline constexpr auto kEnumNames<Emit> = kEmitNames;
template <>
inline constexpr auto kEnumNames<Format> =
    std::array{"text", "json",   "csv",         "html",   "github", "sarif",
               "dot",  "ranges", "json-schema", "dimacs", "uvl",    "kconfig"};

template <typename Enum>
constexpr const char* GetEnumName(Enum value) {
  return kEnumNames<Enum>[std::to_underlying(value)];
}

// Returns the enumerator called `name`, or nullopt if there is none.
template <typename Enum>
constexpr std::optional<Enum> ParseEnum(std::string_view name) {
  const auto& names = kEnumNames<Enum>;
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt
                              : std::optional(static_cast<Enum>(found - names.begin()));
}

// Returns the verdict of a CheckResult or a Rule.
constexpr Verdict GetVerdict(const auto& message) {
  return ParseEnum<Verdict>(message.verdict()).value_or(Verdict::kUnknown);
}

// Returns the reason of a CheckResult or a PredictResult, or kRule if it has none.
constexpr Reason GetReason(const auto& message) {
  return ParseEnum<Reason>(message.reason()).value_or(Reason::kRule);
}

}  // namespace espalier

#endif  // ESPALIER_ENUM_NAMES_H_
