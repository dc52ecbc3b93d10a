/* The C API of the runtime. Compile c_api.cc, as C++14 or later, into your
 * program. It needs no heap, exceptions or C++ library.
 *
 *   espalier_checker checker;
 *   espalier_config config;
 *   int64_t storage[budget_option_count];
 *   espalier_open(&checker, budget_model, sizeof budget_model, BUDGET_FINGERPRINT);
 *   espalier_config_init(&config, &checker, storage, budget_option_count);
 *   espalier_set(&config, budget_option_threads, 4);
 *   if (espalier_check(&config).verdict == ESPALIER_ACCEPT) start();
 *
 * The caller owns all memory. The model bytes must outlive the checker, and the
 * checker and the storage must outlive the config. After any call fails, the
 * verdict is unknown, so it is safe to test only the verdict.
 */

#ifndef ESPALIER_C_API_H_
#define ESPALIER_C_API_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct espalier_checker {
  union {
    unsigned char bytes[28 * sizeof(void*)];
    void* alignment;
  } opaque;
} espalier_checker;

/* All fields are private. */
typedef struct espalier_config {
  const espalier_checker* checker;
  int64_t* values;
  size_t count;
  int fault;
} espalier_config;

typedef enum espalier_open_result {
  ESPALIER_OK,
  ESPALIER_NOT_A_MODEL,
  ESPALIER_DAMAGED,
  ESPALIER_OTHER_VERSION,
  ESPALIER_OTHER_OPTIONS
} espalier_open_result;

typedef enum espalier_verdict {
  ESPALIER_ACCEPT,
  ESPALIER_REJECT,
  ESPALIER_UNKNOWN
} espalier_verdict;

/* Mirrors espalier::Reason in value.h. */
typedef enum espalier_reason {
  ESPALIER_RULE,
  ESPALIER_TOO_CLOSE,
  ESPALIER_NO_VALUE,
  ESPALIER_UNMEASURED_VALUE,
  ESPALIER_UNMEASURED_OPTION,
  ESPALIER_BAD_TEXT,
  ESPALIER_BAD_CALL,
  ESPALIER_FAR_FROM_MEASURED,
  ESPALIER_INVALID,
  ESPALIER_STALE
} espalier_reason;

typedef struct espalier_decision {
  espalier_verdict verdict;
  espalier_reason reason;
  size_t option; /* For ESPALIER_NO_VALUE and ESPALIER_UNMEASURED_VALUE. */
  size_t line;   /* 1-based text line, for ESPALIER_UNMEASURED_OPTION and ESPALIER_BAD_TEXT. */
} espalier_decision;

/* Flags for espalier_check_text, equivalent to those of `espalier check`. */
enum { ESPALIER_ABSENT_IS_OFF = 1, ESPALIER_EXTRAPOLATE = 2 };

/* Validates the `size` bytes at `model`, which need no alignment. If the model has
 * several profiles, every verdict is unknown until one is selected. A nonzero
 * `fingerprint` must equal the model's hash of its options. */
espalier_open_result espalier_open(espalier_checker* checker, const void* model, size_t size,
                                   uint32_t fingerprint);

/* Functions that return int return 1 on success and 0 on failure. */
int espalier_select_profile(espalier_checker* checker, const char* name);
size_t espalier_option_count(const espalier_checker* checker);

/* Initializes `config` with no option set. `storage` holds `capacity` elements,
 * which must be at least espalier_option_count(). */
int espalier_config_init(espalier_config* config, const espalier_checker* checker, int64_t* storage,
                         size_t capacity);

/* Sets the option with index `option`. espalier_set takes 0 or 1, a category
 * index or an integer; espalier_set_real is for real options. */
int espalier_set(espalier_config* config, size_t option, int64_t value);
int espalier_set_real(espalier_config* config, size_t option, double value);

/* Sets the option called `name` by parsing `value`. Fails if an unmeasured option
 * is switched on, or if `name` is a likely misspelling of a measured option. */
int espalier_set_named(espalier_config* config, const char* name, const char* value);

/* Returns the decision for `config`. Clears the value of each option that the
 * conditions of the model's space make inactive. Set such an option again once
 * it becomes active, or the verdict is unknown. */
espalier_decision espalier_check(const espalier_config* config);

/* Estimates `metric` as *value / 10^*decimals. Requires a model from
 * `compile --estimates`. Fails, and writes neither output, if no measurement
 * supports an estimate. */
int espalier_estimate(const espalier_config* config, const char* metric, int64_t* value,
                      int* decimals);

/* Returns the decision for `key=value` or .config text of `size` bytes. The text
 * replaces all values in `config`. */
espalier_decision espalier_check_text(espalier_config* config, const char* text, size_t size,
                                      unsigned flags);

#ifdef __cplusplus
}
#endif

#endif /* ESPALIER_C_API_H_ */
