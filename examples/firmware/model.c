#include "model.h"

#include "flash_bytes.h"

const struct model built_in = {flash_bytes_model, sizeof flash_bytes_model,
                               FLASH_BYTES_FINGERPRINT};
