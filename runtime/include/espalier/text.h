// A non-owning string view for C++14, and functions that hash, compare and match option names.

#ifndef ESPALIER_TEXT_H_
#define ESPALIER_TEXT_H_

#include <cstddef>
#include <cstdint>

namespace espalier {

// A view of characters that the caller owns. They need not be NUL-terminated.
class Text {
 public:
  constexpr Text() = default;
  constexpr Text(const char* data, std::size_t size) : data_(data), size_(size) {}
  // NOLINTNEXTLINE(google-explicit-constructor): string literals convert implicitly.
  constexpr Text(const char* c_string) : Text(c_string, __builtin_strlen(c_string)) {}

  constexpr const char* data() const { return data_; }
  constexpr std::size_t size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr char operator[](std::size_t index) const { return data_[index]; }
  constexpr const char* begin() const { return data_; }
  constexpr const char* end() const { return data_ + size_; }

  // Return the first `count` characters, and all but those. `count` must not exceed size().
  constexpr Text GetPrefix(std::size_t count) const { return {data_, count}; }
  constexpr Text DropPrefix(std::size_t count) const { return {data_ + count, size_ - count}; }

 private:
  const char* data_ = "";
  std::size_t size_ = 0;
};

namespace internal {

// Little-endian loads that read byte by byte, so `bytes` needs no alignment. Compilers merge them
// into a single load where the processor allows it.
template <typename Byte>
constexpr std::uint32_t LoadUint16(const Byte* bytes) {
  return std::uint32_t{static_cast<std::uint8_t>(bytes[0])} |
         std::uint32_t{static_cast<std::uint8_t>(bytes[1])} << 8;
}
template <typename Byte>
constexpr std::uint32_t LoadUint32(const Byte* bytes) {
  return LoadUint16(bytes) | LoadUint16(bytes + 2) << 16;
}
template <typename Byte>
constexpr std::uint64_t LoadUint64(const Byte* bytes) {
  return std::uint64_t{LoadUint32(bytes)} | std::uint64_t{LoadUint32(bytes + 4)} << 32;
}

// One step of the checksum and of the name hash. It is a bijection in each argument when the other
// is fixed, so changing a single input word always changes the result.
constexpr std::uint32_t MixWord(std::uint32_t state, std::uint32_t word) {
  const std::uint32_t product = (state ^ word) * 0x9E3779B1U;
  return product << 15 | product >> 17;
}

constexpr bool IsBlank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
constexpr char ToLower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

}  // namespace internal

constexpr bool operator==(Text a, Text b) {
  if (a.size() != b.size()) return false;
  std::size_t index = 0;
  for (; index < a.size() / 4 * 4; index += 4) {
    if (internal::LoadUint32(a.data() + index) != internal::LoadUint32(b.data() + index)) {
      return false;
    }
  }
  for (; index < a.size(); ++index) {
    if (a[index] != b[index]) return false;
  }
  return true;
}
constexpr bool operator!=(Text a, Text b) { return !(a == b); }

constexpr bool StartsWith(Text text, Text prefix) {
  return text.size() >= prefix.size() && text.GetPrefix(prefix.size()) == prefix;
}
constexpr bool EndsWith(Text text, Text suffix) {
  return text.size() >= suffix.size() && text.DropPrefix(text.size() - suffix.size()) == suffix;
}

// Returns `text` without leading and trailing spaces, tabs and carriage returns.
constexpr Text TrimBlanks(Text text) {
  while (!text.empty() && internal::IsBlank(text[0])) text = text.DropPrefix(1);
  while (!text.empty() && internal::IsBlank(text[text.size() - 1])) {
    text = text.GetPrefix(text.size() - 1);
  }
  return text;
}

// Returns `name` without a leading `CONFIG_` or `BR2_`.
constexpr Text StripKconfigPrefix(Text name) {
  if (StartsWith(name, "CONFIG_")) return name.DropPrefix(7);
  return StartsWith(name, "BR2_") ? name.DropPrefix(4) : name;
}

constexpr bool HasKconfigPrefix(Text name) {
  return StripKconfigPrefix(name).size() != name.size();
}

// The hash function of a model's name index. It is part of the file format and must not change.
constexpr std::uint32_t HashText(Text text, std::uint32_t state = 0) {
  std::size_t index = 0;
  for (; index + 4 <= text.size(); index += 4) {
    state = internal::MixWord(state, internal::LoadUint32(text.data() + index));
  }
  std::uint32_t tail = 1;
  for (; index < text.size(); ++index) {
    tail = tail << 8 | static_cast<std::uint8_t>(text[index]);
  }
  return internal::MixWord(internal::MixWord(state, tail), 0);
}

namespace internal {

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// Compares case-insensitively, and treats `-`, `.`, space and `_` as equal.
constexpr bool IsEquivalentChar(char a, char b) {
  const char normalized = a == '-' || a == '.' || a == ' ' ? '_' : ToLower(a);
  return normalized == (b == '-' || b == '.' || b == ' ' ? '_' : ToLower(b));
}

}  // namespace internal

// The edit that separates two names, ordered from most to least likely to be a typo.
enum class TypoKind : std::uint8_t {
  kCaseOrSeparator,
  kTransposition,
  kInnerLetter,
  kOtherLetter,
  kNone
};

// Classifies the difference between `a` and `b`: case or separators only, or one transposition,
// insertion, deletion or substitution. Returns kNone for larger differences, for very short names,
// and for names that differ in a digit, such as USB2 and USB3.
constexpr TypoKind ClassifyTypo(Text a, Text b) {
  const Text longer = a.size() < b.size() ? b : a;
  const Text shorter = a.size() < b.size() ? a : b;
  const std::size_t size_difference = longer.size() - shorter.size();
  if (size_difference > 1) return TypoKind::kNone;
  std::size_t start = 0;
  std::size_t end = shorter.size();
  while (start < end && internal::IsEquivalentChar(longer[start], shorter[start])) ++start;
  while (start < end &&
         internal::IsEquivalentChar(longer[end - 1 + size_difference], shorter[end - 1]))
    --end;
  if (start == end + size_difference) return TypoKind::kCaseOrSeparator;
  if (internal::IsDigit(longer[start]) && (start == end || internal::IsDigit(shorter[start])))
    return TypoKind::kNone;
  if (size_difference == 0 && end == start + 2 && longer.size() >= 3 &&
      internal::IsEquivalentChar(longer[start], shorter[start + 1]) &&
      internal::IsEquivalentChar(longer[start + 1], shorter[start]))
    return TypoKind::kTransposition;
  if (end + size_difference != start + 1 || longer.size() < 4) return TypoKind::kNone;
  return size_difference == 1 && start > 0 && end < shorter.size() ? TypoKind::kInnerLetter
                                                                   : TypoKind::kOtherLetter;
}

// Returns whether `name` matches `glob`, in which `*` matches any substring and `?` any character.
// On a mismatch, it backtracks to the last `*`.
constexpr bool MatchesGlob(Text glob, Text name) {
  std::size_t glob_index = 0;
  std::size_t glob_restart = 0;
  std::size_t name_restart = 0;
  for (std::size_t name_index = 0; name_index < name.size();) {
    if (glob_index < glob.size() && glob[glob_index] == '*') {
      glob_restart = ++glob_index;
      name_restart = name_index;
    } else if (glob_index < glob.size() &&
               (glob[glob_index] == '?' || glob[glob_index] == name[name_index])) {
      ++glob_index;
      ++name_index;
    } else if (glob_restart != 0) {
      glob_index = glob_restart;
      name_index = ++name_restart;
    } else {
      return false;
    }
  }
  while (glob_index < glob.size() && glob[glob_index] == '*') ++glob_index;
  return glob_index == glob.size();
}

// Returns whether `glob` matches `name`, with or without its Kconfig prefix.
constexpr bool MatchesOptionGlob(Text glob, Text name) {
  return MatchesGlob(glob, name) || MatchesGlob(glob, StripKconfigPrefix(name));
}

}  // namespace espalier

#endif  // ESPALIER_TEXT_H_
