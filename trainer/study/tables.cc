#include "trainer/study/tables.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/messages.h"
#include "trainer/study/statistics.h"

namespace espalier {
namespace {

// Groups values by row and column name, both in order of first appearance.
class PivotTable {
 public:
  void AddValue(const std::string& row, const std::string& column, double value) {
    values_[{FindOrAddName(rows_, row), FindOrAddName(columns_, column)}].push_back(value);
  }

  // `direction` is 1 to mark the maximum mean in each row as best, or -1 to mark the minimum.
  template <typename Format>
  StudyTable BuildTable(std::string title, std::string note, int direction, Format format) const {
    StudyTable table = {std::move(title), std::move(note), columns_};
    table.header.insert(table.header.begin(), "");
    for (size_t row = 0; row < rows_.size(); ++row) {
      std::vector<StudyTable::Cell>& cells =
          table.rows.emplace_back(1, StudyTable::Cell{rows_[row]});
      NumberSeries scores;
      for (size_t column = 0; column < columns_.size(); ++column) {
        const auto it = values_.find({row, column});
        scores.push_back(it == values_.end() ? -INFINITY : direction * ComputeMean(it->second));
        cells.push_back({it == values_.end() ? "" : format(it->second)});
      }
      for (size_t column = 0; column < scores.size(); ++column)
        cells[column + 1].is_best = scores[column] == std::ranges::max(scores);
    }
    return table;
  }

 private:
  static size_t FindOrAddName(std::vector<std::string>& names, const std::string& name) {
    const size_t index = std::ranges::find(names, name) - names.begin();
    if (index == names.size()) names.push_back(name);
    return index;
  }

