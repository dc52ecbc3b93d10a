// After the substitutions, a verdict takes three steps:
//
// 1. A value outside the measured domain, or a violated constraint, makes it unknown.
// 2. Otherwise the profile's rules decide.
// 3. An accept becomes unknown if a guard fails, or if a number is in a gap whose ends are not both
//    accepted.
//
// Steps 1 and 3 are check functions, which return 0 or the diagnostic code of the first failure.

#include "codegen/lowering.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "codegen/condition_lowering.h"
#include "codegen/graph_lowering.h"
#include "codegen/identifiers.h"
#include "model/graph.h"
#include "model/guard.h"

namespace espalier {
namespace {

std::map<int, ir::Field> DeclareFields(const Model& model, const FieldSelection& selection) {
  std::map<int, ir::Field> fields;
  NameScope names;  // Fields start in lower case and types in upper case, so they can share it.
  for (const int index : selection.options) {
    const Option& option = model.options[index];
    ir::Field& field = fields[index] = {
        .index = index,
        .option = option,
        .type = HasCategories(option.kind)            ? ir::Type::kEnumeration
                : option.kind == OptionKind::kBoolean ? ir::Type::kBool
                : option.kind == OptionKind::kReal    ? ir::Type::kReal
                                                      : ir::Type::kInt64,
        .name = names.ReserveName(ToSnakeCase(option.name)),
        .is_optional = std::ranges::binary_search(selection.optional_options, index)};
    if (field.type != ir::Type::kEnumeration) continue;
    field.enumeration = names.ReserveName(ToCamelCase(field.name) + "Value");
    NameScope enumerators;
    for (const std::string& category : option.categories) {
      const std::string name = ToCamelCase(category);
      field.enumerators.push_back(enumerators.ReserveName("k" + (name.empty() ? "Empty" : name)));
    }
    if (option.may_be_absent) field.enumerators.push_back(enumerators.ReserveName("kAbsent"));
  }
  return fields;
}

ir::Expression MakeCode(int code) { return MakeLiteral(ir::Type::kInt, code); }

ir::Expression MakeIsFailure(const ir::Expression& code) {
  return MakeComparison(ir::Op::kNotEqual, code, 0);
}

ir::Expression MakeIsAccept(const ir::Expression& verdict) {
  return MakeComparison(ir::Op::kEqual, verdict, std::to_underlying(Verdict::kAccept));
}

// Returns the case that yields `code` if it is nonzero.
ir::Case PropagateFailure(const ir::Expression& code) { return {MakeIsFailure(code), code}; }

ir::Expression MakeLet(const ir::Expression& variable, const ir::Expression& value,
                       const ir::Expression& result) {
  return {
      .op = ir::Op::kLet, .type = result.type, .operands = {value, result}, .name = variable.name};
}

class ModelLowering {
 public:
  ModelLowering(const Model& model, const FieldSelection& selection)
      : model_(model),
        program_{.fields = DeclareFields(model, selection),
                 .omitted_option_count = model.options.size() - selection.options.size()},
        conditions_(model, program_) {}

  ir::Program BuildProgram(const std::vector<ProfileDescription>& descriptions) && {
    AddSubstitutions();
    AddSharedChecks();
    for (const auto& [profile, description] : std::views::zip(model_.profiles, descriptions))
      AddProfile(profile, description);
    if (!model_.estimates.empty()) AddEstimators();
    return std::move(program_);
  }

 private:
  void AddSubstitutions() {
    for (const auto& [all_of, level] : model_.substitutions) {
      // A substitution that tests its own option is a default, and every field has a value.
      if (all_of[0].option == level.option || !program_.fields.contains(level.option)) continue;
      ir::Expression condition = ir::MakeBool(true);
      for (const KeyInterval& interval : all_of)
        condition = ir::MakeAnd({condition, conditions_.LowerInterval(interval)});
      const ir::Field& field = program_.fields[level.option];
      program_.substitutions.push_back(
          {condition, MakeField(field), MakeKeyLiteral(field, level.key)});
    }
  }

  void AddSharedChecks() {
    std::vector<ir::Case> validity_cases;
    std::vector<ir::Case> guard_cases;
    for (const ir::Field& field : std::views::values(program_.fields))
      validity_cases.push_back(
          {LowerDomainViolation(field),
           AddDiagnostic(field.name + " holds a value that was never measured")});
    // A field that is valid for all values of its type must not count toward the size of a check.
    std::erase_if(validity_cases,
                  [](const ir::Case& check) { return check.condition.op == ir::Op::kLiteral; });
    for (const Guard& guard : model_.guards)
      (guard.is_constraint ? validity_cases : guard_cases).push_back(LowerGuard(guard));
    validity_check_ = AddCheck("CheckValidity", validity_cases);
    shared_guard_check_ = AddCheck("CheckSharedGuards", guard_cases);
  }

