#include "trainer/report/study_output.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/messages.h"
#include "model/model.h"
#include "trainer/input/tables/csv_writer.h"
#include "trainer/report/html.h"
#include "trainer/study/tables.h"

namespace espalier {
namespace {

size_t CountCodePoints(const std::string& text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

std::string WrapText(const std::string& text) {
  constexpr size_t kLineWidth = 100;
  std::string lines;
  for (const absl::string_view word : absl::StrSplit(text, ' ')) {
    if (!lines.empty())
      lines += lines.size() - (lines.rfind('\n') + 1) + word.size() < kLineWidth ? ' ' : '\n';
    absl::StrAppend(&lines, word);
  }
  return lines;
}

std::string FormatStudyTable(const StudyTable& table) {
  std::vector<std::vector<std::string>> lines = {table.header};
  for (const std::vector<StudyTable::Cell>& row : table.rows) {
    lines.emplace_back();
    for (const StudyTable::Cell& cell : row)
      lines.back().push_back(EscapeControlCharacters(cell.text) + (cell.is_best ? "*" : ""));
  }
  std::vector<size_t> widths(table.header.size());
  for (const std::vector<std::string>& line : lines) {
    for (size_t i = 0; i < line.size(); ++i)
      widths[i] = std::max(widths[i], CountCodePoints(line[i]) + 2);
  }
  std::string text =
      absl::StrCat(EscapeControlCharacters(table.title), "\n", WrapText(table.note), "\n\n");
  for (const std::vector<std::string>& line : lines) {
    std::string padded = "  ";
    for (size_t i = 0; i < line.size(); ++i)
      padded += line[i] + std::string(widths[i] - CountCodePoints(line[i]), ' ');
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(padded), "\n");
  }
  return text + "\n";
}

}  // namespace

std::string FormatStudyText(const proto::StudyResult& result) {
  std::string text;
  for (const StudyTable& table : BuildStudyTables(result)) text += FormatStudyTable(table);
  return text + "* is the best mean in its row.\n";
}

std::string RenderStudyPage(const proto::StudyResult& result) {
  Html body = Html::FormatMarkup(
      "<h2>$0</h2>", {result.strategies().empty() ? "Which sampler predicts best?"
                                                  : "Which strategy specializes best?"});
  for (const StudyTable& table : BuildStudyTables(result)) {
    std::vector<std::vector<Html>> rows;
    for (const std::vector<StudyTable::Cell>& row : table.rows) {
      rows.emplace_back();
      for (const StudyTable::Cell& cell : row)
        rows.back().push_back(cell.is_best ? RenderBadge("accept", cell.text) : cell.text);
    }
    body += RenderSection(table.title, table.note, RenderTable(table.header, rows));
  }
  return RenderPage("Espalier study", body);
}

std::string FormatStudyCsv(const proto::StudyResult& result) {
  std::string csv = result.strategies().empty()
                        ? "workload,metric,sampler,t,rows,mre,deviation,balanced_accuracy\n"
                        : "workload,metric,strategy,quantile,training_share,splits,balanced_"
                          "accuracy,deviation,seconds,tuned_on\n";
  for (const proto::SamplingCell& cell : result.samplers()) {
    csv += FormatCsvLine({cell.workload(), cell.metric(), cell.sampler(), FormatNumber(cell.t()),
                          FormatNumber(cell.rows()), FormatNumber(cell.mre()),
                          FormatNumber(cell.deviation()), FormatNumber(cell.balanced_accuracy())});
  }
  for (const proto::StrategyCell& cell : result.strategies()) {
    csv += FormatCsvLine({cell.workload(), cell.metric(), cell.strategy(),
                          FormatNumber(cell.quantile()), FormatNumber(cell.training_share()),
                          FormatNumber(cell.splits()), FormatNumber(cell.balanced_accuracy()),
                          FormatNumber(cell.deviation()), FormatNumber(cell.seconds()),
                          cell.tuned_on()});
  }
  return csv;
}

}  // namespace espalier
