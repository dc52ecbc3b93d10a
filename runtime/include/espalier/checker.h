// Checks configurations against a serialized model, without copying it and without heap allocation.
//
//   espalier::Checker checker;
//   if (checker.Open(bytes, size) != espalier::OpenResult::kOk) return;
//   espalier::Value values[kOptionCount];
//   values[kThreads] = espalier::Value::Integer(4);
//   if (checker.Check(values, kOptionCount).accepted()) Start();
//
// The model bytes need no alignment. They must stay unchanged for as long as the checker is used.
// Const methods are thread-safe.
//
// Open() validates every offset and index once, so evaluation needs no bounds checks. A check has
// four steps: compare each value with its option's measured range; walk the profile's decision
// graph to a verdict; walk the guards' graphs; and, for an accept, re-evaluate the rules at both
// measured endpoints of each gap that contains a value.

#ifndef ESPALIER_CHECKER_H_
#define ESPALIER_CHECKER_H_

#include <cstddef>
#include <cstdint>

#include "espalier/format.h"
#include "espalier/text.h"
#include "espalier/value.h"

namespace espalier {

enum class OpenResult : std::uint8_t {
  kOk,
  kNotAModel,
  kDamaged,
  kOtherVersion,
  kOtherOptions,
};

// Returns a description of `result`, phrased to follow the model's file name in a message.
constexpr const char* Describe(OpenResult result) {
  switch (result) {
    case OpenResult::kOk:
      return "is a model";
    case OpenResult::kNotAModel:
      return "is not an Espalier model";
    case OpenResult::kDamaged:
      return "is damaged or cut short; copy it or train it again";
    case OpenResult::kOtherVersion:
      return "needs a newer Espalier";
    case OpenResult::kOtherOptions:
      break;
  }
  return "has other options than this program was built for";
}

// Returned by the Find methods when there is no match.
constexpr std::size_t kNotFound = ~std::size_t{0};

// The default policy of Checker::Decide(): it skips no check and observes nothing. To customize it,
// derive from it and hide its methods.
struct Policy {
  // Whether to give verdicts for unmeasured values and for configurations far from the
  // measurements.
  static constexpr bool Extrapolates() { return false; }
  // Whether to skip the range check of `option`, and treat it in guards as having no value.
  static constexpr bool Ignores(std::size_t /*option*/) { return false; }
  // Called for each branch taken in the rules' decision graph, from the root down.
  static void OnBranch(bool /*yes*/) {}
  // Called with the index of the guard that makes the verdict unknown, if there is one.
  static void OnGuard(std::size_t /*guard*/) {}
};

class Checker {
 public:
  // Zero-initializing the object makes GCC call memset, which costs more flash than these stores.
  Checker() { ClearVectors(); }

  // Validates the `size` bytes at `model`. If the model has several profiles, every verdict is
  // unknown until one is selected. A nonzero `fingerprint` must equal the model's hash of its
  // options and categories. After a failure, every verdict is unknown.
  ESPALIER_NO_FRAME OpenResult Open(const void* model, std::size_t size,
                                    std::uint32_t fingerprint = 0) {
    OpenResult result = LoadModel(static_cast<const std::uint8_t*>(model), size);
    if (result == OpenResult::kOk &&
        !(ValidateStrings(names()) && ValidateStrings(categories()) && ValidateStrings(waived()) &&
          ValidateOptions() && ValidateTests() && ValidateTallies() && ValidateGuards() &&
          ValidateProfiles() && reader_.ok())) {
      result = OpenResult::kDamaged;
    }
    if (result == OpenResult::kOk && fingerprint != 0 &&
        fingerprint != reader_.ReadUint32Field(reader_.FollowOffset(0), internal::kFingerprint)) {
      result = OpenResult::kOtherOptions;
    }
    if (result != OpenResult::kOk) ClearVectors();
    if (profiles().size() != 1) verdicts_.data = nullptr;
    return result;
  }

  // Returns false if `profile` is out of range. Every verdict is then unknown until a valid profile
  // is selected.
  bool SelectProfile(std::size_t profile) {
    verdicts_.data = nullptr;
    if (profile >= profiles().size()) return false;
    profile_ = static_cast<std::uint32_t>(profile);
    const std::uint32_t table = GetProfileTable(reader_, profile);
    reader_.ReadVectorField(table, internal::kBranches, branches_);
    reader_.ReadVectorField(table, internal::kVerdicts, verdicts_);
    return true;
  }

