// Sets a model's option values by name, or parses them from configuration text.
//
//   espalier::Value values[kOptionCount];
//   const espalier::TextDecision result =
//       espalier::CheckText(checker, text, values, kOptionCount);
//   if (result.decision.accepted()) Start();

#ifndef ESPALIER_CONFIGURATION_H_
#define ESPALIER_CONFIGURATION_H_

#include <cstddef>
#include <cstdint>

#include "espalier/checker.h"
#include "espalier/number.h"
#include "espalier/reading.h"
#include "espalier/setting.h"
#include "espalier/switch_offs.h"
#include "espalier/text.h"
#include "espalier/value.h"

namespace espalier {
namespace internal {

// Adapts one option of a Checker to the `Domain` interface of reading.h.
struct CheckerDomain {
  OptionKind kind() const { return checker.option_kind(option); }
  bool is_hexadecimal() const { return checker.is_hexadecimal(option); }
  bool may_be_absent() const { return checker.may_be_absent(option); }
  std::size_t category_count() const { return checker.category_count(option); }
  Text category(std::size_t index) const { return checker.category_name(option, index); }

  const Checker& checker;
  std::size_t option;
};

// Returns whether `setting` lacks the Kconfig prefix of earlier names in its file, and so might not
// refer to `option`. An exact match is unambiguous if the model was trained on configuration files,
// because its option names are then verbatim.
inline bool IsAmbiguousName(const Checker& checker, std::size_t option, const Setting& setting) {
  return setting.lacks_prefix &&
         !(setting.name == checker.option_name(option) && checker.source() > Source::kTable);
}

}  // namespace internal

// Returns the value of `option` when a resolved .config file omits it.
inline Value AbsentValue(const Checker& checker, std::size_t option) {
  return AbsentValue(internal::CheckerDomain{checker, option});
}

// Parses `setting` as a value of `option`. An empty setting yields no value.
inline Value ReadValue(const Checker& checker, std::size_t option, const Setting& setting) {
  return ReadValue(internal::CheckerDomain{checker, option}, setting);
}

// Stores `setting` in `values`, which holds one value per option. Returns the option's index, or
// kNotFound if the setting refers to no option. If a file gives an option conflicting values under
// two names, the option becomes kUnreadable.
inline std::size_t Apply(const Checker& checker, Setting setting, Value* values) {
  constexpr Text kModuleSuffix = "_MODULE";  // The suffix that encodes `m` in autoconf.h.
  const bool is_macro = setting.form == Form::kMacro;
  std::size_t option = checker.FindOption(setting.name);
  const bool is_module = option == kNotFound && is_macro && EndsWith(setting.name, kModuleSuffix);
  if (is_module) {
    option = checker.FindOption(setting.name.GetPrefix(setting.name.size() - kModuleSuffix.size()));
    setting.value = EnablesOption(setting) ? "m" : "n";
  }
  if (option == kNotFound) return kNotFound;
  const std::int64_t old_key = values[option].key;
  const bool was_set = old_key != kNotGiven && old_key != AbsentValue(checker, option).key;
  bool has_conflict =
      internal::IsAmbiguousName(checker, option, setting) &&
      (was_set || (old_key != kNotGiven && setting.name != checker.option_name(option)));
  // X and X_MODULE are distinct macros: undefining one does not affect the other.
  if (is_macro && (is_module || checker.option_kind(option) <= OptionKind::kTristate) &&
      is_module != (was_set && old_key == ReadValue(checker, option, {{}, "m"}).key)) {
    if (!EnablesOption(setting)) return kNotFound;
    has_conflict = has_conflict || was_set;
  }
  const Value value = ReadValue(checker, option, setting);
  values[option] = has_conflict && value.key != old_key ? Value{kUnreadable} : value;
  return option;
}

// Returns the option whose name `setting` probably misspells, or kNotFound. `setting` must match no
// option. A generated file (`is_generated`) lists many disabled options with similar names, so for
// its entries TypoKind::kOtherLetter does not count.
inline std::size_t FindNearMiss(const Checker& checker, const Setting& setting, bool is_generated) {
  const bool is_generated_entry =
      is_generated && (setting.form == Form::kUnset || setting.form == Form::kMacro);
  const Text stem = StripKconfigPrefix(setting.name);
  for (std::size_t option = 0; option < checker.option_count(); ++option) {
    const Text option_stem = StripKconfigPrefix(checker.option_name(option));
    if (option_stem != stem &&
        ClassifyTypo(stem, option_stem) <=
            (is_generated_entry ? TypoKind::kInnerLetter : TypoKind::kOtherLetter))
      return option;
  }
  return kNotFound;
}

// How to interpret options that a list of settings omits.
enum class Extent : std::uint8_t {
  // Individual settings. Omitted options have no value.
  kSettings,
  // A file without a generator's banner. It counts as resolved if the measured files had none
  // either.
  kFile,
  // A file with a generator's banner. Omitted options are off, unless the file was edited.
  kResolved,
  // The user declares that omitted options are off.
  kAbsentIsOff,
};

// Converts a configuration's settings to values. Call Add() for each setting in order, and
// then Finish().
class Assigner {
 public:
  // `values` must have one element per option of the model.
  Assigner(const Checker& checker, Extent completeness, Value* values)
      : checker_(checker),
        parents_(checker.parents()),
        completeness_(completeness),
        values_(values) {
    for (std::size_t option = 0; option < checker.option_count(); ++option)
      values[option] = completeness == Extent::kAbsentIsOff ||
                               (completeness == Extent::kResolved && !HasParent(option))
                           ? AbsentValue(checker, option)
                           : Value{};
  }

