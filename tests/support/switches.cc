#include "tests/support/switches.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "tests/support/temporary_directory.h"

namespace espalier {
namespace {

std::string GetSwitchName(int option) { return {static_cast<char>('a' + option)}; }

}  // namespace

std::vector<Switches> DrawSwitches(Random& random, int options, int draws,
                                   const std::function<bool(Switches)>& is_valid) {
  std::set<Switches> drawn;
  for (int i = 0; i < draws; ++i) drawn.insert(random.DrawIndex(1 << options));
  std::erase_if(drawn, std::not_fn(is_valid));
  return {drawn.begin(), drawn.end()};
}

Table MakeSwitchTable(const std::vector<Switches>& rows, int options,
                      const std::function<double(Switches)>& metric) {
  std::vector<std::string> cells(options + 1, "t");
  for (int option = 0; option < options; ++option) cells[option] = GetSwitchName(option);
  TableWriter writer("t.csv", cells);
  for (const Switches row : rows) {
    for (int option = 0; option < options; ++option)
      cells[option] = absl::StrCat(row >> option & 1);
    cells.back() = absl::StrCat(metric(row));
    writer.AppendRow(cells);
  }
  return writer.table();
}

Dataset MakeTestDataset(Table table, const std::string& objective) {
  const std::vector<Objective> objectives =
      RequireValue(ParseObjectives({objective}, table.GetColumnNames()));
  return RequireValue(MakeDataset(std::move(table), objectives, {}));
}

Configuration MakeSwitchConfiguration(Switches switches, int options) {
  Configuration configuration;
  for (int option = 0; option < options; ++option)
    AddSetting(GetSwitchName(option), absl::StrCat(switches >> option & 1), Form::kBare,
               configuration);
  return configuration;
}

}  // namespace espalier