  // Returns the decision for `values`, which holds one value per option, in the model's order.
  ESPALIER_NO_FRAME Decision Check(const Value* values, std::size_t count) const {
    return Decide(values, count, Policy());
  }

  // Like Check(), but also gives verdicts for unmeasured values and far from the measurements.
  Decision Extrapolate(const Value* values, std::size_t count) const {
    return Extrapolate(values, count, [](bool) {});
  }

  // Also calls `on_branch(bool yes)` for each branch taken, from the root down.
  template <typename Visitor>
  Decision Extrapolate(const Value* values, std::size_t count, Visitor on_branch) const {
    struct ExtrapolatingPolicy : Policy {
      explicit ExtrapolatingPolicy(Visitor& callback) : visitor(callback) {}
      static constexpr bool Extrapolates() { return true; }
      void OnBranch(bool yes) const { visitor(yes); }
      Visitor& visitor;
    };
    return Decide(values, count, ExtrapolatingPolicy(on_branch));
  }

  // Returns the decision for `values` under `policy`. Devices and the host share this code path.
  template <typename PolicyType>
  ESPALIER_OWN_FRAME Decision Decide(const Value* values, std::size_t count,
                                     const PolicyType& policy) const {
    if (verdicts_.data == nullptr || count != options().size()) return {};
    const std::size_t unmeasured_option = FindUnmeasuredOption(values, count, policy);
    if (unmeasured_option != count)
      return MakeUnknownDecision(Reason::kUnmeasuredValue, unmeasured_option);
    WalkState state(values);
    const Verdict verdict = EvaluateRules(state, policy);
    if (state.missing_option != kNoOption)
      return MakeUnknownDecision(Reason::kNoValue, state.missing_option);
    const bool needs_support = verdict == Verdict::kAccept && !policy.Extrapolates();
    const Reason guard_reason = EvaluateGuards(state, needs_support, policy);
    if (guard_reason != Reason::kRule) return MakeUnknownDecision(guard_reason, 0);
    if (needs_support && !AcceptsGapEndpoints(state, policy))
      return MakeUnknownDecision(Reason::kFarFromMeasured, state.replaced_option);
    return {verdict, verdict == Verdict::kUnknown ? Reason::kTooClose : Reason::kRule};
  }

  // Returns an accept if `values` pass the range checks and the guards common to all profiles, and
  // otherwise unknown. Does not evaluate the rules.
  template <typename PolicyType>
  Decision Support(const Value* values, std::size_t count, const PolicyType& policy) const {
    if (profiles().size() == 0 || count != options().size()) return {};
    const std::size_t unmeasured_option = FindUnmeasuredOption(values, count, policy);
    if (unmeasured_option != count)
      return MakeUnknownDecision(Reason::kUnmeasuredValue, unmeasured_option);
    Checker profile_independent = *this;
    profile_independent.profile_ = internal::GuardView::kAllProfiles;
    WalkState state(values);
    const Reason guard_reason =
        profile_independent.EvaluateGuards(state, !policy.Extrapolates(), policy);
    return {guard_reason == Reason::kRule ? Verdict::kAccept : Verdict::kUnknown, guard_reason};
  }

  // Returns the estimate of `metric` that `espalier predict` gives. Requires a model from
  // `compile --estimates`, and that no value lies in a gap. The estimates are validated here rather
  // than in Open(), so that programs that do not call this do not link the code.
  Estimate EstimateOf(Text metric, const Value* values, std::size_t count) const {
    const Decision support = Support(values, count, Policy());
    if (!support.accepted()) return {0, 0, support.reason};
    for (std::uint32_t i = 0; i < gaps().size(); ++i) {
      if (gaps()[i].ContainsValue(values)) return {0, 0, Reason::kFarFromMeasured};
    }
    internal::Reader reader = reader_;
    internal::Vector<internal::EstimateView> estimates;
    internal::Vector<internal::OffsetView> names;
    reader.ReadVectorField(reader.FollowOffset(0), internal::kEstimates, estimates);
    reader.ReadVectorField(reader.FollowOffset(0), internal::kEstimateNames, names);
    for (std::uint32_t i = 0; i < estimates.size() && i < names.size(); ++i) {
      const internal::EstimateView estimate = estimates[i];
      reader.GetElements(reader.GetOffset(names[i].data), 1);
      if (!reader.ok() || estimate.tally() >= tallies().size() || !(names[i].text() == metric))
        continue;
      WalkState state(values);
      const std::int64_t sum = SumTally(estimate.tally(), state, Policy());
      if (state.missing_option != kNoOption) return {0, 0, Reason::kNoValue};
      return {static_cast<std::int64_t>(estimate.offset() +
                                        static_cast<std::uint64_t>(sum * estimate.unit())),
              estimate.decimals(), Reason::kRule};
    }
    return {};
  }