  std::vector<std::string> rows_;
  std::vector<std::string> columns_;
  std::map<std::pair<size_t, size_t>, NumberSeries> values_;
};

std::string FormatMeanPercent(const NumberSeries& values) {
  return absl::StrFormat("%.1f", 100 * ComputeMean(values));
}

std::string FormatMeanAndDeviation(const NumberSeries& values) {
  return absl::StrFormat("%s ±%.1f", FormatMeanPercent(values),
                         100 * std::sqrt(ComputeVariance(values)));
}

StudyTable BuildWinnerTable(const proto::StudyResult& result, std::string title, std::string note) {
  StudyTable table = {
      std::move(title), std::move(note), {"", "winner", "significant", "p", "not told apart from"}};
  for (const proto::Winner& winner : result.winners()) {
    table.rows.push_back(
        {{winner.has_t() ? absl::StrCat(winner.metric(), " by ", winner.by(), ", t = ", winner.t())
                         : absl::StrCat(winner.workload(), " ", winner.metric(), ", ",
                                        100 * winner.training_share(), "%")},
         {winner.name()},
         {winner.is_significant() ? "yes" : "no"},
         {absl::StrFormat("%.2g", winner.p())},
         {absl::StrJoin(winner.tied_with(), ", ")}});
  }
  return table;
}

std::vector<StudyTable> BuildStrategyTables(const proto::StudyResult& result) {
  PivotTable summary;
  PivotTable by_limit;
  PivotTable deviations;
  PivotTable times;
  for (const proto::StrategyCell& cell : result.strategies()) {
    const std::string row =
        absl::StrCat(cell.workload(), " ", cell.metric(), ", ", 100 * cell.training_share(), "%");
    summary.AddValue(row, cell.strategy(), cell.balanced_accuracy());
    by_limit.AddValue(
        absl::StrCat(cell.workload(), " ", cell.metric(), ", p", 100 * cell.quantile()),
        cell.strategy(), cell.balanced_accuracy());
    deviations.AddValue(row, cell.strategy(), cell.deviation());
    times.AddValue(row, cell.strategy(), cell.seconds());
  }
  const std::string tuning =
      result.strategies(0).tuned_on() == "test rows"
          ? "BEST SETTING SCORED ON THE TEST ROWS, as in the paper: this flatters every strategy."
          : "Tuned on the training rows only; auto is Espalier's default.";
  return {
      BuildWinnerTable(
          result, "The best strategy, by training share",
          "The winner has the highest mean balanced accuracy over the limits. It is significant if "
          "it beats each rival at p < 0.05, by a paired t-test over the splits of that table."),
      summary.BuildTable("Balanced accuracy in %, by training share",
                         tuning + " The deviation is over the five limits.", 1,
                         FormatMeanAndDeviation),
      by_limit.BuildTable("Balanced accuracy in %, by limit", "The mean over the training shares.",
                          1, FormatMeanPercent),
      deviations.BuildTable("Deviation over the splits, in points", "The mean over the limits.", -1,
                            FormatMeanPercent),
      times.BuildTable(
          "Training time in ms", "On one thread, with tuning.", -1,
          [](const NumberSeries& values) { return FormatRounded(1000 * ComputeMean(values)); })};
}

StudyTable BuildTestTable(const proto::SamplingTests& tests) {
  const auto format_p_value = [](bool is_defined, double value) {
    return is_defined ? absl::StrFormat("%.2g", value) : "undefined";
  };
  StudyTable table = {
      absl::StrCat("Tests on ", tests.metric(), " at t = ", tests.t()),
      absl::StrCat(
          "Over all workloads. Kruskal-Wallis p = ",
          format_p_value(tests.has_kruskal_wallis_p(), tests.kruskal_wallis_p()),
          "; Levene p = ", format_p_value(tests.has_levene_p(), tests.levene_p()),
          ". A number is A12, where the row's error is lower than the column's (Mann-Whitney U); v "
          "is where it varies less (F test). Both are one-sided, at p < 0.05."),
      {""}};
  for (const proto::Comparison& pair : tests.comparisons()) {
    if (table.header.back() != pair.first()) {
      table.header.push_back(pair.first());
      table.rows.push_back({{pair.first()}});
    }
    const bool is_lower =
        tests.kruskal_wallis_p() < kSignificance && pair.mann_whitney_p() < kSignificance;
    const bool has_lower_variance =
        tests.levene_p() < kSignificance && pair.has_f_test_p() && pair.f_test_p() < kSignificance;
    table.rows.back().push_back(
        {absl::StrCat(is_lower ? absl::StrFormat("%.2f", pair.a12()) : "",
                      is_lower && has_lower_variance ? " " : "", has_lower_variance ? "v" : "")});
  }
  for (size_t i = 0; i < table.rows.size(); ++i)
    table.rows[i].insert(table.rows[i].begin() + static_cast<ptrdiff_t>(i) + 1,
                         StudyTable::Cell{"-"});
  return table;
}

std::vector<StudyTable> BuildSamplingTables(const proto::StudyResult& result) {
  PivotTable errors;
  PivotTable accuracies;
  PivotTable by_workload;
  for (const proto::SamplingCell& cell : result.samplers()) {
    const std::string row = absl::StrCat(cell.metric(), ", t = ", cell.t());
    errors.AddValue(row, cell.sampler(), cell.mre());
    accuracies.AddValue(row, cell.sampler(), cell.balanced_accuracy());
    by_workload.AddValue(
        absl::StrCat(cell.workload(), " ", cell.metric(), ", ", cell.rows(), " rows"),
        cell.sampler(), cell.mre());
  }
  std::vector<StudyTable> tables = {
      BuildWinnerTable(
          result, "The best sampler, by size",
          "The size t is that of t-wise sampling. The winner has the best mean rank over "
          "the seeds and workloads. It is significant if it beats each rival at p < 0.05, "
          "by the tests below."),
      errors.BuildTable(
          "Mean relative error in %",
          "Of step-wise regression over the whole space; the mean over the workloads.", -1,
          FormatMeanPercent),
      accuracies.BuildTable(
          "Specialization: balanced accuracy in %",
          "Of a regression tree over the whole space; the mean over five limits and the workloads.",
          1, FormatMeanPercent)};
  for (const proto::SamplingTests& tests : result.tests()) {
    if (!tests.has_workload()) tables.push_back(BuildTestTable(tests));
  }
  tables.push_back(by_workload.BuildTable("Mean relative error in %, by workload",
                                          "The mean over the seeds.", -1, FormatMeanPercent));
  return tables;
}

}  // namespace

std::vector<StudyTable> BuildStudyTables(const proto::StudyResult& result) {
  return result.strategies().empty() ? BuildSamplingTables(result) : BuildStrategyTables(result);
}

}  // namespace espalier
