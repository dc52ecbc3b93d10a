#include "codegen/condition_lowering.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"

namespace espalier {
namespace {

// A test on a larger set of categories becomes a function instead of a disjunction.
constexpr size_t kMaxInlineCategories = 4;

ir::Expression MakeHasValue(const ir::Field& field) {
  if (!field.is_optional) return ir::MakeBool(true);
  return {ir::Op::kNotEqual, ir::Type::kBool, {MakeField(field), MakeMissing(field)}};
}

ir::Expression MakeOutOfRange(const ir::Field& field, int64_t min, int64_t max) {
  return {ir::Op::kOutOfRange,
          ir::Type::kBool,
          {MakeField(field), MakeKeyLiteral(field, min), MakeKeyLiteral(field, max)}};
}

// Returns whether the key of `field` exceeds `limit`.
ir::Expression LowerThreshold(const ir::Field& field, int64_t limit) {
  const Option& option = field.option;
  ir::Expression value = MakeField(field);
  if (field.type == ir::Type::kBool) return value;
  // Either `limit` or the next key is a measured real, which has the shorter decimal form.
  if (field.type == ir::Type::kReal && limit != kAbsent &&
      FormatKey(option, limit + 1).size() < FormatKey(option, limit).size())
    return MakeComparison(ir::Op::kGreaterEqual, value, limit + 1);
  // The domain check runs first, so a 32-bit processor can compare a single word.
  if (field.type == ir::Type::kInt64 && !option.may_be_absent &&
      std::min(option.min, limit) > INT32_MIN && std::max(option.max, limit) < INT32_MAX)
    value = MakeCast(ir::Type::kInt32, value);
  return MakeComparison(ir::Op::kGreater, value, limit);
}

}  // namespace

ir::Expression LowerDomainViolation(const ir::Field& field) {
  const Option& option = field.option;
  const ir::Expression value = MakeField(field);
  if (field.type == ir::Type::kBool)
    return option.min < option.max ? ir::MakeBool(false) : option.min == 0 ? value : MakeNot(value);
  if (field.type == ir::Type::kEnumeration)
    return ir::MakeAnd({MakeHasValue(field), MakeComparison(ir::Op::kGreater, value,
                                                            std::ssize(field.enumerators) - 1)});
  return ir::MakeAnd({MakeHasValue(field), MakeOutOfRange(field, option.min, option.max),
                      option.may_be_absent ? MakeComparison(ir::Op::kNotEqual, value, kAbsent)
                                           : ir::MakeBool(true)});
}

ir::Expression ConditionLowering::LowerTest(const Test& test, bool outcome) {
  if (!outcome) return MakeNot(LowerTest(test));
  if (test.kind == TestKind::kTallyAbove)
    return MakeComparison(ir::Op::kGreater, LowerTally(test.operand), test.limit);
  return test.kind == TestKind::kInSet
             ? LowerSetTest(test)
             : LowerThreshold(program_.fields.at(test.operand), test.limit);
}

ir::Expression ConditionLowering::LowerHasValue(const Test& test) const {
  return test.kind == TestKind::kTallyAbove ? ir::MakeBool(true)
                                            : MakeHasValue(program_.fields.at(test.operand));
}

ir::Expression ConditionLowering::LowerTally(int index) {
  if (tally_calls_.contains(index)) return tally_calls_[index];
  std::vector<ir::Expression> terms;
  for (const Term& term : model_.tallies[index].terms)
    terms.push_back(MakeProduct(term.weight, MakeCast(ir::Type::kInt32, LowerTerm(term))));
  return tally_calls_[index] = program_.AddFunction(absl::StrCat("SumTally", index + 1),
                                                    MakeSum(ir::Type::kInt32, std::move(terms)));
}

ir::Expression ConditionLowering::LowerInterval(const KeyInterval& interval) {
  const auto& [option, low, high] = interval;
  const ir::Field& field = program_.fields.at(option);
  if (field.type == ir::Type::kEnumeration)
    return LowerSetTest({TestKind::kInSet, option, 0,
                         std::ranges::to<std::vector<int>>(std::views::iota(low, high + 1))});
  if (field.type == ir::Type::kBool)
    return low < high ? ir::MakeBool(true) : LowerTest({TestKind::kAbove, option}, low > 0);
  return MakeNot(MakeOutOfRange(field, low, high));
}

ir::Expression ConditionLowering::LowerGap(const Gap& gap) {
  return ir::MakeAnd({LowerTest({TestKind::kAbove, gap.option, gap.low}),
                      LowerTest({TestKind::kAbove, gap.option, gap.high - 1}, false)});
}

ir::Expression ConditionLowering::LowerSetTest(const Test& test) {
  if (set_calls_.contains(test)) return set_calls_[test];
  std::vector<ir::Expression> matches;
  matches.reserve(test.categories.size());
  for (const int category : test.categories)
    matches.push_back(
        MakeComparison(ir::Op::kEqual, MakeField(program_.fields.at(test.operand)), category));
  if (matches.size() <= kMaxInlineCategories) return MakeOr(std::move(matches));
  std::vector<ir::Case> cases;
  cases.reserve(matches.size());
  for (ir::Expression& match : matches) cases.push_back({std::move(match), ir::MakeBool(true)});
  const std::string name = absl::StrCat("IsInSet", set_calls_.size() + 1);
  return set_calls_[test] =
             program_.AddFunction(name, MakeConditional(std::move(cases), ir::MakeBool(false)));
}

ir::Expression ConditionLowering::LowerTerm(const Term& term) {
  ir::Expression formula = LowerTest(term.test);
  for (const Test& test : term.or_else) formula = ir::MakeOr({formula, LowerTest(test)});
  for (const Test& test : term.all_of) formula = ir::MakeAnd({formula, LowerTest(test)});
  // An option without a value contributes the minimum: a negative weight, or else 0.
  const ir::Expression has_value = LowerHasValue(term.test);
  return term.weight < 0 ? ir::MakeOr({MakeNot(has_value), formula})
                         : ir::MakeAnd({has_value, formula});
}

}  // namespace espalier
