// The Resolver that uses the constraints of a space.

#include "absl/strings/str_cat.h"
#include "base/messages.h"
#include "base/status.h"
#include "base/text.h"
#include "trainer/measure/around/resolver.h"
#include "trainer/measure/measurement_targets.h"
#include "trainer/space/sampling/completer.h"
#include "trainer/space/solving/constraint_conflict.h"

namespace espalier {
namespace {

std::string FormatOptionValue(const SpaceOption& option, int value) {
  if (option.is_boolean()) return value == 0 ? "n" : "y";
  return option.values[value];
}

class SpaceResolver : public Resolver {
 public:
  SpaceResolver(const Space& space, Literals product)
      : space_(space), completer_(space), product_(std::move(product)) {}

  bool can_resolve() const override { return true; }

  // Priority goes to changes that enable an option, so that their prerequisites are enabled too,
  // then to changes that disable one, then to the product's values.
  absl::StatusOr<proto::MeasurementTarget> ResolveChanges(const Assignments& changes) override {
    for (const bool is_off : {false, true}) {
      for (const auto& [name, text] : changes) {
        const SpaceOption& option = space_.options()[space_.FindOption(name)];
        if (!text.empty() && (text == "n") == is_off)
          completer_.AddPreference(option.literal(option.FindValue(text)));
      }
    }
    for (const int literal : product_) completer_.AddPreference(literal);
    return MakeMeasurementTarget(space_, completer_.CompletePoint());
  }

  proto::MeasurementTarget RestoreTarget(const std::string& key,
                                         const proto::Measurement& /*measurement*/) const override {
    return MakeMeasurementTarget(
        space_, ParseJournalKey(space_, key).value_or(Point(space_.options().size())));
  }

  absl::StatusOr<Assignments> GetAssignments(
      const proto::MeasurementTarget& target) const override {
    Assignments values;
    for (int i = 0; i < target.values_size(); ++i) {
      const SpaceOption& option = space_.options()[i];
      values[option.name] = FormatOptionValue(option, option.FindValue(target.values(i)));
    }
    return values;
  }

  // For a large numeric range, returns evenly spaced values that include both endpoints.
  std::vector<std::string> GetCandidateValues(const Assignment& assignment) const override {
    constexpr int kMaxNumericValues = 6;
    const SpaceOption& option = space_.options()[space_.FindOption(assignment.first)];
    const int count =
        option.is_number() ? std::min(kMaxNumericValues, option.size()) : option.size();
    std::vector<std::string> texts;
    texts.reserve(count);
    for (int i = 0; i < count; ++i)
      texts.push_back(FormatOptionValue(option, i * (option.size() - 1) / std::max(1, count - 1)));
    return texts;
  }

 private:
  const Space& space_;
  Completer completer_;
  Literals product_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Resolver>> MakeSpaceResolver(const std::string& product_path,
                                                            const Space& space) {
  ASSIGN_OR_RETURN(const Configuration configuration, ReadConfiguration(product_path));
  Point point(space.options().size(), UINT16_MAX);
  for (const Setting& setting : configuration.settings) {
    const int index = space.MatchOption(ToView(setting.name));
    if (index < 0 && !EnablesOption(setting)) continue;
    const std::string location = absl::StrCat(product_path, ":", setting.line);
    if (index < 0)
      return NotFoundError("%s: %s is not an option of %s%s", location,
                           QuoteString(ToView(setting.name)), space.path,
                           FormatSuggestion(ToView(setting.name), space.GetOptionNames()));
    const SpaceOption& option = space.options()[index];
    const int value = option.FindValue(GetUnescapedValue(setting));
    if (value < 0)
      return InvalidArgumentError("%s: %s is not one of %s", location,
                                  QuoteString(GetUnescapedValue(setting)),
                                  FormatList(option.values));
    point[index] = value;
  }
  space.ApplySubstitutions(point);
  Literals product;
  for (int i = 0; i < std::ssize(space.options()); ++i) {
    if (point[i] != UINT16_MAX) {
      product.push_back(space.options()[i].literal(point[i]));
    } else if (!space.options()[i].is_boolean() && space.options()[i].size() > 1) {
      return NotFoundError("%s has no value for %s", product_path,
                           QuoteString(space.options()[i].name));
    }
  }
  if (const std::string conflict = ExplainConstraintConflict(space, product); !conflict.empty())
    return InvalidArgumentError("%s is not valid in the space, as it violates:%s", product_path,
                                conflict);
  // Switches that the file omits are off, unless other options require them.
  SpaceResolver partial_resolver(space, product);
  ASSIGN_OR_RETURN(const proto::MeasurementTarget completed, partial_resolver.ResolveChanges({}));
  return std::make_unique<SpaceResolver>(
      space, space.GetLiterals(*ParseJournalKey(space, MakeJournalKey(completed.values()))));
}

}  // namespace espalier