  // Calls Apply() and returns its result.
  std::size_t Add(const Setting& setting) {
    const std::size_t option = Apply(checker_, setting, values_);
    has_unset_lines_ = has_unset_lines_ || setting.form == Form::kUnset;
    if (setting.form == Form::kMacro) {
      has_macros_ = true;
      has_zero_switch_ =
          has_zero_switch_ || (option != kNotFound && IsSwitch(option) && setting.value == "0");
    }
    return option;
  }

  // Returns whether `setting`, which matches no option, is a likely misspelling of one. That makes
  // the verdict unknown even if the setting is off.
  bool IsMisspelled(const Setting& setting) const {
    const bool is_generated = completeness_ >= Extent::kResolved || CanBeResolvedFile();
    return FindNearMiss(checker_, setting, is_generated) != kNotFound;
  }

  // Assigns the absent value to each omitted option for which omission means off or inactive.
  void Finish() {
    for (std::size_t option = 0;
         option < checker_.option_count() && completeness_ == Extent::kResolved; ++option) {
      if (values_[option].key == kNotGiven && HasParent(option) && !ShouldBeListed(option))
        values_[option] = AbsentValue(checker_, option);
    }
    if (has_macros_) MarkZeroIntegersAbsent();
    const bool is_table = checker_.source() == Source::kTable;
    if (!is_table && !CanBeResolvedFile()) return;
    bool is_complete = true;
    for (std::size_t option = 0; option < checker_.option_count() && !has_macros_; ++option)
      is_complete =
          is_complete && (values_[option].key != kNotGiven || !checker_.always_listed(option));
    // An incomplete file may still be a resolved one that omits an option that was on in every
    // measured file.
    for (std::size_t option = 0; option < checker_.option_count(); ++option) {
      if (values_[option].key != kNotGiven || ShouldBeListed(option)) continue;
      const Value absent = AbsentValue(checker_, option);
      if (is_table ? absent.key == kAbsent : is_complete || checker_.IsUnmeasured(option, absent))
        values_[option] = absent;
    }
  }

 private:
  bool IsSwitch(std::size_t option) const {
    return checker_.option_kind(option) <= OptionKind::kTristate;
  }
  bool HasParent(std::size_t option) const { return parents_[option] < checker_.option_count(); }
  // Returns whether Kconfig would list `option`, because its parent is on. If the file omits it,
  // the parent was enabled by hand, and Kconfig will give the option its default, which may be on.
  bool ShouldBeListed(std::size_t option) const {
    const std::size_t parent = parents_[option];
    return has_unset_lines_ && parent < checker_.option_count() && values_[parent].key > kAbsent &&
           values_[parent].key != AbsentValue(checker_, parent).key;
  }
  bool CanBeResolvedFile() const {
    return completeness_ == Extent::kFile && checker_.source() == Source::kFilesWithoutBanner;
  }