  // Applies the defaults and conditions of the model's space to `values`: an option without a value
  // gets its default, and an inactive option gets the fixed value that represents it in the model.
  // Without this step, Check() returns unknown for such options. It is separate so that programs
  // that do not need it do not link it.
  void Substitute(Value* values, std::size_t count) const {
    if (count != options().size() || count == 0) return;
    internal::Reader reader = reader_;
    internal::Vector<internal::ConditionView> conditions;
    reader.ReadVectorField(reader.FollowOffset(0), internal::kSubstitutions, conditions);
    bool is_satisfied = true;
    for (std::uint32_t i = 0; i < conditions.size(); ++i) {
      const internal::ConditionView condition = conditions[i];
      if (condition.operand() >= count || condition.option() >= count) return;
      is_satisfied = is_satisfied && values[condition.operand()].key >= condition.low() &&
                     values[condition.operand()].key <= condition.high();
      if (is_satisfied && condition.is_last()) values[condition.option()].key = condition.key();
      is_satisfied = is_satisfied || condition.is_last();
    }
  }

  // Call after Substitute(). Sets inactive options to kUnreadable, so that an option that becomes
  // active again makes the verdict unknown until it is set, instead of keeping its substituted
  // value.
  void ForgetInactive(Value* values, std::size_t count) const {
    if (count != options().size() || count == 0) return;
    internal::Reader reader = reader_;
    internal::Vector<internal::ConditionView> conditions;
    reader.ReadVectorField(reader.FollowOffset(0), internal::kSubstitutions, conditions);
    bool is_satisfied = true;
    for (std::uint32_t i = conditions.size(); i-- > 0;) {
      const internal::ConditionView condition = conditions[i];
      if (condition.operand() >= count || condition.option() >= count) return;
      is_satisfied = (is_satisfied || condition.is_last()) &&
                     values[condition.operand()].key >= condition.low() &&
                     values[condition.operand()].key <= condition.high();
      if (is_satisfied && (i == 0 || conditions[i - 1].is_last()))
        values[condition.option()].key = kUnreadable;
    }
  }

  std::uint32_t fingerprint() const {
    internal::Reader reader = reader_;
    return reader.ReadUint32Field(reader.FollowOffset(0), internal::kFingerprint);
  }
  Source source() const {
    internal::Reader reader = reader_;
    return static_cast<Source>(reader.ReadUint32Field(reader.FollowOffset(0), internal::kSource) &
                               0xFF);
  }
  // Returns the text of `--stamp`, which identifies what was measured, or empty text.
  Text stamp() const {
    internal::Reader reader = reader_;
    return ReadTextField(reader, reader.FollowOffset(0), internal::kStamp);
  }
  std::size_t option_count() const { return options().size(); }
  std::size_t profile_count() const { return profiles().size(); }

  // In the methods below, `option` and `profile` must be less than their respective counts.

  // Returns whether `value` is provided and outside the measured range of `option`.
  bool IsUnmeasured(std::size_t option, Value value) const {
    const internal::OptionView domain = options()[option];
    if (ESPALIER_LIKELY(value.key >= domain.min()) && ESPALIER_LIKELY(value.key <= domain.max()))
      return false;
    return value.key != kNotGiven && !(value.key == kAbsent && domain.may_be_absent());
  }