  void AddProfile(const Profile& profile, const ProfileDescription& description) {
    const std::string id = absl::StrCat(program_.profiles.size() + 1);
    const Graph verdict_graph = StripEvidence(profile.graph);
    const ir::Expression decision = LowerGraph(verdict_graph, GraphResult::kVerdict,
                                               "ApplyRules" + id + "_", conditions_, program_);
    const ir::Expression rule_number = LowerGraph(profile.graph, GraphResult::kRuleNumber,
                                                  "FindRule" + id + "_", conditions_, program_);
    std::vector<ir::Case> cases = {PropagateFailure(shared_guard_check_)};
    for (const Guard& guard : profile.guards) cases.push_back(LowerGuard(guard));
    const std::vector<Gap> gaps = FindSplitGaps(model_, {&verdict_graph});
    const auto is_ascending = [](const Gap& a, const Gap& b) {
      return a.option == b.option && a.high <= b.low;
    };
    for (const auto option_gaps : std::views::chunk_by(gaps, is_ascending))
      cases.push_back(LowerGaps(option_gaps, decision));
    const ir::Expression guard_check = AddCheck("CheckGuards" + id, cases);
    program_.profiles.push_back(
        {.name = entry_names_.ReserveName(ToSnakeCase(profile.name)),
         .objective = description.objective,
         .verdict = program_.AddFunction("GetVerdict" + id, LowerVerdict(decision, guard_check)),
         .rule =
             program_.AddFunction("GetRule" + id, LowerRule(decision, guard_check, rule_number)),
         .diagnostics = ListDiagnostics(profile, description)});
  }

  void AddEstimators() {
    std::vector<ir::Case> cases = {{MakeIsFailure(validity_check_), MakeCode(1)},
                                   {MakeIsFailure(shared_guard_check_), MakeCode(1)}};
    for (const Gap& gap : FindSplitGaps(model_, ListRuleGraphs(model_)))
      cases.push_back({conditions_.LowerGap(gap), MakeCode(1)});
    const ir::Expression error_code = AddCheck("CheckEstimateSupport", cases);
    for (const auto& [metric, tally, offset, unit, decimals] : model_.estimates) {
      const ir::Expression sum = MakeCast(ir::Type::kInt64, conditions_.LowerTally(tally));
      program_.estimators.push_back(
          {entry_names_.ReserveName(ToCamelCase("estimate " + ToSnakeCase(metric))), metric,
           error_code,
           program_.AddFunction(
               absl::StrCat("ComputeEstimate", program_.estimators.size() + 1),
               MakeSum(sum.type, {MakeLiteral(sum.type, offset), MakeProduct(unit, sum)})),
           decimals});
    }
  }

  ir::Expression LowerVerdict(const ir::Expression& decision,
                              const ir::Expression& guard_check) const {
    const ir::Expression unknown = ir::MakeVerdict(Verdict::kUnknown);
    const ir::Expression verdict = {
        .op = ir::Op::kVariable, .type = ir::Type::kVerdict, .name = "verdict"};
    const ir::Expression lacks_support =
        ir::MakeAnd({MakeIsAccept(verdict), MakeIsFailure(guard_check)});
    return MakeConditional(
        {{MakeIsFailure(validity_check_), unknown}},
        MakeLet(verdict, decision, MakeConditional({{lacks_support, unknown}}, verdict)));
  }

  ir::Expression LowerRule(const ir::Expression& decision, const ir::Expression& guard_check,
                           const ir::Expression& rule_number) const {
    const ir::Expression code = {
        .op = ir::Op::kVariable, .type = ir::Type::kInt, .name = "guard_code"};
    return MakeConditional(
        {PropagateFailure(validity_check_)},
        MakeLet(code, MakeConditional({{MakeIsAccept(decision), guard_check}}, MakeCode(0)),
                MakeConditional({PropagateFailure(code)}, rule_number)));
  }

