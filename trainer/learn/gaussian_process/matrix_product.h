// The matrix multiplication that dominates the run time of Gaussian processes.
//
// Eigen selects its instruction set at compile time, and rounds differently on each. This
// implementation dispatches at run time and uses a fixed summation order, so that a model is
// identical on every machine.

#ifndef ESPALIER_TRAINER_LEARN_GAUSSIAN_PROCESS_MATRIX_PRODUCT_H_
#define ESPALIER_TRAINER_LEARN_GAUSSIAN_PROCESS_MATRIX_PRODUCT_H_

#include "Eigen/Core"

namespace espalier {

inline constexpr int kProductRows = 16;

// Rounds `row_count` up to a multiple of kProductRows.
constexpr Eigen::Index PadToProductRows(Eigen::Index row_count) {
  return (row_count + kProductRows - 1) / kProductRows * kProductRows;
}

// Computes `sum` += `left` * `right`. The row count of `left` must be a multiple of kProductRows.
void AddProduct(const Eigen::Ref<const Eigen::MatrixXf>& left,
                const Eigen::Ref<const Eigen::MatrixXf>& right,
                const Eigen::Ref<Eigen::MatrixXf>& sum);

}  // namespace espalier

#endif  // ESPALIER_TRAINER_LEARN_GAUSSIAN_PROCESS_MATRIX_PRODUCT_H_
