// A bit-packed vector of unsigned integers, whose element width grows to fit the largest value.

#ifndef ESPALIER_TRAINER_INPUT_TABLES_PACKED_CODES_H_
#define ESPALIER_TRAINER_INPUT_TABLES_PACKED_CODES_H_

#include <cstdint>
#include <utility>
#include <vector>

namespace espalier {

class PackedCodes {
 public:
  PackedCodes() = default;
  // `width` is a power of two up to 32, and `words` holds exactly `size` codes,
  // lowest bits first, with zeros after the last.
  PackedCodes(int width, int size, std::vector<uint64_t> words)
      : width_(width), size_(size), words_(std::move(words)) {}

  int size() const { return size_; }
  int width() const { return width_; }
  const std::vector<uint64_t>& words() const { return words_; }

  uint32_t operator[](int index) const {
    const size_t bit = static_cast<size_t>(index) * width_;
    return (words_[bit / 64] >> bit % 64) & ((uint64_t{1} << width_) - 1);
  }

  void AppendCode(uint32_t code) {
    while (uint64_t{code} >> width_ != 0) DoubleWidth();
    AppendPackedCodes(code, 1);
  }

  // Appends the `count` codes packed in `codes` at the current width. They must fit in 64 bits.
  void AppendPackedCodes(uint64_t codes, int count) {
    const size_t used_bits = static_cast<size_t>(size_) * width_ % 64;
    if (used_bits == 0) {
      words_.push_back(codes);
    } else {
      words_.back() |= codes << used_bits;
      if (used_bits + static_cast<size_t>(count) * width_ > 64) {
        words_.push_back(codes >> (64 - used_bits));
      }
    }
    size_ += count;
  }

  void ReserveCodes(int size) { words_.reserve(static_cast<size_t>(size) * width_ / 64 + 1); }

 private:
  void DoubleWidth() {
    PackedCodes wider;
    wider.width_ = 2 * width_;
    wider.words_.reserve(2 * words_.capacity());
    for (int i = 0; i < size_; ++i) wider.AppendPackedCodes((*this)[i], 1);
    *this = std::move(wider);
  }

  int width_ = 1;
  int size_ = 0;
  std::vector<uint64_t> words_;
};

}  // namespace espalier

#endif  // ESPALIER_TRAINER_INPUT_TABLES_PACKED_CODES_H_
