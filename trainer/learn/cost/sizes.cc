#include "trainer/learn/cost/sizes.h"

#include <algorithm>
#include <cmath>

#include "Eigen/QR"

namespace espalier {
namespace {

// Candidates are ranked by an approximate score, and this many are then evaluated exactly.
constexpr size_t kShortlistSize = 6;
constexpr int kMaxSelectionSteps = 24;
// Sizes are discrete, so an exact fit is weaker evidence than it would be for continuous values. A
// step is credited with reducing the squared error by at most this factor.
constexpr double kMaxErrorReduction = 50;

struct SizeTerm {
  int literal = -1;  // -1 if the term is column `total` of the totals.
  int total = 0;
  double nats = 0;  // Description length.
  double count = 0;
};

class ForwardSelector {
 public:
  ForwardSelector(const LiteralRows& literals, const Bits& present, const Eigen::VectorXd& sizes,
                  const Eigen::MatrixXd& totals, const std::vector<int>& candidate_literals)
      : literals_(literals),
        sizes_(sizes),
        totals_(totals),
        row_count_(static_cast<double>(sizes.size())),
        basis_(Eigen::VectorXd::Constant(sizes.size(), 1 / std::sqrt(row_count_))),
        residuals_(sizes.array() - sizes.mean()) {
    ForEachSetBit(present, [&](size_t row) { present_.push_back(row); });
    for (const int literal : candidate_literals) {
      const auto count = static_cast<double>(CountCommonBits(literals[literal], present));
      if (count > 0 && count < row_count_) candidates_.push_back({literal, 0, 0, count});
    }
    // A literal that holds only in builds with the part is likely one of the part's subfeatures.
    const auto is_exclusive = [&](const SizeTerm& term) {
      return term.count == literals.count(term.literal);
    };
    const auto exclusive_count =
        static_cast<double>(std::ranges::count_if(candidates_, is_exclusive));
    const double exclusive_nats = std::log(1 + exclusive_count);
    const double general_nats = std::log(static_cast<double>(candidates_.size()));
    for (SizeTerm& term : candidates_)
      term.nats = is_exclusive(term) ? exclusive_nats : general_nats;
  }

  bool is_exact() const { return residuals_.squaredNorm() <= 1e-6; }

  SizeFit SelectTerms() {
    while (std::ssize(selected_) < std::min<int64_t>(kMaxSelectionSteps, sizes_.size() / 2) &&
           !is_exact() && AddBestTerm()) {
    }
    Eigen::MatrixXd design = Eigen::MatrixXd::Ones(sizes_.size(), std::ssize(selected_) + 1);
    for (int i = 0; i < std::ssize(selected_); ++i) design.col(i + 1) = MakeColumn(selected_[i]);
    const Eigen::VectorXd effects = design.householderQr().solve(sizes_);
    SizeFit fit = {effects[0]};
    for (int i = 0; i < std::ssize(selected_); ++i) {
      const SizeTerm& term = selected_[i];
      (term.literal >= 0 ? fit.by_literal : fit.by_total)
          .emplace_back(term.literal >= 0 ? term.literal : term.total, effects[i + 1]);
    }
    return fit;
  }

 private:
  Eigen::VectorXd MakeColumn(const SizeTerm& term) const {
    if (term.literal < 0) return totals_.col(term.total);
    return Eigen::VectorXd::NullaryExpr(sizes_.size(), [&](Eigen::Index i) {
      return TestBit(literals_[term.literal].data(), present_[i]) ? 1.0 : 0.0;
    });
  }

  double ComputeGain(double explained, double squared_error) const {
    const double remaining_error =
        std::max(squared_error - explained, squared_error / kMaxErrorReduction);
    return (row_count_ - static_cast<double>(basis_.cols()) - 1) / 2 *
           std::log(squared_error / remaining_error);
  }

  std::vector<SizeTerm> BuildShortlist(double squared_error) const {
    std::vector<double> by_row(64 * literals_.word_count());
    for (size_t i = 0; i < present_.size(); ++i)
      by_row[present_[i]] = residuals_[static_cast<Eigen::Index>(i)];
    std::vector<std::pair<double, size_t>> ranked(candidates_.size());
    for (size_t i = 0; i < ranked.size(); ++i) {
      const SizeTerm& term = candidates_[i];
      const double residual_sum = SumMaskedValues(literals_[term.literal], by_row.data());
      ranked[i] = {term.nats - row_count_ * residual_sum * residual_sum /
                                   (term.count * (1 - term.count / row_count_) * squared_error),
                   i};
    }
    const size_t count = std::min(kShortlistSize, ranked.size());
    std::ranges::partial_sort(ranked, ranked.begin() + static_cast<ptrdiff_t>(count));
    std::vector<SizeTerm> shortlist;
    shortlist.reserve(count + totals_.cols());
    for (size_t i = 0; i < count; ++i) shortlist.push_back(candidates_[ranked[i].second]);
    for (int total = 0; total < totals_.cols(); ++total)
      shortlist.push_back({-1, total, 1 + std::log(static_cast<double>(totals_.cols()))});
    return shortlist;
  }

  bool AddBestTerm() {
    const double squared_error = residuals_.squaredNorm();
    double best_gain = 0;
    SizeTerm best_term;
    Eigen::VectorXd direction;
    for (const SizeTerm& term : BuildShortlist(squared_error)) {
      const Eigen::VectorXd column = MakeColumn(term);
      const Eigen::VectorXd orthogonal = column - basis_ * (basis_.transpose() * column);
      if (orthogonal.squaredNorm() <= 1e-9 * column.squaredNorm()) continue;
      if (const double gain =
              ComputeGain(std::pow(orthogonal.dot(residuals_), 2) / orthogonal.squaredNorm(),
                          squared_error) -
              term.nats;
          gain > best_gain) {
        best_gain = gain;
        best_term = term;
        direction = orthogonal.normalized();
      }
    }
    if (best_gain == 0) return false;
    selected_.push_back(best_term);
    basis_.conservativeResize(Eigen::NoChange, basis_.cols() + 1);
    basis_.rightCols(1) = direction;
    residuals_ -= direction * direction.dot(residuals_);
    return true;
  }

  const LiteralRows& literals_;
  const Eigen::VectorXd& sizes_;
  const Eigen::MatrixXd& totals_;
  double row_count_;
  std::vector<size_t> present_;
  std::vector<SizeTerm> candidates_;
  std::vector<SizeTerm> selected_;
  Eigen::MatrixXd basis_;  // Orthonormal basis of the intercept and `selected_`.
  Eigen::VectorXd residuals_;
};

}  // namespace

SizeFit FitSizes(const LiteralRows& literals, const Bits& present, const Eigen::VectorXd& sizes,
                 const Eigen::MatrixXd& totals) {
  if (sizes.minCoeff() == sizes.maxCoeff()) return {sizes[0]};
  // Most parts vary only with their subfeatures, so try that much smaller candidate set first.
  if (totals.size() == 0 && present != literals.all_rows()) {
    ForwardSelector exclusive_selector(
        literals, present, sizes, totals,
        literals.FindAbsentEnablingLiterals(SubtractRows(literals.all_rows(), present)));
    if (SizeFit fit = exclusive_selector.SelectTerms(); exclusive_selector.is_exact()) return fit;
  }
  return ForwardSelector(literals, present, sizes, totals, literals.enabling()).SelectTerms();
}

}  // namespace espalier
