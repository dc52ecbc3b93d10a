// Bit sets stored in 64-bit words, and the vectorized operations on them.

#ifndef ESPALIER_BASE_BITS_H_
#define ESPALIER_BASE_BITS_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace espalier {

// One bit for each row, least significant bit first. Bits after the last row are zero.
using Bits = std::vector<uint64_t>;

// Returns the number of words needed to hold `bits` bits.
inline size_t CountWords(size_t bits) { return (bits + 63) / 64; }
inline bool TestBit(const uint64_t* bits, size_t index) {
  return (bits[index / 64] >> index % 64 & 1) != 0;
}

// Sets bit `index` of `bits` if `condition` is true. It does not branch, and never clears the bit.
inline void SetBit(Bits& bits, size_t index, bool condition = true) {
  bits[index / 64] |= uint64_t{condition} << index % 64;
}

// Returns the index of the first word in which `a` and `b` have a common set bit, or `a.size()`.
inline size_t FindFirstCommonWord(const Bits& a, const Bits& b) {
  size_t word = 0;
  while (word < a.size() && (a[word] & b[word]) == 0) ++word;
  return word;
}

// Calls `visit` with the index of each set bit, in ascending order.
template <typename Visit>
void ForEachSetBit(const Bits& bits, Visit visit) {
  for (size_t i = 0; i < bits.size(); ++i) {
    for (uint64_t word = bits[i]; word != 0; word &= word - 1)
      visit(i * 64 + std::countr_zero(word));
  }
}

// Returns the population count of `a & b`. The two have the same size.
size_t CountCommonBits(std::span<const uint64_t> a, std::span<const uint64_t> b);

inline size_t CountBits(std::span<const uint64_t> bits) { return CountCommonBits(bits, bits); }

// Returns the sum of `values[i]` over the set bits i. `values` has `64 * bits.size()` elements.
double SumMaskedValues(std::span<const uint64_t> bits, const double* values);

}  // namespace espalier

#endif  // ESPALIER_BASE_BITS_H_
