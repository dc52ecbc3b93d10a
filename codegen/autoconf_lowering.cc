#include "codegen/autoconf_lowering.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/parameter.h"
#include "base/status.h"
#include "codegen/identifiers.h"
#include "model/graph.h"
#include "model/metadata.h"

namespace espalier {
namespace {

// Returns the possible macro names of each option; none if its name is not an identifier. A table's
// column X is CONFIG_X. The options of configuration files are named as their macros are, unless
// some lack a prefix: ESP-IDF's JSON drops it, and uClibc writes __X__.
std::vector<std::vector<std::string>> ListMacroNames(const Model& model) {
  const auto lacks_prefix = [](const Option& option) {
    return !HasKconfigPrefix(ToText(option.name));
  };
  const bool is_from_files =
      model.source > Source::kTable || model.profiles[0].record.has_config_column();
  const bool may_be_uclibc = is_from_files && std::ranges::any_of(model.options, lacks_prefix);
  std::vector<std::vector<std::string>> macro_names;
  for (const Option& option : model.options) {
    std::vector<std::string>& names = macro_names.emplace_back();
    if (is_from_files || !lacks_prefix(option)) names.push_back(option.name);
    if (lacks_prefix(option)) names.push_back("CONFIG_" + option.name);
    if (may_be_uclibc) names.push_back("__" + option.name + "__");
    std::erase_if(names, std::not_fn(IsIdentifier));
  }
  return macro_names;
}

ir::Expression MakeIsDefined(const std::string& macro) {
  return {.op = ir::Op::kIsDefined, .name = macro};
}

ir::Expression MakeMacro(ir::Type type, const std::string& macro) {
  return {.op = ir::Op::kMacro, .type = type, .name = macro};
}

ir::Expression MakeIsNonzero(const std::string& macro) {
  return ir::MakeAnd({MakeIsDefined(macro), MakeMacro(ir::Type::kBool, macro)});
}

ir::Expression MakeMacroEquals(const std::string& macro, int value) {
  return ir::MakeAnd({MakeIsDefined(macro),
                      MakeComparison(ir::Op::kEqual, MakeMacro(ir::Type::kInt, macro), value)});
}

ir::Initializer MakeMacroError(const std::string& macro, absl::string_view problem) {
  return std::unexpected(absl::StrCat("unknown: ", macro, " ", problem));
}

ir::Initializer MakeUnmeasuredError(const std::string& macro) {
  return MakeMacroError(macro, "holds a value that was never measured");
}

// Returns the value of the Boolean or tristate `field` for `state`, which is "y", "m" or "n".
ir::Initializer LowerSwitchState(const ir::Field& field, const std::string& macro,
                                 const std::string& state) {
  if (field.type == ir::Type::kBool && state != "m") return ir::MakeBool(state == "y");
  const std::vector<std::string>& categories = field.option.categories;
  const auto category = std::ranges::find(categories, state);
  return category == categories.end() ? MakeUnmeasuredError(macro)
                                      : MakeKeyLiteral(field, category - categories.begin());
}

class AutoconfLowering {
 public:
  explicit AutoconfLowering(const Model& model)
      : model_(model),
        macro_names_(ListMacroNames(model)),
        all_macros_(std::from_range, std::views::join(macro_names_)),
        tested_options_(AddConditionOptions(model, ListTestedOptions(model))) {}

  ir::Autoconf BindFields(const ir::Program& program) && {
    std::vector<ir::Expression> is_undefined;
    for (const std::string& macro : std::views::join(macro_names_))
      is_undefined.push_back(MakeNot(MakeIsDefined(macro)));
    autoconf_.has_no_macros = MakeAnd(std::move(is_undefined));
    for (const ir::Field& field : std::views::values(program.fields)) BindField(field);
    if (has_zero_to_absent_)
      autoconf_.zero_is_absent =
          is_zero_switch_.empty() ? ir::MakeBool(true) : MakeOr(std::move(is_zero_switch_));
    return std::move(autoconf_);
  }

 private:
  void BindField(const ir::Field& field) {
    const std::vector<std::string>& macros = macro_names_[field.index];
    ir::Binding& binding = autoconf_.bindings[field.index];
    const std::string uppercase = absl::AsciiStrToUpper(macros[0]);
    if (HasKconfigPrefix(ToText(uppercase)) && !all_macros_.contains(uppercase))
      binding.cases.push_back(
          {MakeIsDefined(uppercase),
           MakeMacroError(uppercase, "was never measured, though " + macros[0] +
                                         " was; name the column as the macro is")});
    for (const std::string& macro : macros) {
      if (field.option.kind <= OptionKind::kTristate) {
        AddSwitchCases(field, macro, binding.cases);
      } else {
        binding.cases.push_back({MakeIsDefined(macro), LowerMacroValue(field, macro)});
      }
    }
    binding.fallback = LowerFallback(field, macros[0]);
  }

