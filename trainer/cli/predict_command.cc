// `espalier predict`.

#include <algorithm>
#include <cmath>
#include <iostream>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/messages.h"
#include "base/parallel.h"
#include "base/status.h"
#include "base/text.h"
#include "espalier/result_text.h"
#include "trainer/cli/commands.h"
#include "trainer/cli/printing.h"
#include "trainer/cli/progress.h"
#include "trainer/cli/shared_flags.h"

namespace espalier {
namespace {

void DefinePredictFlags(Flags& flags, api::QueryRequest& request) {
  AddQueryFlags(flags, request);
  flags.AddFormatFlag("Of the estimates", {Format::kText, Format::kJson, Format::kCsv});
}

constexpr int kMaxPrintedCosts = 10;

// If `result` is for a row of the table at `path`, each estimate starts with the row's location.
std::string FormatPrediction(const proto::PredictResult& result, const std::string& path) {
  const std::string location =
      result.has_line() ? absl::StrCat(path, ":", result.line(), ": ") : "";
  if (result.has_reason()) return absl::StrCat(location, "unknown: ", result.message(), "\n");
  std::string text;
  for (const proto::MetricEstimate& estimate : result.estimates()) {
    absl::StrAppend(&text, location, FormatEstimateLine(estimate), "\n");
    for (int i = 0; i < std::min(kMaxPrintedCosts, estimate.costs_size()); ++i) {
      const proto::Cost& cost = estimate.costs(i);
      absl::StrAppendFormat(
          &text, "  %10s  %s: %s -> %s\n", cost.text(), EscapeControlCharacters(cost.option()),
          EscapeControlCharacters(cost.from()), EscapeControlCharacters(cost.to()));
    }
    if (estimate.costs_size() > kMaxPrintedCosts)
      absl::StrAppend(&text, "  and ", estimate.costs_size() - kMaxPrintedCosts,
                      " more, which --format json lists\n");
  }
  return text;
}

// Appends `row` of `predictions` to `out`. The cells are empty if the row has no estimate.
void AppendCsvRow(const api::Predictions& predictions, int row, std::string& out) {
  const size_t width = 3 * predictions.metrics.size();
  for (const double number : std::span(predictions.values).subspan(row * width, width))
    absl::StrAppend(&out, std::isnan(number) ? "" : FormatNumber(number), ",");
  out.back() = '\n';
}

// Prints the rows as CSV or as text. Formatting dominates the time, so it runs in parallel.
void PrintPredictions(const api::FilePredictions& predictions, const std::string& path,
                      Format format) {
  constexpr int kRowsPerChunk = 4096;
  std::vector<std::string> chunks(predictions.row_count / kRowsPerChunk + 1);
  RunParallelChunks(predictions.row_count, kRowsPerChunk, [&](int first, int end) {
    std::string& out = chunks[first / kRowsPerChunk];
    for (int row = first; row < end; ++row) {
      if (format == Format::kCsv) {
        AppendCsvRow(predictions.numbers, row, out);
      } else {
        out += FormatPrediction(predictions.get_result(row), path);
      }
    }
  });
  std::cout << (format == Format::kCsv ? api::FormatCsvHeader(predictions.numbers) : "");
  for (const std::string& chunk : chunks) std::cout << chunk;
}

absl::StatusOr<ExitStatus> RunPredictCommand(const api::QueryRequest& request, Format format) {
  ASSIGN_OR_RETURN(const api::FilePredictions predictions,
                   api::PredictFile(request, MakeProgressObserver()));
  const bool is_table = !request.table_path.empty();
  const ExitStatus status =
      !is_table && predictions.get_result(0).has_reason() ? kUnknown : kSuccess;
  if (format != Format::kJson) {
    PrintPredictions(predictions, EscapeControlCharacters(request.table_path), format);
    return status;
  }
  if (!is_table) return PrintResult(format, predictions.get_result(0), /*text=*/"", status);
  proto::PredictTableResult result;
  for (int row = 0; row < predictions.row_count; ++row)
    *result.add_rows() = predictions.get_result(row);
  return PrintResult(format, result, /*text=*/"");
}

}  // namespace

void AddPredictCommand(Flags& flags) {
  flags.AddSubcommand("predict", "Estimate the metrics of a configuration, or the cost of a change",
                      "predict size.espl .config --from old.config", DefinePredictFlags,
                      RunPredictCommand);
}

}  // namespace espalier
