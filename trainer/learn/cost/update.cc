#include "trainer/learn/cost/update.h"

#include <cmath>

#include "Eigen/Cholesky"
#include "absl/container/flat_hash_map.h"
#include "base/random.h"
#include "base/text.h"
#include "trainer/learn/cost/presence.h"

namespace espalier {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Part = proto::PartCosts::Part;

// Prior standard deviations, as fractions of a part's size: of a change common to all its amounts,
// of the change of a single amount that makes up the whole part, and of the noise.
constexpr double kCommonDeviation = 1;
constexpr double kIndividualDeviation = 0.3;
constexpr double kNoise = 0.02;
constexpr int kSamplesForNewParts = 8;

class CostUpdater {
 public:
  CostUpdater(const LiteralRows& literals, const PartsSample& sample, const PriorCosts& prior)
      : literals_(literals), sample_(sample), prior_(prior) {
    for (size_t i = 0; i < prior.formulas.size(); ++i) {
      formula_rows_.push_back(prior.formulas[i] ? prior.formulas[i]->ComputeRows(literals)
                                                : Bits(literals.word_count()));
      if (prior.formulas[i])
        costs_.terms[*prior.formulas[i]] += prior.stored.costs(static_cast<int>(i));
    }
  }

  Costs ComputeUpdatedCosts() && {
    // Ordered, so that sums do not depend on a hash table's seed.
    std::map<uint32_t, VectorXd> sizes;
    for (int row = 0; row < literals_.row_count(); ++row) {
      for (const auto& [part, size] : sample_.parts.rows[sample_.rows[row]])
        sizes
            .try_emplace(HashText(ToText(sample_.parts.names[part])),
                         VectorXd::Zero(literals_.row_count()))
            .first->second[row] += size;
    }
    for (const Part& part : prior_.stored.parts()) {
      const auto found = sizes.extract(part.name());
      UpdatePart(part, found ? found.mapped() : VectorXd::Zero(literals_.row_count()));
    }
    for (const auto& [name, part_sizes] : sizes) AddNewPart(name, part_sizes);
    RescaleCosts();
    CompleteCosts(literals_, sample_, costs_);
    return std::move(costs_);
  }

 private:
  // Adds `change` to the cost of `formula`, and records `amount` in the most recently added part.
  void AddTerm(const LiteralFormula& formula, double amount, double change) {
    costs_.terms[formula] += change;
    if (!sample_.records_parts) return;
    Part& part = *costs_.parts.mutable_parts()->rbegin();
    part.add_formulas(costs_.InternFormula(formula));
    part.add_amounts(static_cast<float>(amount));
  }

  // Bayesian linear regression for the change of each amount of `part` and for a common scale
  // factor.
  void UpdatePart(const Part& part, const VectorXd& sizes) {
    if (sample_.records_parts) costs_.parts.add_parts()->set_name(part.name());
    const int count = part.amounts_size();
    if (count == 0) return;
    const VectorXd amounts =
        Eigen::Map<const Eigen::VectorXf>(part.amounts().data(), count).cast<double>();
    MatrixXd design(literals_.row_count(), count + 1);
    design.leftCols(count) =
        MatrixXd::NullaryExpr(literals_.row_count(), count, [&](Eigen::Index row, Eigen::Index i) {
          return TestBit(formula_rows_[part.formulas(static_cast<int>(i))].data(), row) ? 1.0 : 0.0;
        });
    design.col(count) = design.leftCols(count) * amounts;
    const double size = 1 + amounts.cwiseAbs().sum();
    // Ignore builds in which the prior mispredicts the part's presence, since they carry no
    // information about its size, unless there is no build in which it is both expected and
    // present.
    const Eigen::ArrayXd is_present = (sizes.array() != 0).cast<double>();
    const Eigen::ArrayXd is_expected = (design.col(count).array().abs() > size / 2).cast<double>();
    if ((is_present * is_expected).any())
      design = (is_present * is_expected).matrix().asDiagonal() * design;
    const double noise = std::pow(kNoise * size, 2);
    MatrixXd precision = design.transpose() * design;
    precision.diagonal().head(count).array() +=
        noise / (kIndividualDeviation * kIndividualDeviation * size * (1 + amounts.array().abs()));
    precision(count, count) += noise / (kCommonDeviation * kCommonDeviation);
    const VectorXd changes =
        precision.ldlt().solve(design.transpose() * (sizes - design.col(count)));
    for (int i = 0; i < count; ++i) {
      const double change = changes[i] + changes[count] * amounts[i];
      if (const std::optional<LiteralFormula>& formula = prior_.formulas[part.formulas(i)])
        AddTerm(*formula, amounts[i] + change, change);
    }
  }

  void AddNewPart(uint32_t name, const VectorXd& sizes) {
    if (sample_.records_parts) costs_.parts.add_parts()->set_name(name);
    Bits present(literals_.word_count());
    for (int row = 0; row < literals_.row_count(); ++row) SetBit(present, row, sizes[row] != 0);
    const double mean = sizes.sum() / std::max(1.0, static_cast<double>(CountBits(present)));
    if (mean == 0) return;
    const auto [entry, is_new] = presence_cache_.try_emplace(present);
    if (is_new)
      entry->second = InferPresence(
          literals_, {present, {}, kSamplesForNewParts, DeriveSeed(sample_.seed, name)});
    for (const auto& [formula, probability] : entry->second)
      AddTerm(formula, probability * mean, probability * mean);
  }

  // Scales all costs by least squares, since padding and tables may grow at a different rate than
  // in the prior model.
  void RescaleCosts() {
    const std::vector<double> sums = costs_.ComputeSums(literals_);
    const std::vector<double> totals = ComputePartTotals(sample_);
    double product = 0;
    double square = 0;
    for (size_t row = 1; row < sums.size(); ++row) {
      product += (sums[row] - sums[0]) * (totals[row] - totals[0]);
      square += (sums[row] - sums[0]) * (sums[row] - sums[0]);
    }
    for (auto& [formula, cost] : costs_.terms) cost *= product > 0 ? product / square : 1;
  }

  const LiteralRows& literals_;
  const PartsSample& sample_;
  const PriorCosts& prior_;
  std::vector<Bits> formula_rows_;  // Indexed by prior formula.
  absl::flat_hash_map<Bits, std::vector<Presence>> presence_cache_;
  Costs costs_;
};

}  // namespace

Costs UpdateCosts(const LiteralRows& literals, const PartsSample& sample, const PriorCosts& prior) {
  return CostUpdater(literals, sample, prior).ComputeUpdatedCosts();
}

}  // namespace espalier