  // NuttX defines a module as 2. Other generators define X_MODULE, which counts unless it is the
  // name of another option.
  void AddSwitchCases(const ir::Field& field, const std::string& macro,
                      std::vector<ir::BindingCase>& cases) {
    const bool is_tristate = field.option.kind == OptionKind::kTristate;
    const std::string module = macro + "_MODULE";
    autoconf_.switch_macros.push_back(macro);
    is_zero_switch_.push_back(MakeMacroEquals(macro, 0));
    if (!all_macros_.contains(module)) {
      autoconf_.switch_macros.push_back(module);
      if (is_tristate)
        cases.push_back({ir::MakeAnd({MakeIsNonzero(macro), MakeIsNonzero(module)}),
                         MakeMacroError(macro, "is both on and a module")});
      cases.push_back({MakeIsNonzero(module), LowerSwitchState(field, macro, "m")});
    }
    cases.push_back({MakeMacroEquals(macro, 1), LowerSwitchState(field, macro, "y")});
    if (is_tristate)
      cases.push_back({MakeMacroEquals(macro, 2), LowerSwitchState(field, macro, "m")});
    cases.push_back({MakeIsNonzero(macro), MakeUnmeasuredError(macro)});
    if (field.option.may_be_absent)
      cases.push_back({MakeIsDefined(macro), LowerSwitchState(field, macro, "n")});
  }

  ir::Expression LowerMacroValue(const ir::Field& field, const std::string& macro) {
    if (field.type == ir::Type::kReal) return MakeCast(field.type, MakeMacro(field.type, macro));
    const bool is_integer = field.type == ir::Type::kInt64;
    ir::Expression value = {.op = is_integer ? ir::Op::kMacroInteger : ir::Op::kMacroCategory,
                            .type = field.type,
                            .index = field.index,
                            .name = macro};
    // A generator that writes 0 for a switch that is off also writes 0 for an absent number.
    const Option& option = field.option;
    if (!is_integer || !option.may_be_absent || (option.min <= 0 && option.max >= 0)) return value;
    has_zero_to_absent_ = true;
    return {ir::Op::kZeroToAbsent, field.type, {value}};
  }

  // Returns the value of `field` if none of its macros is defined. Errors name `macro`.
  ir::Initializer LowerFallback(const ir::Field& field, const std::string& macro) const {
    const bool is_switch = field.option.kind <= OptionKind::kTristate;
    bool is_substituted = false;
    for (const auto& [all_of, level] : model_.substitutions) {
      if (level.option != field.index) continue;
      if (!is_switch && all_of[0].option == field.index) return MakeKeyLiteral(field, level.key);
      is_substituted = true;
    }
    if (field.option.may_be_absent) return MakeKeyLiteral(field, kAbsent);
    if (is_switch) return LowerSwitchState(field, macro, "n");
    // A tested option needs no macro if a substitution may assign it. If none does, its missing
    // value fails the domain check.
    return is_substituted || !std::ranges::binary_search(tested_options_, field.index)
               ? MakeMissing(field)
               : MakeMacroError(macro, "has no value");
  }

  const Model& model_;
  std::vector<std::vector<std::string>> macro_names_;  // By option.
  std::set<std::string> all_macros_;
  std::vector<int> tested_options_;
  ir::Autoconf autoconf_;
  std::vector<ir::Expression> is_zero_switch_;  // For each macro of a switch.
  bool has_zero_to_absent_ = false;
};

}  // namespace

absl::StatusOr<FieldSelection> SelectMacroFields(const Model& model, bool rules_only) {
  const std::vector<std::vector<std::string>> macro_names = ListMacroNames(model);
  const std::vector<int> tested = AddConditionOptions(model, ListTestedOptions(model));
  const std::vector<int> required =
      AddConditionOptions(model, ListTestedOptions(model, ListAllGraphs(model)));
  FieldSelection selection;
  for (const auto& [index, option] : std::views::zip(std::views::iota(0), model.options)) {
    const bool is_tested = std::ranges::binary_search(tested, index);
    if (rules_only && !is_tested) continue;
    if (macro_names[index].empty()) {
      if (!std::ranges::binary_search(required, index) && model.substitutions.empty()) continue;
      return InvalidArgumentError(
          "option %s cannot be a macro, so %s cannot read it%s", ToDisplayLiteral(option.name),
          FormatParameter("autoconf"),
          is_tested ? "" : "; rename it, or add " + FormatParameter("rules_only"));
    }
    selection.options.push_back(index);
    if (!is_tested && option.kind > OptionKind::kTristate && !option.may_be_absent)
      selection.optional_options.push_back(index);
  }
  return selection;
}

ir::Autoconf LowerAutoconf(const Model& model, const ir::Program& program) {
  return AutoconfLowering(model).BindFields(program);
}

}  // namespace espalier
