/* Takes a sensor reading, then checks the requested upgrade configurations in
 * requests.txt, each terminated by a `---` line. A newer model in update.espl
 * replaces the built-in one if it is valid and has the same options.
 */

#include <string.h>

#include "board.h"
#include "espalier/c_api.h"
#include "model.h"

enum { kMaxOptions = 32 };

int sense(void);

static char requests[4000];
/* A model needs no alignment; to show that, this one is at an odd address. */
static _Alignas(4) char packet[1 + 6000];

static void open_model(espalier_checker* checker) {
  const size_t size = board_read_file("update.espl", packet + 1, sizeof packet - 1);
  if (espalier_open(checker, packet + 1, size, built_in.fingerprint) == ESPALIER_OK) {
    board_print("model: update\n");
  } else if (espalier_open(checker, built_in.bytes, built_in.size, 0) == ESPALIER_OK) {
    board_print("model: built in\n");
  }
}

int main(void) {
  static const char* const verdicts[] = {"accept\n", "reject\n", "unknown\n"};
  sense();
  espalier_checker checker;
  open_model(&checker);
  espalier_config config;
  int64_t storage[kMaxOptions];
  espalier_config_init(&config, &checker, storage, kMaxOptions);
  board_read_file("requests.txt", requests, sizeof requests - 1);
  for (const char *text = requests, *end; (end = strstr(text, "---\n")) != NULL; text = end + 4) {
    board_print(
        verdicts[espalier_check_text(&config, text, (size_t)(end - text), ESPALIER_ABSENT_IS_OFF)
                     .verdict]);
  }
  return 0;
}
