#include "trainer/space/substitutions.h"

#include <algorithm>
#include <optional>

#include "trainer/input/tables/blank_cells.h"
#include "trainer/space/keys.h"

namespace espalier {
namespace {

bool HasSubstitution(const SpaceOption& option) {
  return option.default_value >= 0 || !option.inactive_conditions.empty();
}

// Returns a copy of `column` in which each row has the value index `values[row]`, unless that is
// -1.
Column ReplaceCells(const Column& column, const SpaceOption& option,
                    const std::vector<int>& values) {
  Column replaced = {.name = column.name, .is_text = column.is_text};
  CellEncoder encoder;
  for (int row = 0; row < std::ssize(values); ++row) {
    absl::string_view text = column.cell(row);
    if (values[row] >= 0 && option.is_boolean() && column.from_files()) {
      text = values[row] == 0 ? "n" : "y";
    } else if (values[row] >= 0) {
      text = option.values[values[row]];
    }
    std::optional<Tag> tag;
    if (column.from_files()) tag = values[row] >= 0 ? MakeTag({}) : column.tags[column.codes[row]];
    encoder.AppendCell(text, tag, replaced);
  }
  return replaced;
}

class SubstitutionTranslator {
 public:
  SubstitutionTranslator(const Space& space, const Dataset& dataset)
      : space_(space), dataset_(dataset), dataset_indices_(space.options().size(), -1) {
    for (int i = 0; i < std::ssize(dataset.options); ++i) {
      if (const int space_index = space.MatchOption(dataset.options[i].name); space_index >= 0)
        dataset_indices_[space_index] = i;
    }
  }

  std::optional<Level> TranslateValue(int space_index, int value) const {
    const std::optional<KeyInterval> interval = TranslateSpan({space_index, value, value});
    return interval ? std::optional(Level{interval->option, interval->high}) : std::nullopt;
  }

  // Returns the intersection of `span` with the measured key range, or nullopt if it is empty.
  std::optional<KeyInterval> TranslateSpan(const ValueSpan& span) const {
    if (dataset_indices_[span.option] < 0) return std::nullopt;
    const Option& option = dataset_.options[dataset_indices_[span.option]];
    const SpaceOption& space_option = space_.options()[span.option];
    const std::vector<int64_t> keys = GetValueKeys(option, space_option);
    if (keys.empty()) return std::nullopt;
    const int64_t low =
        std::max(option.min, keys[span.first] - (option.kind == OptionKind::kInteger
                                                     ? space_option.GetIntervalWidth(span.first) - 1
                                                     : 0));
    const int64_t high = std::min(option.max, keys[span.last]);
    return low <= high ? std::optional(KeyInterval{dataset_indices_[span.option], low, high})
                       : std::nullopt;
  }

  void AddSubstitution(const std::vector<ValueSpan>& spans, const Level& level,
                       std::vector<Substitution>& substitutions) const {
    Substitution substitution = {{}, level};
    for (const ValueSpan& span : spans) {
      const std::optional<KeyInterval> interval = TranslateSpan(span);
      if (!interval) return;
      substitution.all_of.push_back(*interval);
    }
    substitutions.push_back(std::move(substitution));
  }

 private:
  const Space& space_;
  const Dataset& dataset_;
  // For each option of the space, its index in `dataset_.options`, or -1.
  std::vector<int> dataset_indices_;
};

void AddRequiredValue(absl::string_view name, absl::string_view text,
                      RequiredValues& required_values) {
  if (const int64_t key = ParseInteger(ToText(text)).key; key != kUnreadable)
    required_values[std::string(name)].insert(key);
}

}  // namespace

void ApplySubstitutions(const Space& space, Table& table) {
  if (std::ranges::none_of(space.options(), HasSubstitution)) return;
  std::vector<Column*> columns(space.options().size());
  for (Column& column : table.columns) {
    if (const int option = space.MatchOption(column.name); option >= 0) columns[option] = &column;
  }
  std::vector<Point> points(table.row_count(), Point(columns.size(), UINT16_MAX));
  for (int i = 0; i < std::ssize(columns); ++i) {
    const SpaceOption& option = space.options()[i];
    const std::vector<uint8_t> blanks =
        columns[i] != nullptr ? FindBlanks(*columns[i]) : std::vector<uint8_t>();
    std::vector<int> values(table.row_count(), -1);
    for (int row = 0; row < table.row_count(); ++row) {
      if (columns[i] == nullptr || columns[i]->cell(row).empty() ||
          blanks[columns[i]->codes[row]] != 0)
        values[row] = option.default_value;
      if (!space.IsOptionActive(i, points[row])) values[row] = option.inactive_value;
      points[row][i] = values[row] >= 0 || columns[i] == nullptr
                           ? values[row]
                           : option.FindRepresentativeValue(columns[i]->cell(row));
    }
    if (columns[i] != nullptr && HasSubstitution(option))
      *columns[i] = ReplaceCells(*columns[i], option, values);
  }
}

std::vector<Substitution> TranslateSubstitutions(const Space& space, const Dataset& dataset) {
  const SubstitutionTranslator translator(space, dataset);
  std::vector<Substitution> substitutions;
  for (int i = 0; i < std::ssize(space.options()); ++i) {
    const SpaceOption& option = space.options()[i];
    if (const std::optional<Level> level = option.default_value < 0
                                               ? std::nullopt
                                               : translator.TranslateValue(i, option.default_value))
      substitutions.push_back({{{level->option, kNotGiven, kNotGiven}}, *level});
    const std::optional<Level> inactive = option.inactive_conditions.empty()
                                              ? std::nullopt
                                              : translator.TranslateValue(i, option.inactive_value);
    for (size_t k = 0; inactive && k < option.inactive_conditions.size(); ++k)
      translator.AddSubstitution(option.inactive_conditions[k], *inactive, substitutions);
  }
  return substitutions;
}

RequiredValues CollectRequiredValues(const Table& table) {
  RequiredValues required_values;
  for (const Column& column : table.columns) {
    for (const absl::string_view text : column.texts.view())
      AddRequiredValue(column.name, text, required_values);
  }
  return required_values;
}

RequiredValues CollectRequiredValues(const Configuration& configuration) {
  RequiredValues required_values;
  for (const Setting& setting : configuration.settings)
    AddRequiredValue(ToView(setting.name), ToView(setting.value), required_values);
  return required_values;
}

}  // namespace espalier
