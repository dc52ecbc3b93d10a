/* The flash budget model that is embedded in the firmware at build time. */

#ifndef MODEL_H_
#define MODEL_H_

#include <stddef.h>
#include <stdint.h>

struct model {
  const unsigned char* bytes;
  size_t size;
  uint32_t fingerprint;
};
extern const struct model built_in;

#endif /* MODEL_H_ */
