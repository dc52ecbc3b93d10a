/* Tests the C API on the `model` fixture of conftest.py. The exit status is 0, or the line number
 * of the first failed EXPECT. */

#include "bytes.h"
#include "espalier/c_api.h"

#define EXPECT(condition) \
  if (!(condition)) return __LINE__

int main(void) {
  static const char text[] = "lto=n\ndebug=n\ncc=\"gcc\"\nthreads=4\n";
  espalier_checker checker;
  espalier_config config;
  int64_t storage[bytes_option_count];
  EXPECT(espalier_open(&checker, bytes_model, sizeof bytes_model, 1) == ESPALIER_OTHER_OPTIONS);
  EXPECT(espalier_open(&checker, bytes_model, sizeof bytes_model, BYTES_FINGERPRINT) ==
         ESPALIER_OK);
  EXPECT(espalier_select_profile(&checker, "cheap"));
  EXPECT(!espalier_config_init(&config, &checker, storage, 1));
  EXPECT(espalier_check(&config).reason == ESPALIER_BAD_CALL);
  EXPECT(espalier_config_init(&config, &checker, storage, bytes_option_count));
  EXPECT(espalier_check(&config).reason == ESPALIER_NO_VALUE);

  EXPECT(espalier_check_text(&config, text, sizeof text - 1, 0).verdict == ESPALIER_ACCEPT);
  EXPECT(espalier_set(&config, bytes_option_cc, bytes_cc_is_icc));
  EXPECT(espalier_check(&config).verdict == ESPALIER_REJECT);
  EXPECT(espalier_set_named(&config, "cc", "clang"));
  EXPECT(espalier_check(&config).verdict == ESPALIER_ACCEPT);
  EXPECT(!espalier_set_named(&config, "debgu", "y"));
  EXPECT(espalier_check(&config).reason == ESPALIER_UNMEASURED_OPTION);

  EXPECT(espalier_check_text(&config, text, sizeof text - 1, 0).verdict == ESPALIER_ACCEPT);
  EXPECT(!espalier_set_real(&config, bytes_option_threads, 4));
  EXPECT(espalier_check(&config).verdict == ESPALIER_UNKNOWN);
  return 0;
}