  Text option_name(std::size_t option) const { return names()[option].text(); }
  OptionKind option_kind(std::size_t option) const { return options()[option].kind(); }
  bool is_hexadecimal(std::size_t option) const { return options()[option].hexadecimal(); }
  bool may_be_absent(std::size_t option) const { return options()[option].may_be_absent(); }
  internal::ParentTable parents() const {
    internal::Reader reader = reader_;
    internal::ParentTable parents;
    reader.ReadVectorField(reader.FollowOffset(0), internal::kParents, parents.entries);
    return parents;
  }
  bool always_listed(std::size_t option) const { return options()[option].always_listed(); }
  std::size_t category_count(std::size_t option) const {
    return HasCategories(option_kind(option))
               ? static_cast<std::size_t>(options()[option].max() + 1)
               : 0;
  }
  Text category_name(std::size_t option, std::size_t category) const {
    return categories()[options()[option].first_category() + category].text();
  }
  Text profile_name(std::size_t profile) const {
    internal::Reader reader = reader_;
    return ReadTextField(reader, GetProfileTable(reader, profile), internal::kProfileName);
  }

  // Returns the index of the profile called `name`, or kNotFound.
  std::size_t FindProfile(Text name) const {
    for (std::size_t profile = 0; profile < profiles().size(); ++profile) {
      if (profile_name(profile) == name) return profile;
    }
    return kNotFound;
  }

  // Returns the index of the option called `name`, or kNotFound. If there is no exact match, either
  // name may lack its Kconfig prefix. The name index is a hash table with linear probing.
  std::size_t FindOption(Text name) const {
    const Text stem = StripKconfigPrefix(name);
    const std::uint32_t hash = HashText(stem);
    std::size_t inexact_match = kNotFound;
    for (std::uint32_t probe = 0, size = name_index().size(); probe < size; ++probe) {
      const std::uint32_t entry = name_index()[(hash + probe) & (size - 1)].value();
      if (entry == 0) break;
      const Text candidate = option_name(entry - 1);
      if (candidate == name) return entry - 1;
      if (candidate == stem || StripKconfigPrefix(candidate) == name) inexact_match = entry - 1;
    }
    return inexact_match;
  }

  // Returns whether `name` matches one of the model's globs of options that need not be measured.
  bool Waives(Text name) const {
    for (std::uint32_t i = 0; i < waived().size(); ++i) {
      if (MatchesOptionGlob(waived()[i].text(), name)) return true;
    }
    return false;
  }

 private:
  static constexpr std::uint16_t kNoOption = 0xFFFF;

  // The inputs and intermediate state of one walk through a decision graph.
  struct WalkState {
    explicit WalkState(const Value* input_values) : values(input_values) {}

    const Value* values;
    internal::Vector<internal::BranchView> branches;  // The rules' branches, or one guard's.
    std::uint32_t branch_count = 0;
    // Points to the gap endpoint that replaces the value of `replaced_option`.
    const std::uint8_t* replacement_key = nullptr;
    std::uint16_t replaced_option = kNoOption;
    std::uint16_t missing_option = kNoOption;  // An option that a test needed but has no value.
    bool is_guard = false;
    static constexpr std::uint8_t kUndecided = 2;
    std::uint8_t formula_result = 0;  // The current formula's result: 0, 1 or kUndecided.
  };

  // Clearing these four vectors suffices, because the others are reached only through them.
  void ClearVectors() {
    vectors_[GetVectorSlot(internal::kOptions)] = vectors_[GetVectorSlot(internal::kNameIndex)] =
        nullptr;
    vectors_[GetVectorSlot(internal::kWaived)] = vectors_[GetVectorSlot(internal::kProfiles)] =
        nullptr;
  }

  static Text ReadTextField(internal::Reader& reader, std::uint32_t table, std::uint32_t field) {
    const std::uint8_t* text = reader.GetFieldElements(table, field, 1);
    return text == nullptr
               ? Text()
               : Text(reinterpret_cast<const char*>(text), internal::GetVectorLength(text));
  }

  static Decision MakeUnknownDecision(Reason reason, std::size_t option) {
    return {Verdict::kUnknown, reason, static_cast<std::uint16_t>(option)};
  }

