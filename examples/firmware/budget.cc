// Compiles only if the configuration in autoconf.h is within the flash budget.
#include "flash_budget.h"
