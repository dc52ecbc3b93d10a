#include "trainer/space/formats/feature_tree.h"

#include "absl/strings/str_cat.h"
#include "base/messages.h"

namespace espalier {

void AddFeatureGroup(const FeatureGroup& group, Space& space) {
  const auto add_clause = [&](Literals clause, std::string text) {
    space.cnf.RequireFormula({std::move(clause), true},
                             space.AddOrigin(group.location, std::move(text)));
  };
  const SpaceOption* parent = group.parent < 0 ? nullptr : &space.options()[group.parent];
  Literals literals;
  std::vector<std::string> names;
  for (const int index : group.members) {
    const SpaceOption& member = space.options()[index];
    literals.push_back(member.variable);
    names.push_back(member.name);
    if (parent == nullptr) {
      add_clause({member.variable}, QuoteString(member.name) + " is always on");
      continue;
    }
    add_clause(
        {-member.variable, parent->variable},
        absl::StrCat(QuoteString(member.name), " needs its parent ", QuoteString(parent->name)));
    if (group.min_count == FeatureGroup::kAll) {
      add_clause({member.variable, -parent->variable},
                 absl::StrCat(QuoteString(member.name), " is mandatory under ",
                              QuoteString(parent->name)));
    }
  }
  if (parent == nullptr || literals.empty()) return;
  const auto add_origin = [&](const char* bound, int count) {
    return space.AddOrigin(group.location, absl::StrCat(QuoteString(parent->name), " takes ", bound,
                                                        count, " of ", FormatList(names)));
  };
  if (group.min_count > 0 && group.min_count != FeatureGroup::kAll) {
    space.cnf.RequireCardinality(literals, group.min_count, FeatureGroup::kAll,
                                 Formula::FromLiteral(parent->variable),
                                 add_origin("at least ", group.min_count));
  }
  if (group.max_count != FeatureGroup::kAll)
    space.cnf.RequireCardinality(literals, 0, group.max_count, {},
                                 add_origin("at most ", group.max_count));
}

}  // namespace espalier