  // Detects Value::Integer() passed for a real option: such a key decodes as a subnormal double.
  bool IsIntegerForReal(std::size_t option, Value value) const {
    constexpr std::uint32_t kMinNormal = 1U << 20;  // In the high word.
    const auto high_word = static_cast<std::uint32_t>(static_cast<std::uint64_t>(value.key) >> 32);
    return options()[option].kind() == OptionKind::kReal &&
           high_word + kMinNormal < 2 * kMinNormal && value.key != 0;
  }

  // Returns the first option whose value makes the verdict unknown, or `count` if there is none.
  template <typename PolicyType>
  ESPALIER_OWN_FRAME std::size_t FindUnmeasuredOption(const Value* values, std::size_t count,
                                                      const PolicyType& policy) const {
    ESPALIER_UNROLL
    for (std::size_t option = 0; option < count; ++option) {
      if (IsIntegerForReal(option, values[option]) ||
          (IsUnmeasured(option, values[option]) && !policy.Extrapolates() &&
           !policy.Ignores(option)))
        return option;
    }
    return count;
  }

  // Returns whether `test` passes. If its option has no value, sets `state.missing_option` and
  // returns `default_result`.
  template <typename PolicyType>
  ESPALIER_NO_FRAME bool EvaluateTest(internal::TestView test, WalkState& state,
                                      bool default_result, const PolicyType& policy) const {
    const auto option = static_cast<std::uint16_t>(test.operand());
    const std::int64_t key =
        option == state.replaced_option
            ? static_cast<std::int64_t>(internal::LoadUint64(state.replacement_key))
            : state.values[option].key;
    if (!ESPALIER_LIKELY(key >= kAbsent) || (state.is_guard && policy.Ignores(option))) {
      state.missing_option = option;
      return default_result;
    }
    if (ESPALIER_LIKELY(test.kind() == TestKind::kAbove)) return key > test.limit();
    if (static_cast<std::uint64_t>(key) >= static_cast<std::uint64_t>(test.limit())) return false;
    const auto bit = static_cast<std::uint32_t>(key);
    return (sets()[test.set() + bit / 8].value() >> bit % 8 & 1) != 0;
  }

  // Returns the sum of `tally`. If options lack values, returns the minimum possible sum, which is
  // what guards use. At most 65,535 terms of 16 bits each cannot overflow 32 bits.
  template <typename PolicyType>
  std::int32_t SumTally(std::uint32_t tally, WalkState& state, const PolicyType& policy) const {
    const internal::TermView first_term = terms()[tallies()[tally].first_term()];
    internal::TermView term = {first_term.data + tallies()[tally].term_count() *
                                                     std::size_t{internal::TermView::kSize}};
    std::int32_t sum = 0;
    // In reverse order, a formula's tests precede its weight. Evaluation short-circuits at the
    // first AND test that fails, or else at the first remaining test that passes.
    for (state.formula_result = WalkState::kUndecided; term.data != first_term.data;) {
      term.data -= internal::TermView::kSize;
      if (state.formula_result == WalkState::kUndecided) {
        const bool passes = EvaluateTest(tests()[term.test()], state, term.weight() < 0, policy);
        if (passes == (term.weight() != internal::TermView::kAnd))
          state.formula_result = passes ? 1 : 0;
      }
      if ((term.weight() & 0x7FFF) == 0) continue;
      if (state.formula_result == 1) sum += term.weight();
      state.formula_result = WalkState::kUndecided;
    }
    if (state.is_guard) state.missing_option = kNoOption;
    return sum;
  }

  // Returns the index of the leaf that `state.values` reach, or 0 with `state.missing_option` set.
  template <typename PolicyType>
  ESPALIER_OWN_FRAME std::uint32_t WalkGraph(WalkState& state, const PolicyType& policy) const {
    state.missing_option = kNoOption;
    std::uint32_t node = 0;
    while (node < state.branch_count) {
      const internal::BranchView branch = state.branches[node];
      const internal::TestView test = tests()[branch.test()];
      const bool passes = ESPALIER_LIKELY(test.kind() != TestKind::kTallyAbove)
                              ? EvaluateTest(test, state, false, policy)
                              : SumTally(test.operand(), state, policy) > test.limit();
      if (state.missing_option != kNoOption) return 0;
      if (!state.is_guard && state.replaced_option == kNoOption) policy.OnBranch(passes);
      // The hint makes the compiler emit a branch, so the CPU can speculate into the next node.
      node = ESPALIER_LIKELY(passes) ? branch.child(true) : branch.child(false);
    }
    return node - state.branch_count;
  }

