#include "trainer/study/table_space.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/status.h"
#include "trainer/learn/guards/choices.h"
#include "trainer/space/counting/circuit.h"

namespace espalier {

absl::StatusOr<TableSpace> BuildTableSpace(const Dataset& dataset) {
  constexpr int64_t kMaxCells = 3'000'000;
  if (dataset.row_count() * std::ssize(dataset.options) > kMaxCells) {
    return ResourceExhaustedError(
        "this study requires an exhaustively measured space, with at most %d cells", kMaxCells);
  }
  TableSpace result;
  Space& space = result.space;
  space.path = "the table";
  std::vector<Point> points(dataset.row_count());
  for (size_t i = 0; i < dataset.options.size(); ++i) {
    const Option& option = dataset.options[i];
    const std::set<int64_t> distinct(dataset.values[i].keys.begin(), dataset.values[i].keys.end());
    std::vector<int64_t> keys = {0, 1};
    SpaceOption space_option = {option.name};
    if (option.kind != OptionKind::kBoolean) {
      keys.assign(distinct.begin(), distinct.end());
      space_option = {option.name, OptionKind::kCategory, {}};
      for (const int64_t key : keys) space_option.values.push_back(FormatKey(option, key));
    }
    RETURN_IF_ERROR(space.AddOption(space_option, space.path).status());
    if (distinct.size() == 1)
      space.cnf.RequireFormula(Formula::FromLiteral(space.options()[i].literal(
                                   space_option.is_boolean() && option.min == 1 ? 1 : 0)),
                               0);
    for (int row = 0; row < dataset.row_count(); ++row)
      points[row].push_back(std::ranges::lower_bound(keys, dataset.values[i][row]) - keys.begin());
  }
  for (int row = 0; row < dataset.row_count(); ++row) {
    if (dataset.outcomes.failed[row] == 0) result.rows.emplace(std::move(points[row]), row);
  }
  for (const std::vector<int>& choice : FindChoices(
           EncodeOptions(dataset.options, dataset.values, dataset.row_count()), dataset.options)) {
    const auto members =
        choice |
        std::views::transform([&](int option) { return space.options()[option].variable; }) |
        std::ranges::to<Literals>();
    space.cnf.RequireCardinality(members, 1, 1, {}, 0);
  }
  // If these constraints do not describe the rows exactly, require the disjunction of all rows.
  if (const std::optional<Circuit> circuit = CompileCircuit(space);
      !circuit || circuit->count() != result.rows.size()) {
    Formula disjunction = Formula::FromConstant(false);
    for (const auto& [point, row] : result.rows)
      disjunction.literals.push_back(space.cnf.DefineLiteral({space.GetLiterals(point)}));
    space.cnf.RequireFormula(disjunction, 0);
  }
  return result;
}

}  // namespace espalier
