// Splits the flash or RAM size of an ELF file into parts: symbols, strings and unattributed bytes.

#ifndef ESPALIER_TRAINER_INPUT_BINARIES_ELF_PARTS_H_
#define ESPALIER_TRAINER_INPUT_BINARIES_ELF_PARTS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace espalier {

// Defined as in `size`: flash is text + data, and RAM is data + bss.
enum class Memory { kFlash, kRam };

// `name` is SECTION:SYMBOL, SECTION:FILE:SYMBOL for a local symbol, SECTION:string-HASH or
// SECTION:(rest).
struct Part {
  std::string name;
  int64_t size = 0;
};

struct ElfParts {
  std::vector<Part> parts;  // Sorted by name, which is unique. They sum to the total size.
  bool is_stripped = false;
  bool is_link_time_optimized = false;
};

// Returns true if the file at `path` starts with the ELF magic number.
bool IsElf(const std::string& path);

// Returns the parts of the sections of `path` that occupy `memory`.
absl::StatusOr<ElfParts> ReadElfParts(const std::string& path, Memory memory);

// Returns why costs computed from `elf` are imprecise (stripping or link-time optimization), or "".
std::string DescribeImprecision(const ElfParts& elf);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_BINARIES_ELF_PARTS_H_
