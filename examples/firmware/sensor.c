/* Reads and processes the sensor. Each Kconfig option adds code to the image. */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "board.h"

enum { kSamples = 5 };

static const int16_t calibration[CONFIG_CALIBRATION_POINTS] = {3, -1, 4, -1, 5};
static const char* volatile command = "2";

#ifdef CONFIG_MEDIAN
static int compare(const void* a, const void* b) { return *(const int*)a - *(const int*)b; }
#endif

int sense(void) {
  int samples[kSamples];
  for (int i = 0; i < kSamples; ++i) samples[i] = board_sample();
#ifdef CONFIG_MEDIAN
  qsort(samples, kSamples, sizeof samples[0], compare);
#endif
  int reading = samples[kSamples / 2];
  reading += calibration[(unsigned)reading % CONFIG_CALIBRATION_POINTS];
#ifdef CONFIG_THERMISTOR
  reading = (int)(1 / (0.00335F + logf((float)reading / 512) / 3950));
#endif
#ifdef CONFIG_TILT
  reading = (int)((float)reading * cosf((float)samples[0] / 1024));
#endif
#if defined(CONFIG_SHELL_FLOAT)
  reading += (int)strtod(command, NULL);
#elif defined(CONFIG_SHELL)
  reading += (int)strtol(command, NULL, 10);
#endif
#ifdef CONFIG_CLOCK
  const time_t now = 86400L * samples[1];
  struct tm date;
  reading += 1000 * gmtime_r(&now, &date)->tm_mday;
#endif
#ifdef CONFIG_CRC
  unsigned crc = (unsigned)reading;
  for (int bit = 0; bit < 32; ++bit) crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320U : 0);
  reading ^= (int)(crc << 24);
#endif
#ifdef CONFIG_LOG
  char line[40];
#ifdef CONFIG_LOG_FLOAT
  snprintf(line, sizeof line, "reading %.1f\n", reading / 10.0);
#else
  snprintf(line, sizeof line, "reading %d\n", reading);
#endif
  board_print(line);
#endif
  return reading;
}