  template <typename PolicyType>
  ESPALIER_NO_FRAME Verdict EvaluateRules(WalkState& state, const PolicyType& policy) const {
    state.is_guard = false;
    state.branches = branches_;
    state.branch_count = branches_.size();
    return static_cast<Verdict>(verdicts_[WalkGraph(state, policy)].value());
  }

  // Returns the reason of the first guard that triggers, or kRule if none does. Constraints come
  // first and always apply; the others apply only if `needs_support`. A guard that needs an option
  // without a value does not trigger.
  template <typename PolicyType>
  ESPALIER_NO_FRAME Reason EvaluateGuards(WalkState& state, bool needs_support,
                                          const PolicyType& policy) const {
    state.is_guard = true;
    state.branches = guard_branches();
    state.branch_count = 0;
    for (std::uint32_t i = 0, count = guards().size(); i < count; ++i) {
      const internal::GuardView guard = guards()[i];
      if (!guard.is_constraint() && !needs_support) break;
      state.branches.data = state.branches[state.branch_count].data;
      state.branch_count = guard.branch_count();
      if ((guard.profile() == internal::GuardView::kAllProfiles || guard.profile() == profile_) &&
          WalkGraph(state, policy) != 0) {
        policy.OnGuard(i);
        return guard.is_constraint() ? Reason::kInvalid : Reason::kFarFromMeasured;
      }
    }
    return Reason::kRule;
  }

  // Returns whether the rules still accept when each value that lies in a gap is replaced by either
  // endpoint of that gap. On failure, `state.replaced_option` is the option concerned.
  template <typename PolicyType>
  ESPALIER_NO_FRAME bool AcceptsGapEndpoints(WalkState& state, const PolicyType& policy) const {
    for (std::uint32_t endpoint = 2 * gaps().size(); endpoint-- > 0;) {
      const internal::GapView gap = gaps()[endpoint / 2];
      if (ESPALIER_LIKELY(!gap.ContainsValue(state.values)) || policy.Ignores(gap.option()))
        continue;
      state.replaced_option = static_cast<std::uint16_t>(gap.option());
      state.replacement_key = gap.data + endpoint % 2 * 8;
      if (EvaluateRules(state, policy) != Verdict::kAccept || state.missing_option != kNoOption)
        return false;
    }
    return true;
  }

  std::uint32_t GetProfileTable(internal::Reader& reader, std::size_t profile) const {
    return reader.FollowOffset(reader.GetOffset(profiles()[profile].data));
  }

  // Verifies the file identifier, checksum and version, and locates the model's vectors.
  ESPALIER_OWN_FRAME OpenResult LoadModel(const std::uint8_t* bytes, std::size_t size) {
    constexpr std::uint32_t kIdentifier = internal::LoadUint32("ESPL");
    if (bytes == nullptr || size < 8 || size > internal::Reader::kMaxSize ||
        internal::LoadUint32(bytes + 4) != kIdentifier) {
      return OpenResult::kNotAModel;
    }
    const auto length = static_cast<std::uint32_t>(size);
    reader_ = {bytes, length};
    const std::uint32_t root = reader_.FollowOffset(0);
    const std::uint32_t checksum_offset = reader_.FindField(root, internal::kChecksum);
    if (length % 4 != 0 || checksum_offset == 0 ||
        reader_.ReadUint32(checksum_offset) !=
            internal::ComputeChecksum(bytes, length, checksum_offset)) {
      return OpenResult::kDamaged;
    }
    if (reader_.ReadUint32Field(root, internal::kVersion) - 1 >= kFormatVersion) {
      return OpenResult::kOtherVersion;
    }

    // A loop over this table takes far less flash than one call per vector.
    static constexpr std::uint8_t kElementSizes[kVectorCount] = {
        internal::OptionView::kSize, internal::OffsetView::kSize, internal::OffsetView::kSize,
        internal::ShortView::kSize,  internal::TestView::kSize,   internal::ByteView::kSize,
        internal::TermView::kSize,   internal::TallyView::kSize,  internal::OffsetView::kSize,
        internal::OffsetView::kSize, internal::GuardView::kSize,  internal::BranchView::kSize,
        internal::GapView::kSize};
    for (std::uint32_t slot = 0; slot < kVectorCount; ++slot)
      vectors_[slot] = reader_.GetFieldElements(root, GetFieldNumber(slot), kElementSizes[slot]);
    return OpenResult::kOk;
  }

