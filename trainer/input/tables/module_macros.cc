#include "trainer/input/tables/module_macros.h"

#include <algorithm>
#include <array>

#include "absl/strings/strip.h"

namespace espalier {
namespace {

bool ContainsOnlySwitchMacros(const Column& column) {
  for (int code = 0; code < column.texts.size(); ++code) {
    const std::optional<Setting> setting = column.setting(code);
    if (setting && (setting->form != Form::kMacro ||
                    (setting->value != "1" && setting->value != "0" && setting->value != "n")))
      return false;
  }
  return true;
}

std::optional<Column> MergeTristateColumn(const Column& built_in, const Column& module) {
  Column merged = {built_in.name};
  CellEncoder encoder;
  for (int row = 0; row < built_in.codes.size(); ++row) {
    const int value = (built_in.cell(row) == "1" ? 1 : 0) + (module.cell(row) == "1" ? 2 : 0);
    if (value == 3) return std::nullopt;
    encoder.AppendCell(std::array{"", "y", "m"}[value], value == 0 ? kOmittedTag : MakeTag({}),
                       merged);
  }
  return merged;
}

}  // namespace

void MergeModuleColumns(Table& table) {
  absl::flat_hash_map<std::string, Column*> switches;
  for (Column& column : table.columns) {
    if (column.from_files() && ContainsOnlySwitchMacros(column)) switches[column.name] = &column;
  }
  for (Column& module : table.columns) {
    absl::string_view name = module.name;
    if (!absl::ConsumeSuffix(&name, "_MODULE") || !switches.contains(module.name) ||
        !switches.contains(name))
      continue;
    if (std::optional<Column> merged = MergeTristateColumn(*switches[name], module)) {
      *switches[name] = *std::move(merged);
      switches.erase(name);
      switches.erase(module.name);
      module.codes = {};
    }
  }
  std::erase_if(table.columns, [](const Column& column) { return column.codes.size() == 0; });
}

}  // namespace espalier
