// What a device pays to open, validate and check. With EMPTY, the same program without that.

#include "espalier/checker.h"

extern "C" int Start(const void* model, std::size_t size, const espalier::Value* values,
                     std::size_t count) {
#ifdef EMPTY
  return model != nullptr && values != nullptr && size > count ? 1 : 0;
#else
  espalier::Checker checker;
  if (checker.Open(model, size, 0x12345678) != espalier::OpenResult::kOk) return -1;
  return static_cast<int>(checker.Check(values, count).verdict);
#endif
}