  // coreboot's header defines 0 both for a switch that is off and for an integer that .config
  // omits. In such a header, an unmeasured 0 means that the integer is absent.
  void MarkZeroIntegersAbsent() {
    for (std::size_t option = 0; option < checker_.option_count() && !has_zero_switch_; ++option) {
      if (IsSwitch(option)) return;
    }
    for (std::size_t option = 0; option < checker_.option_count(); ++option) {
      if (checker_.option_kind(option) == OptionKind::kInteger && values_[option].key == 0 &&
          checker_.may_be_absent(option) && checker_.IsUnmeasured(option, values_[option]))
        values_[option].key = kAbsent;
    }
  }

  const Checker& checker_;
  internal::ParentTable parents_;
  Extent completeness_;
  Value* values_;
  bool has_unset_lines_ = false;  // The text has `is not set` lines.
  bool has_macros_ = false;
  bool has_zero_switch_ = false;
};

// Options of CheckText(), equivalent to the flags of `espalier check`.
struct TextPolicy {
  // Treat the text as a resolved .config file even if it lacks a generator's banner.
  bool absent_is_off = false;
  // Give verdicts for unmeasured options and values, and far from the measurements.
  bool extrapolate = false;
  // Globs of option names for which to skip those checks.
  const Text* ignored = nullptr;
  std::size_t ignored_count = 0;

  bool Ignores(Text name) const {
    for (std::size_t i = 0; i < ignored_count; ++i) {
      if (MatchesOptionGlob(ignored[i], name)) return true;
    }
    return false;
  }
  bool Waives(Text name) const { return extrapolate || Ignores(name); }
};

struct TextDecision {
  Decision decision;
  Text name;             // The option concerned, if there is one.
  std::size_t line = 0;  // For kBadText and kUnmeasuredOption.
};

// Returns the decision for `values`, skipping the checks that `policy` waives.
inline Decision CheckWaiving(const Checker& checker, const Value* values, std::size_t count,
                             const TextPolicy& policy) {
  struct WaivingPolicy : Policy {
    WaivingPolicy(const Checker& model_checker, const TextPolicy& text_policy)
        : checker(model_checker), policy(text_policy) {}
    bool Extrapolates() const { return policy.extrapolate; }
    bool Ignores(std::size_t option) const {
      return policy.ignored_count > 0 && policy.Ignores(checker.option_name(option));
    }
    const Checker& checker;
    const TextPolicy& policy;
  };
  return checker.Decide(values, count, WaivingPolicy(checker, policy));
}

// Parses `key=value` or .config `text` and returns its decision. `values` has `capacity` elements,
// at least checker.option_count(), and holds the parsed configuration on return. Two extra elements
// per line guarantee linear time, in whatever order the text switches unknown options on and off.
inline TextDecision CheckText(const Checker& checker, Text text, Value* values,
                              std::size_t capacity, const TextPolicy& policy = {}) {
  const std::size_t count = checker.option_count();
  if (capacity < count || checker.profile_count() == 0) return {};
  SettingReader reader(text);
  Setting setting;
  bool has_setting = reader.ReadSetting(setting);
  const Extent file_completeness = reader.resolved() ? Extent::kResolved : Extent::kFile;
  Assigner assigner(checker, policy.absent_is_off ? Extent::kAbsentIsOff : file_completeness,
                    values);
  internal::SwitchOffFinder override_finder(text, values + count, capacity - count);
  TextDecision result;
  for (; has_setting; has_setting = reader.ReadSetting(setting)) {
    if (assigner.Add(setting) == kNotFound && result.line == 0 && !setting.is_alias &&
        !policy.Waives(setting.name) && !checker.Waives(setting.name) &&
        ((EnablesOption(setting) && !override_finder.HasLaterSwitchOff(reader, setting.name)) ||
         assigner.IsMisspelled(setting))) {
      result = {{Verdict::kUnknown, Reason::kUnmeasuredOption}, setting.name, reader.line()};
    }
  }
  assigner.Finish();
  checker.Substitute(values, count);
  if (reader.failed()) {
    return {{Verdict::kUnknown, Reason::kBadText}, {}, reader.line()};
  }
  if (result.line != 0) return result;
  result.decision = CheckWaiving(checker, values, count, policy);
  if (result.decision.reason == Reason::kNoValue ||
      result.decision.reason == Reason::kUnmeasuredValue) {
    result.name = checker.option_name(result.decision.option);
  }
  return result;
}

}  // namespace espalier

#endif  // ESPALIER_CONFIGURATION_H_
