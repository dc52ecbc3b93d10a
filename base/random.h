// A seeded random number generator whose sequence is identical on every platform, which the
// standard library's distributions and std::shuffle do not guarantee.

#ifndef ESPALIER_BASE_RANDOM_H_
#define ESPALIER_BASE_RANDOM_H_

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace espalier {

// Returns an independent seed for the subtask numbered `stream`: output number `stream` of
// SplitMix64 (Steele, Lea and Flood, 2014) started at `seed`.
constexpr uint64_t DeriveSeed(uint64_t seed, uint64_t stream) {
  uint64_t bits = seed + (stream + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

class Random {
 public:
  explicit Random(uint64_t seed) : seed_(seed) {}

  // Returns 64 uniform random bits.
  uint64_t DrawBits() { return DeriveSeed(seed_, draw_count_++); }

  // Returns a uniform random integer in [0, `count`).
  int DrawIndex(size_t count) { return static_cast<int>((DrawBits() >> 32) * count >> 32); }

  // Returns a uniform random number in [0, 1).
  double DrawUniform() { return static_cast<double>(DrawBits() >> 11) * 0x1p-53; }

  template <typename T>
  void ShuffleItems(std::vector<T>& items) {
    for (size_t i = items.size(); i > 1; --i) {
      std::swap(items[i - 1], items[DrawIndex(i)]);
    }
  }

  // Returns a uniform sample of `count` of `items` in their original order, or all of them if there
  // are no more than `count`.
  std::vector<int> DrawSubset(const std::vector<int>& items, size_t count) {
    if (count >= items.size()) return items;
    std::vector<int> subset(count + 1);
    size_t selected_count = 0;
    for (size_t i = 0; selected_count < count; ++i) {
      subset[selected_count] = items[i];
      selected_count +=
          static_cast<size_t>(DrawIndex(items.size() - i)) < count - selected_count ? 1 : 0;
    }
    subset.pop_back();
    return subset;
  }

 private:
  uint64_t seed_;
  uint64_t draw_count_ = 0;
};

// Returns the integers in [0, `count`), ascending.
inline std::vector<int> MakeIndexRange(size_t count) {
  std::vector<int> indices(count);
  std::ranges::generate(indices, [next = 0]() mutable { return next++; });
  return indices;
}

}  // namespace espalier

#endif  // ESPALIER_BASE_RANDOM_H_
