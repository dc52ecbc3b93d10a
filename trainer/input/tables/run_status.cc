#include "trainer/input/tables/run_status.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/messages.h"
#include "base/parameter.h"
#include "base/status.h"
#include "base/text.h"

namespace espalier {
namespace {

// Converts `Timed out` and `TIMED_OUT` to `timedout`.
std::string NormalizeToken(absl::string_view text) {
  std::string token = absl::AsciiStrToLower(text);
  std::erase_if(token, [](char c) { return !absl::ascii_isalnum(c); });
  return token;
}

bool IsListedToken(const std::string& token, Text token_list) {
  return internal::IsListed(ToText(token), token_list);
}

bool HasOutcomeSuffix(const std::string& name) {
  return std::ranges::any_of(std::array{"status", "state", "result", "outcome", "invalidity"},
                             [&](const char* suffix) { return name.ends_with(suffix); });
}

// `name` is the column's name, normalized by NormalizeToken.
std::optional<RunStatus> ParseStatusCell(const std::string& name, absl::string_view text) {
  if (text.empty()) return RunStatus::kOk;
  if (const std::optional<RunStatus> status = ParseRunStatus(text)) return status;
  if (name == "invalidity" &&
      IsListedToken(NormalizeToken(text), "|compile|runtime|correctness|constraints|"))
    return RunStatus::kFailed;
  const bool is_exit_code = IsListedToken(name, "|exitcode|exitstatus|returncode|");
  const bool is_success_flag = IsListedToken(name, "|ok|success|succeeded|successful|passed|");
  if (!is_exit_code && !is_success_flag && !IsListedToken(name, "|failed|crashed|timedout|"))
    return std::nullopt;
  const int64_t key = (is_exit_code ? ParseInteger(ToText(text)) : ParseBoolean(ToText(text))).key;
  if (key == kUnreadable) return std::nullopt;
  return (key != 0) == is_success_flag ? RunStatus::kOk : RunStatus::kFailed;
}

}  // namespace

std::optional<RunStatus> ParseRunStatus(absl::string_view text) {
  const std::string token =
      NormalizeToken(absl::StripPrefix(absl::StripPrefix(text, "TrialState."), "RunStatus."));
  if (IsListedToken(
          token,
          "|ok|success|successful|succeeded|pass|passed|done|complete|completed|finished|correct|"))
    return RunStatus::kOk;
  if (IsListedToken(token, "|running|waiting|scheduled|pending|queued|preempting|preempted|"))
    return RunStatus::kUnfinished;
  if (IsListedToken(
          token,
          "|fail|failed|failure|error|errored|crash|crashed|timeout|timedout|killed|aborted|"
          "cancelled|canceled|pruned|oom|outofmemory|segfault|dnf|"
          "invalidconfig|compilationfailedconfig|runtimefailedconfig|errorconfig|"))
    return RunStatus::kFailed;
  return std::nullopt;
}

bool IsOutcomeColumn(const Column& column) {
  constexpr int kMaxDistinctStatuses = 32;
  const std::string name = NormalizeToken(column.name);
  if (column.from_files() || IsMetadataColumn(column)) return false;
  if (name == "status") return true;
  if (column.texts.size() > kMaxDistinctStatuses) return false;
  bool has_ok = false;
  bool has_failed = false;
  bool has_blank = false;
  for (const absl::string_view text : column.texts.view()) {
    const std::optional<RunStatus> status = ParseStatusCell(name, text);
    // Without an outcome-like name, every value must be a status: `log_level` can be `error`.
    if (!status && !HasOutcomeSuffix(name)) return false;
    has_ok |= status == RunStatus::kOk && !text.empty();
    has_failed |= status == RunStatus::kFailed;
    has_blank |= text.empty();
  }
  return has_ok || (has_failed && (has_blank || HasOutcomeSuffix(name)));
}

absl::StatusOr<std::vector<RunStatus>> ReadRunStatuses(const Table& table, const Column& column) {
  std::vector<RunStatus> status_by_code;
  for (int code = 0; code < column.texts.size(); ++code) {
    const std::optional<RunStatus> status =
        ParseStatusCell(NormalizeToken(column.name), column.texts[code]);
    if (!status) {
      return InvalidArgumentError(
          "%s: column %s holds %s, which is not ok, failed or timeout; change it, or if the column "
          "is not a run's outcome, train with %s or %s",
          table.FormatRowLocation(column.FindRow(code)), QuoteString(column.name),
          QuoteString(column.texts[code]), FormatListParameter("ignore", {column.name}),
          FormatListParameter("option", {column.name}));
    }
    status_by_code.push_back(*status);
  }
  return std::views::iota(0, table.row_count()) |
         std::views::transform([&](int row) { return status_by_code[column.codes[row]]; }) |
         std::ranges::to<std::vector>();
}

}  // namespace espalier
