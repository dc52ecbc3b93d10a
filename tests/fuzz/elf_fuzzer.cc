// Fuzzes ReadElfParts: it must return an error or parts with non-negative sizes.

#include <sys/mman.h>

#include <cstdlib>
#include <string>

#include "base/file_descriptor.h"
#include "trainer/input/binaries/elf_parts.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace espalier;
  const FileDescriptor file(memfd_create("elf", 0));
  if (!file.WriteBytes({reinterpret_cast<const char*>(data), size})) std::abort();
  for (const Memory memory : {Memory::kFlash, Memory::kRam}) {
    const absl::StatusOr<ElfParts> elf =
        ReadElfParts("/proc/self/fd/" + std::to_string(file.number()), memory);
    if (!elf.ok()) continue;
    for (const auto& [name, bytes] : elf->parts) {
      if (bytes < 0) std::abort();
    }
  }
  return 0;
}