  ESPALIER_OWN_FRAME bool ValidateStrings(internal::Vector<internal::OffsetView> strings) {
    for (std::uint32_t i = strings.size(); i-- > 0;)
      reader_.GetElements(reader_.GetOffset(strings[i].data), 1);
    return reader_.ok();
  }

  // Returns whether [`first`, `first` + `count`) lies within [0, `size`), without overflow.
  static bool IsRangeInBounds(std::uint32_t first, std::uint32_t count, std::uint32_t size) {
    return first <= size && count <= size - first;
  }

  ESPALIER_OWN_FRAME bool ValidateOptions() const {
    if (options().size() > 0xFFFF || names().size() != options().size()) return false;
    for (std::uint32_t i = 0; i < options().size(); ++i) {
      const internal::OptionView option = options()[i];
      if (option.kind() > OptionKind::kReal || option.min() <= kAbsent) {
        return false;
      }
      if (HasCategories(option.kind()) &&
          (option.min() != 0 || static_cast<std::uint64_t>(option.max()) > 0xFFFF ||
           !IsRangeInBounds(option.first_category(), static_cast<std::uint32_t>(option.max()) + 1,
                            categories().size()))) {
        return false;
      }
    }
    for (std::uint32_t i = 0; i < name_index().size(); ++i) {
      if (name_index()[i].value() > options().size()) return false;
    }
    return true;
  }

  ESPALIER_OWN_FRAME bool ValidateTests() const {
    for (std::uint32_t i = 0; i < tests().size(); ++i) {
      const internal::TestView test = tests()[i];
      const bool is_tally = test.kind() == TestKind::kTallyAbove;
      if (test.kind() > TestKind::kTallyAbove ||
          test.operand() >= (is_tally ? tallies().size() : options().size())) {
        return false;
      }
      const auto bit_count = static_cast<std::uint64_t>(test.limit());
      if (test.kind() == TestKind::kInSet &&
          (bit_count > 0xFFFF ||
           !IsRangeInBounds(test.set(), (static_cast<std::uint32_t>(bit_count) + 7) / 8,
                            sets().size()))) {
        return false;
      }
    }
    return true;
  }

  ESPALIER_OWN_FRAME bool ValidateTallies() const {
    for (std::uint32_t i = 0; i < terms().size(); ++i) {
      const std::uint32_t test = terms()[i].test();
      if (test >= tests().size() || tests()[test].kind() == TestKind::kTallyAbove) {
        return false;
      }
    }
    for (std::uint32_t i = 0; i < tallies().size(); ++i) {
      const internal::TallyView tally = tallies()[i];
      if (!IsRangeInBounds(tally.first_term(), tally.term_count(), terms().size())) {
        return false;
      }
    }
    return true;
  }

  ESPALIER_OWN_FRAME bool ValidateGuards() const {
    std::uint32_t first_branch = 0;
    for (std::uint32_t i = 0; i < guards().size(); ++i) {
      const std::uint32_t branch_count = guards()[i].branch_count();
      if (!IsRangeInBounds(first_branch, branch_count, guard_branches().size()) ||
          !ValidateBranches({guard_branches()[first_branch].data}, branch_count, 2))
        return false;
      first_branch += branch_count;
    }
    for (std::uint32_t i = 0; i < gaps().size(); ++i) {
      if (gaps()[i].option() >= options().size()) return false;
    }
    return true;
  }

  // Iterates in reverse, so that profile 0 ends up selected.
  ESPALIER_OWN_FRAME bool ValidateProfiles() {
    for (std::uint32_t profile = profiles().size(); profile-- > 0;) {
      reader_.GetFieldElements(GetProfileTable(reader_, profile), internal::kProfileName, 1);
      if (!SelectProfile(profile) ||
          !ValidateBranches(branches_, branches_.size(), verdicts_.size()) || !ValidateVerdicts())
        return false;
    }
    return profiles().size() != 0;
  }

