// Implements espalier/c_api.h on the C++ runtime.

#include "espalier/c_api.h"

#include "espalier/configuration.h"

namespace {

using espalier::Checker;
using espalier::OptionKind;
using espalier::Value;

static_assert(sizeof(Checker) <= sizeof(espalier_checker), "espalier_checker is too small");
static_assert(sizeof(Value) == sizeof(int64_t), "a Value is only its key");
static_assert(static_cast<int>(espalier::Reason::kStale) == ESPALIER_STALE &&
                  static_cast<int>(espalier::OpenResult::kOtherOptions) == ESPALIER_OTHER_OPTIONS,
              "the C and C++ enumerations must match");

Checker& GetChecker(espalier_checker* checker) {
  return *reinterpret_cast<Checker*>(checker->opaque.bytes);
}
const Checker& GetChecker(const espalier_checker* checker) {
  return *reinterpret_cast<const Checker*>(checker->opaque.bytes);
}
Value* GetValues(const espalier_config* config) { return reinterpret_cast<Value*>(config->values); }

// Stores `reason` in `config` unless it already holds an error. Returns 0, the C API's failure
// value.
int RecordError(espalier_config* config, espalier_reason reason) {
  if (config->fault == 0) config->fault = reason;
  return 0;
}

// The checker may have opened another model since `config` was initialized.
bool MatchesOptionCount(const espalier_config* config) {
  return config->count == GetChecker(config->checker).option_count();
}

int SetValue(espalier_config* config, size_t option, bool is_real, Value value) {
  if (!MatchesOptionCount(config) || option >= config->count ||
      (GetChecker(config->checker).option_kind(option) == OptionKind::kReal) != is_real) {
    return RecordError(config, ESPALIER_BAD_CALL);
  }
  GetValues(config)[option] = value;
  return 1;
}

espalier_decision ToCDecision(espalier::Decision decision, size_t line) {
  return {static_cast<espalier_verdict>(decision.verdict),
          static_cast<espalier_reason>(decision.reason), decision.option, line};
}

}  // namespace

espalier_open_result espalier_open(espalier_checker* checker, const void* model, size_t size,
                                   uint32_t fingerprint) {
  GetChecker(checker) = Checker();
  return static_cast<espalier_open_result>(GetChecker(checker).Open(model, size, fingerprint));
}

int espalier_select_profile(espalier_checker* checker, const char* name) {
  return GetChecker(checker).SelectProfile(GetChecker(checker).FindProfile(name)) ? 1 : 0;
}

size_t espalier_option_count(const espalier_checker* checker) {
  return GetChecker(checker).option_count();
}

int espalier_config_init(espalier_config* config, const espalier_checker* checker, int64_t* storage,
                         size_t capacity) {
  const size_t count = espalier_option_count(checker);
  *config = {checker, storage, capacity < count ? 0 : count, 0};
  for (size_t option = 0; option < config->count; ++option) GetValues(config)[option] = Value();
  return MatchesOptionCount(config) ? 1 : RecordError(config, ESPALIER_BAD_CALL);
}

int espalier_set(espalier_config* config, size_t option, int64_t value) {
  return SetValue(config, option, false, Value::Integer(value));
}

int espalier_set_real(espalier_config* config, size_t option, double value) {
#if defined(__SIZEOF_DOUBLE__) && __SIZEOF_DOUBLE__ != 8
  return RecordError(config,
                     ESPALIER_BAD_CALL);  // Use espalier_set_named, which parses reals exactly.
#else
  return SetValue(config, option, true, Value::Real(value));
#endif
}

int espalier_set_named(espalier_config* config, const char* name, const char* value) {
  if (!MatchesOptionCount(config)) return RecordError(config, ESPALIER_BAD_CALL);
  const Checker& checker = GetChecker(config->checker);
  const espalier::Setting setting = {name, value};
  if (espalier::Apply(checker, setting, GetValues(config)) != espalier::kNotFound ||
      checker.Waives(name))
    return 1;
  return espalier::EnablesOption(setting) ||
                 espalier::FindNearMiss(checker, setting, false) != espalier::kNotFound
             ? RecordError(config, ESPALIER_UNMEASURED_OPTION)
             : 1;
}

espalier_decision espalier_check(const espalier_config* config) {
  if (config->fault != 0)
    return {ESPALIER_UNKNOWN, static_cast<espalier_reason>(config->fault), 0, 0};
  GetChecker(config->checker).Substitute(GetValues(config), config->count);
  const espalier::Decision decision =
      GetChecker(config->checker).Check(GetValues(config), config->count);
  GetChecker(config->checker).ForgetInactive(GetValues(config), config->count);
  return ToCDecision(decision, 0);
}

int espalier_estimate(const espalier_config* config, const char* metric, int64_t* value,
                      int* decimals) {
  GetChecker(config->checker).Substitute(GetValues(config), config->count);
  const espalier::Estimate estimate =
      GetChecker(config->checker).EstimateOf(metric, GetValues(config), config->count);
  GetChecker(config->checker).ForgetInactive(GetValues(config), config->count);
  if (config->fault != 0 || !estimate.known()) return 0;
  *value = estimate.value;
  *decimals = estimate.decimals;
  return 1;
}

espalier_decision espalier_check_text(espalier_config* config, const char* text, size_t size,
                                      unsigned flags) {
  const espalier::TextDecision result = espalier::CheckText(
      GetChecker(config->checker), {text, size}, GetValues(config), config->count,
      {(flags & ESPALIER_ABSENT_IS_OFF) != 0, (flags & ESPALIER_EXTRAPOLATE) != 0});
  GetChecker(config->checker).ForgetInactive(GetValues(config), config->count);
  // Record errors in the text, because a later espalier_check() cannot detect them from the values.
  config->fault = result.line != 0 ? static_cast<int>(result.decision.reason) : 0;
  return ToCDecision(result.decision, result.line);
}
