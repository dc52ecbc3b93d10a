// The kernel of every Gaussian process: 1 / (1 + the sum over features of (w + v d) d).
//
// For an ordered feature, the distance d is the difference of two bins divided by the last bin. For
// a categorical feature, it is 0 or 1. Results do not depend on the instruction set.

#ifndef ESPALIER_MODEL_KERNEL_H_
#define ESPALIER_MODEL_KERNEL_H_

#include <cstdint>
#include <vector>

namespace espalier {

struct KernelFeature {
  // The bin of each point: Kernel::PadPointCount(point_count) elements that outlive the kernel.
  const uint8_t* bins = nullptr;
  int span = 1;  // The last bin of an ordered feature; 0 for a categorical one.
  float weight = 0;
  float square_weight = 0;
};

// Evaluates the kernel between a fixed set of points and a configuration. `positions` holds the
// configuration's bin for each feature, which is fractional for an unmeasured number.
class Kernel {
 public:
  static constexpr size_t PadPointCount(size_t point_count) { return (point_count + 63) / 64 * 64; }

  Kernel(size_t point_count, std::vector<KernelFeature> features);

  // Writes the kernel minus 1, which loses less precision, for each padded point to `out`.
  void EvaluateAtPoints(const float* positions, float* out) const;

  // Returns the dot product of those values and `coefficients`, whose padding is 0.
  double ComputeWeightedSum(const float* positions, const float* coefficients) const;

 private:
  std::vector<KernelFeature> features_;
  // Each point's weighted distance from the configuration with all flags off. Evaluation then
  // visits only the flags that are on, which are usually few.
  std::vector<float> origin_distances_;
};

}  // namespace espalier

#endif  // ESPALIER_MODEL_KERNEL_H_
