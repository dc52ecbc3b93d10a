#include "trainer/input/tables/config_column.h"

#include <algorithm>
#include <ranges>

#include "absl/container/flat_hash_map.h"
#include "base/files.h"
#include "base/messages.h"
#include "base/parallel.h"
#include "base/parameter.h"
#include "base/status.h"
#include "model/model.h"
#include "trainer/input/configurations/configuration.h"
#include "trainer/input/tables/table_builder.h"

namespace espalier {
namespace {

constexpr int kFilesPerBlock = 32;

struct ConfigFile {
  absl::StatusOr<Configuration> configuration;
  // Settings whose option had no column, or only an alias column, when the file was read.
  std::vector<std::pair<const Setting*, Cell>> new_options;
};

// Parses each block of files in parallel, then adds columns for the block's new options serially.
class ConfigColumnReader {
 public:
  ConfigColumnReader(Table& table, ConfigurationLoader load_configuration)
      : table_(table), load_configuration_(load_configuration) {}

  absl::Status AddColumns() {
    builder_.ReserveRows(table_.row_count());
    table_.extents.clear();
    // The first block has only one file, because that file creates most of the columns.
    for (int first = 0, count = 1; first < table_.row_count();
         first += count, count = kFilesPerBlock) {
      RETURN_IF_ERROR(ReadBlock(first, std::min(count, table_.row_count() - first)));
    }
    ASSIGN_OR_RETURN(std::vector<Column> columns, builder_.ReleaseColumns());
    for (auto [column, is_alias] : std::views::zip(columns, is_alias_)) column.is_alias = is_alias;
    table_.columns.append_range(std::views::as_rvalue(columns));
    return absl::OkStatus();
  }

 private:
  absl::Status ReadBlock(int first, int count) {
    block_.rows.resize(count);
    block_.cells.resize(count * block_.stride);
    RunParallelLoop(count, [&](int i) { files_[i].configuration = ReadRow(first + i, i); });
    for (int i = 0; i < count; ++i) {
      RETURN_IF_ERROR(
          PrependLocation(table_.FormatRowLocation(first + i), files_[i].configuration.status()));
      table_.extents.push_back(files_[i].configuration->extent);
      for (const auto& [setting, cell] : files_[i].new_options)
        RETURN_IF_ERROR(AddOption(*setting, first + i));
    }
    if (block_.stride < names_.size()) WidenBlock(count);
    builder_.AppendBlock(block_);
    return absl::OkStatus();
  }

  absl::StatusOr<Configuration> ReadRow(int row, int slot) {
    ASSIGN_OR_RETURN(Configuration configuration, load_configuration_(row));
    block_.rows[slot] = configuration.texts[0]->data();
    files_[slot].new_options.clear();
    Cell* const cells = block_.cells.data() + slot * block_.stride;
    std::fill_n(cells, block_.stride, Cell());
    size_t expected_column = 0;
    for (const Setting& setting : configuration.settings) {
      const Cell cell = MakeCell(setting.value, block_.rows[slot]).MakeTaggedCopy(MakeTag(setting));
      const size_t column = FindColumn(ToView(setting.name), expected_column);
      if (column == names_.size() || (is_alias_[column] && !setting.is_alias))
        files_[slot].new_options.emplace_back(&setting, cell);
      if (column == names_.size()) continue;
      cells[column] = cell;
      expected_column = column + 1;
    }
    return configuration;
  }

  // A one-character `value` may point to a literal in the parser, rather than into `file`.
  static Cell MakeCell(Text value, const char* file) {
    static_assert(Configuration::kPadding >= Cell::kPadding);
    if (value.size() > 1) return {file, value.data(), value.size()};
    return value.empty() ? Cell() : Cell::FromCharacter(value[0]);
  }

  // Returns the index of `name`, or `names_.size()`. Files list options in nearly the same order,
  // so the columns from `expected_column` on are tried before the hash map.
  size_t FindColumn(absl::string_view name, size_t expected_column) const {
    constexpr size_t kLookAhead = 4;
    for (size_t i = expected_column; i < std::min(names_.size(), expected_column + kLookAhead);
         ++i) {
      if (names_[i] == name) return i;
    }
    const auto found = column_indices_.find(name);
    return found == column_indices_.end() ? names_.size() : found->second;
  }

  absl::Status AddOption(const Setting& setting, int row) {
    const absl::string_view name = ToView(setting.name);
    if (const auto [entry, is_new] = column_indices_.try_emplace(name, names_.size()); !is_new) {
      is_alias_[entry->second] = is_alias_[entry->second] && setting.is_alias;
      return absl::OkStatus();
    }
    if (names_.size() + table_.columns.size() > kMaxColumns) {
      return ResourceExhaustedError("%s: the files hold more than the limit of %d options",
                                    table_.FormatRowLocation(row), kMaxColumns);
    }
    if (!IsUtf8Text(name) || table_.FindColumn(name) != nullptr) {
      return InvalidArgumentError(
          "%s: the file's option %s is not UTF-8, or is also a column of the "
          "table; rename it",
          table_.FormatRowLocation(row), QuoteString(name));
    }
    names_.emplace_back(name);
    is_alias_.push_back(setting.is_alias);
    builder_.AddColumn(names_.back());
    return absl::OkStatus();
  }

  // Extends the block's rows with the cells of the newly added columns.
  void WidenBlock(int row_count) {
    std::vector<Cell> cells(row_count * names_.size());
    for (int i = 0; i < row_count; ++i) {
      Cell* const row = cells.data() + i * names_.size();
      std::copy_n(block_.cells.data() + i * block_.stride, block_.stride, row);
      for (const auto& [setting, cell] : files_[i].new_options) {
        if (const size_t column = column_indices_.at(ToView(setting->name));
            column >= block_.stride)
          row[column] = cell;
      }
    }
    block_.cells = std::move(cells);
    block_.stride = names_.size();
  }

  Table& table_;
  ConfigurationLoader load_configuration_;
  std::vector<ConfigFile> files_ = std::vector<ConfigFile>(kFilesPerBlock);
  std::vector<std::string> names_;
  absl::flat_hash_map<std::string, size_t> column_indices_;
  std::vector<bool> is_alias_;  // For each of `names_`.
  Block block_;
  TableBuilder builder_;
};

}  // namespace

absl::Status AddConfigColumns(ConfigurationLoader load_configuration, Table& table) {
  return ConfigColumnReader(table, load_configuration).AddColumns();
}

absl::Status ExpandConfigColumn(const std::string& name, Table& table) {
  const Column* paths = table.FindColumn(name);
  if (paths == nullptr) {
    return NotFoundError("%s has no column %s for %s%s; it has %s", table.path, QuoteString(name),
                         FormatParameter("config_column"),
                         FormatSuggestion(name, table.GetColumnNames()),
                         FormatList(table.GetColumnNames()));
  }
  const auto read_file = [&](int row) -> absl::StatusOr<Configuration> {
    if (paths->cell(row).empty()) return InvalidArgumentError("the row has no file path");
    const std::string path = table.ResolveCellPath(paths->cell(row));
    ASSIGN_OR_RETURN(Configuration configuration, ReadConfiguration(path));
    if (configuration.settings.empty()) return InvalidArgumentError("%s sets no option", path);
    return configuration;
  };
  const ptrdiff_t paths_index = paths - table.columns.data();
  RETURN_IF_ERROR(AddConfigColumns(read_file, table));
  table.columns.erase(table.columns.begin() + paths_index);
  return absl::OkStatus();
}

}  // namespace espalier
