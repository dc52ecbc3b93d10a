#include "trainer/input/binaries/elf_parts.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <optional>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/file_descriptor.h"
#include "base/messages.h"
#include "base/status.h"
#include "base/text.h"

namespace espalier {
namespace {

struct Symbol {
  uint64_t offset = 0;  // Relative to its section, once SplitSection has adjusted it.
  uint64_t size = 0;
  std::string name;
};

bool OccupiesMemory(const GElf_Shdr& section, Memory memory) {
  const bool is_text =
      (section.sh_flags & SHF_WRITE) == 0 || (section.sh_flags & SHF_EXECINSTR) != 0;
  return (section.sh_flags & SHF_ALLOC) != 0 &&
         (memory == Memory::kRam ? !is_text : is_text || section.sh_type != SHT_NOBITS);
}

// Makes two passes over the sections. The first collects the symbols. The second attributes each
// byte of a section to the first symbol that covers it; bytes between symbols go to string literals
// or to SECTION:(rest).
class ElfReader {
 public:
  ElfReader(Elf* elf, const GElf_Ehdr& header, size_t section_names_index)
      : elf_(elf), header_(header), section_names_index_(section_names_index) {}

  std::optional<ElfParts> ReadSections(Memory memory) && {
    std::vector<std::pair<Elf_Scn*, GElf_Shdr>> sections_in_memory;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_, section)) != nullptr;) {
      GElf_Shdr header;
      if (gelf_getshdr(section, &header) == nullptr || header.sh_size > uint64_t{1} << 48)
        return std::nullopt;
      if (header.sh_type == SHT_SYMTAB) ReadSymbols(section, header);
      if (OccupiesMemory(header, memory)) sections_in_memory.emplace_back(section, header);
    }
    result_.is_stripped = symbols_.empty();
    for (const auto& [section, header] : sections_in_memory) SplitSection(section, header);
    for (const auto& [name, size] : sizes_) result_.parts.push_back({name, size});
    return std::move(result_);
  }

 private:
  std::string GetString(size_t table, size_t offset) const {
    const char* text = elf_strptr(elf_, table, offset);
    return EscapeControlCharacters(text != nullptr ? text : "");
  }

  void ReadSymbols(Elf_Scn* table, const GElf_Shdr& header) {
    Elf_Data* data = elf_getdata(table, nullptr);
    std::string file;
    GElf_Sym symbol;
    for (int i = 0; data != nullptr && gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      const std::string name = GetString(header.sh_link, symbol.st_name);
      result_.is_link_time_optimized |= absl::StrContains(name, ".lto_priv") ||
                                        absl::StrContains(name, ".ltrans") ||
                                        name == "<artificial>" || name == "ld-temp.o";
      if (GELF_ST_TYPE(symbol.st_info) == STT_FILE) file = name;
      if (symbol.st_size == 0 || symbol.st_shndx >= SHN_LORESERVE ||
          GELF_ST_TYPE(symbol.st_info) == STT_TLS)
        continue;
      // On Arm, bit 0 of a function's address marks Thumb code.
      const bool is_thumb = header_.e_machine == EM_ARM && GELF_ST_TYPE(symbol.st_info) == STT_FUNC;
      // Suffixes such as .constprop.0 change from build to build.
      symbols_[symbol.st_shndx].push_back(
          {symbol.st_value & ~uint64_t{is_thumb}, symbol.st_size,
           absl::StrCat(GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? file + ":" : "",
                        name.substr(0, name.find('.', 1)))});
    }
  }

  void SplitSection(Elf_Scn* section, const GElf_Shdr& header) {
    const std::string name = GetString(section_names_index_, header.sh_name);
    const Elf_Data* data = absl::StartsWith(name, ".rodata") || name == ".dynstr" ||
                                   name == ".text" || name == "rodata"
                               ? elf_rawdata(section, nullptr)
                               : nullptr;
    const absl::string_view bytes =
        data != nullptr && data->d_buf != nullptr
            ? absl::string_view(static_cast<const char*>(data->d_buf), data->d_size)
            : "";
    const auto add_gap = [&](uint64_t gap_begin, uint64_t gap_end) {
      const int64_t string_bytes = AddStringParts(
          name, bytes.substr(std::min<uint64_t>(gap_begin, bytes.size()), gap_end - gap_begin));
      if (const int64_t remaining_bytes = static_cast<int64_t>(gap_end - gap_begin) - string_bytes;
          remaining_bytes > 0)
        sizes_[name + ":(rest)"] += remaining_bytes;
    };
    std::vector<Symbol>& symbols = symbols_[elf_ndxscn(section)];
    for (Symbol& symbol : symbols) symbol.offset -= header_.e_type == ET_REL ? 0 : header.sh_addr;
    std::ranges::sort(symbols, {},
                      [](const Symbol& symbol) { return std::tie(symbol.offset, symbol.name); });
    uint64_t covered_end = 0;
    for (const Symbol& symbol : symbols) {
      if (symbol.offset >= header.sh_size) break;
      const uint64_t end = symbol.offset + std::min(symbol.size, header.sh_size - symbol.offset);
      if (end <= covered_end) continue;  // Already covered, as an alias is.
      if (symbol.offset > covered_end) add_gap(covered_end, symbol.offset);
      sizes_[absl::StrCat(name, ":", symbol.name)] +=
          static_cast<int64_t>(end - std::max(covered_end, symbol.offset));
      covered_end = end;
    }
    add_gap(covered_end, header.sh_size);
  }

  // Adds a part for each NUL-terminated string in `bytes`, and returns their total size. Printable
  // sequences shorter than kMinStringLength are as likely to be code or numbers.
  int64_t AddStringParts(const std::string& section, absl::string_view bytes) {
    constexpr size_t kMinStringLength = 3;
    int64_t total = 0;
    for (size_t end = 0, start = 0; end < bytes.size(); ++end) {
      if (absl::ascii_isprint(bytes[end]) || absl::ascii_isspace(bytes[end]) ||
          bytes[end] == '\x1b')
        continue;
      if (bytes[end] == 0 && end - start >= kMinStringLength) {
        sizes_[absl::StrCat(section, ":string-",
                            absl::Hex(HashText(ToText(bytes.substr(start, end - start))),
                                      absl::kZeroPad8))] += static_cast<int64_t>(end - start + 1);
        total += static_cast<int64_t>(end - start + 1);
      }
      start = end + 1;
    }
    return total;
  }

  Elf* elf_;
  GElf_Ehdr header_;
  size_t section_names_index_;
  std::map<size_t, std::vector<Symbol>> symbols_;  // By section index.
  std::map<std::string, int64_t> sizes_;
  ElfParts result_;
};

}  // namespace