  // Returns the case that yields a diagnostic code if `guard` fails.
  ir::Case LowerGuard(const Guard& guard) {
    const ir::Expression code = AddDiagnostic(
        absl::StrCat(guard.is_constraint ? "it breaks a constraint of the space"
                                         : "it is unlike every measured configuration",
                     guard.text.empty() ? "" : ": ", guard.text));
    const std::optional<std::vector<PathStep>> path = FindSinglePath(guard);
    if (!path) {
      const std::string prefix = absl::StrCat("ApplyGuard", program_.functions.size(), "_");
      return {MakeNot(MakeIsAccept(
                  LowerGraph(guard.graph, GraphResult::kVerdict, prefix, conditions_, program_))),
              code};
    }
    std::vector<ir::Expression> steps;
    for (const auto& [test, outcome] : *path)
      steps.push_back(
          ir::MakeAnd({conditions_.LowerHasValue(*test), conditions_.LowerTest(*test, outcome)}));
    return {MakeAnd(std::move(steps)), code};
  }

  // Returns the case that yields a diagnostic code if an option is in one of its `gaps`, which are
  // disjoint and ascend, and `decision` is not an accept at both ends of that gap.
  ir::Case LowerGaps(std::span<const Gap> gaps, const ir::Expression& decision) {
    const ir::Field& field = program_.fields[gaps[0].option];
    // Selects a gap by its upper end alone, so that its lower end selects the same gap again.
    const auto evaluate_at_end = [&](int64_t Gap::* end, const ir::Expression& result) {
      std::vector<ir::Case> ends;
      for (const Gap& gap : gaps.first(gaps.size() - 1))
        ends.push_back({conditions_.LowerTest({TestKind::kAbove, gap.option, gap.high - 1}, false),
                        MakeKeyLiteral(field, gap.*end)});
      return ir::Expression{
          ir::Op::kWithField,
          result.type,
          {MakeField(field), MakeConditional(ends, MakeKeyLiteral(field, gaps.back().*end)),
           result}};
    };
    const ir::Expression is_accept = MakeIsAccept(decision);
    const ir::Expression accepts_ends = program_.AddFunction(
        absl::StrCat("AcceptsGapEnds", program_.functions.size()),
        evaluate_at_end(&Gap::low, MakeConditional({{MakeNot(is_accept), ir::MakeBool(false)}},
                                                   evaluate_at_end(&Gap::high, is_accept))));
    std::vector<ir::Expression> is_in_gap;
    for (const Gap& gap : gaps) is_in_gap.push_back(conditions_.LowerGap(gap));
    return {ir::MakeAnd({MakeOr(is_in_gap), MakeNot(accepts_ends)}),
            AddDiagnostic(field.option.name +
                          " lies between two measured values, and one of those is not accepted")};
  }

  // Returns the code for an unknown verdict with `reason`. Codes count down from -1.
  ir::Expression AddDiagnostic(const std::string& reason) {
    return MakeCode(codes_.try_emplace(reason, -1 - static_cast<int>(codes_.size())).first->second);
  }

  std::map<int, std::string> ListDiagnostics(const Profile& profile,
                                             const ProfileDescription& description) const {
    std::map<int, std::string> messages;
    for (const auto& [reason, code] : codes_) messages[code] = "unknown: " + reason;
    for (const auto [index, verdict] : std::views::enumerate(ListRuleVerdicts(profile.graph))) {
      if (verdict == Verdict::kAccept) continue;
      messages[static_cast<int>(index) + 1] = absl::StrFormat(
          "%s by rule %d: %s", verdict == Verdict::kReject ? "rejected" : "too close to call",
          index + 1, description.rules[index]);
    }
    return messages;
  }

  // Adds a check function that returns the code of the first of `cases` that applies, or 0.
  ir::Expression AddCheck(const std::string& name, std::span<const ir::Case> cases) {
    std::vector<ir::Case> body;
    while (cases.size() > kMaxBranchesPerFunction) {
      body.push_back(PropagateFailure(AddCheck(absl::StrCat(name, "Part", body.size() + 1),
                                               cases.first(kMaxBranchesPerFunction))));
      cases = cases.subspan(kMaxBranchesPerFunction);
    }
    body.insert(body.end(), cases.begin(), cases.end());
    return program_.AddFunction(name, MakeConditional(std::move(body), MakeCode(0)));
  }

  const Model& model_;
  ir::Program program_;
  ConditionLowering conditions_;
  NameScope entry_names_;
  std::map<std::string, int> codes_;  // By reason.
  ir::Expression validity_check_;
  ir::Expression shared_guard_check_;
};

}  // namespace

ir::Program LowerModel(const Model& model, const std::vector<ProfileDescription>& descriptions,
                       const FieldSelection& selection) {
  return ModelLowering(model, selection).BuildProgram(descriptions);
}

}  // namespace espalier