  // Requires each child to come after its parent, which guarantees that every walk terminates.
  ESPALIER_OWN_FRAME bool ValidateBranches(internal::Vector<internal::BranchView> branches,
                                           std::uint32_t branch_count,
                                           std::uint32_t leaf_count) const {
    const std::uint32_t node_count = branch_count + leaf_count;
    for (std::uint32_t node = 0; node < branch_count; ++node) {
      const internal::BranchView branch = branches[node];
      const std::uint32_t no_child = branch.child(false);
      const std::uint32_t yes_child = branch.child(true);
      if (branch.test() >= tests().size() || no_child <= node || no_child >= node_count ||
          yes_child <= node || yes_child >= node_count) {
        return false;
      }
    }
    return true;
  }

  bool ValidateVerdicts() const {
    for (std::uint32_t leaf = 0; leaf < verdicts_.size(); ++leaf) {
      if (static_cast<Verdict>(verdicts_[leaf].value()) > Verdict::kUnknown) {
        return false;
      }
    }
    return verdicts_.size() != 0;
  }

  // `vectors_` has one slot per vector field, in field order, omitting the host-only fields between
  // kProfiles and kGuards.
  static constexpr std::uint32_t kVectorCount = 13;
  static constexpr std::uint32_t GetVectorSlot(std::uint32_t field) {
    return field - internal::kOptions -
           (field < internal::kGuards ? 0 : internal::kGuards - internal::kProfiles - 1);
  }
  static constexpr std::uint32_t GetFieldNumber(std::uint32_t slot) {
    return slot + internal::kOptions +
           (slot < GetVectorSlot(internal::kGuards) ? 0
                                                    : internal::kGuards - internal::kProfiles - 1);
  }
  ESPALIER_NO_FRAME internal::Vector<internal::OptionView> options() const {
    return {vectors_[GetVectorSlot(internal::kOptions)]};
  }
  ESPALIER_NO_FRAME internal::Vector<internal::OffsetView> names() const {
    return {vectors_[GetVectorSlot(internal::kNames)]};
  }
  ESPALIER_NO_FRAME internal::Vector<internal::OffsetView> categories() const {
    return {vectors_[GetVectorSlot(internal::kCategories)]};
  }
  ESPALIER_NO_FRAME internal::Vector<internal::ShortView> name_index() const {
    return {vectors_[GetVectorSlot(internal::kNameIndex)]};
  }
  ESPALIER_NO_FRAME internal::Vector<internal::TestView> tests() const {
    return {vectors_[GetVectorSlot(internal::kTests)]};
  }
  ESPALIER_NO_FRAME internal::Vector<internal::ByteView> sets() const {
    return {vectors_[GetVectorSlot(internal::kSets)]};
  }
  ESPALIER_NO_FRAME internal::Vector<internal::TermView> terms() const {
    return {vectors_[GetVectorSlot(internal::kTerms)]};
  }
  ESPALIER_NO_FRAME internal::Vector<internal::TallyView> tallies() const {
    return {vectors_[GetVectorSlot(internal::kTallies)]};
  }
  ESPALIER_NO_FRAME internal::Vector<internal::OffsetView> waived() const {
    return {vectors_[GetVectorSlot(internal::kWaived)]};
  }
  ESPALIER_NO_FRAME internal::Vector<internal::OffsetView> profiles() const {
    return {vectors_[GetVectorSlot(internal::kProfiles)]};
  }
  ESPALIER_NO_FRAME internal::Vector<internal::GuardView> guards() const {
    return {vectors_[GetVectorSlot(internal::kGuards)]};
  }
  ESPALIER_NO_FRAME internal::Vector<internal::BranchView> guard_branches() const {
    return {vectors_[GetVectorSlot(internal::kGuardBranches)]};
  }
  ESPALIER_NO_FRAME internal::Vector<internal::GapView> gaps() const {
    return {vectors_[GetVectorSlot(internal::kGaps)]};
  }

  const std::uint8_t* vectors_[kVectorCount];
  internal::Vector<internal::BranchView> branches_;
  internal::Vector<internal::ByteView> verdicts_;
  std::uint32_t profile_ = 0;
  internal::Reader reader_;
};

}  // namespace espalier

#endif  // ESPALIER_CHECKER_H_