bool IsElf(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, SELFMAG> magic = {};
  return read(file.number(), magic.data(), magic.size()) == SELFMAG &&
         absl::string_view(magic.data(), magic.size()) == ELFMAG;
}

absl::StatusOr<ElfParts> ReadElfParts(const std::string& path, Memory memory) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) return MakeErrnoError("read", path);
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file.number(), ELF_C_READ, nullptr),
                                                elf_end);
  GElf_Ehdr header;
  if (elf == nullptr || gelf_getehdr(elf.get(), &header) == nullptr)
    return InvalidArgumentError("%s is not an ELF file; for the size of any other file, use file:",
                                path);
  size_t section_count = 0;
  size_t section_names_index = 0;
  const bool has_sections = elf_getshdrnum(elf.get(), &section_count) == 0 && section_count > 0 &&
                            elf_getshdrstrndx(elf.get(), &section_names_index) == 0;
  std::optional<ElfParts> parts =
      has_sections ? ElfReader(elf.get(), header, section_names_index).ReadSections(memory)
                   : std::nullopt;
  if (!parts) return InvalidArgumentError("%s has no readable sections; it may be truncated", path);
  return *std::move(parts);
}

std::string DescribeImprecision(const ElfParts& elf) {
  if (elf.is_stripped)
    return "it is stripped, so only its sections and strings tell what options cost; measure the "
           "file with symbols if you can";
  return elf.is_link_time_optimized
             ? "it was optimised at link time, which moves code between functions"
             : "";
}

}  // namespace espalier
