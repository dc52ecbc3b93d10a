#include "trainer/learn/linear/tallies.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/random.h"
#include "base/vectors.h"
#include "trainer/learn/linear/sparse_regression.h"
#include "trainer/learn/linear/terms.h"
#include "trainer/learn/tree/grower.h"

namespace espalier {
namespace {

// Gives dozens of rows per term for the largest possible tally.
constexpr size_t kMaxFittedRows = 100'000;
// Later forms are less readable, so one is selected only if its loss is below this fraction of the
// best previous loss.
constexpr double kRequiredLossRatio = 0.97;

// The quantity that a tally estimates, and its piecewise linear mapping to a margin.
class Estimand {
 public:
  // The quantity is the metric, or the negated margin if the problem has no metric name; or its
  // logarithm.
  Estimand(const Problem& problem, bool logarithmic)
      : metric_(problem.metric_name), logarithmic_(logarithmic) {
    const Targets& targets = problem.targets;
    for (size_t row = 0; row < targets.margins.size(); ++row) {
      const double value = metric_.empty() ? -targets.margins[row] : (*problem.measurements)[row];
      values_.push_back(logarithmic ? std::log(value) : value);
    }
    for (const int row : problem.folds.rows) {
      if (HasValue(row)) margin_curve_.emplace_back(values_[row], targets.margins[row]);
      is_usable_ &= std::isfinite(values_[row] * values_[row]) ||
                    (!metric_.empty() && std::isnan((*problem.measurements)[row]));
    }
    std::ranges::sort(margin_curve_);
  }

  bool is_usable() const { return is_usable_ && !margin_curve_.empty(); }
  bool HasValue(int row) const { return std::isfinite(values_[row]); }
  const std::vector<double>& values() const { return values_; }

  Tally AnnotateTally(Tally tally) const {
    tally.metric = metric_;
    tally.logarithmic = logarithmic_;
    return tally;
  }

  double ToMargin(double value) const {
    const auto above =
        std::ranges::upper_bound(margin_curve_, value, {}, &std::pair<double, double>::first);
    if (above == margin_curve_.begin()) return above->second;
    if (above == margin_curve_.end()) return margin_curve_.back().second;
    return std::lerp(above[-1].second, above->second,
                     (value - above[-1].first) / (above->first - above[-1].first));
  }

 private:
  std::string metric_;
  bool logarithmic_;
  bool is_usable_ = true;
  std::vector<double> values_;  // NaN for a failed run.
  std::vector<std::pair<double, double>> margin_curve_;
};

enum class TallyForm { kSingle, kSplit, kCount };

class TallyFitter {
 public:
  TallyFitter(const Problem& problem, int max_terms)
      : problem_(problem), terms_(problem.data), max_terms_(max_terms) {
    for (int c = 0; c < std::ssize(terms_.columns()); ++c) {
      const Test& test = terms_.test(c);
      const Option& option = problem.options[test.operand];
      const bool is_on = option.kind == OptionKind::kTristate && test.categories.size() == 1 &&
                         option.categories[test.categories[0]] == "y";
      if (option.kind == OptionKind::kBoolean || is_on) count_fit_.effects.push_back({c, 1});
    }
  }

  bool SupportsForm(TallyForm form) const {
    if (form == TallyForm::kCount)
      return count_fit_.effects.size() > 2 && std::ssize(count_fit_.effects) <= max_terms_;
    return form == TallyForm::kSingle || max_terms_ >= 4;
  }

  TallyFit FitForm(const Estimand& estimand, TallyForm form, std::vector<int> rows) const {
    const Matrix& x = problem_.x();
    std::erase_if(rows, [&](int row) { return !estimand.HasValue(row); });
    rows = Random(problem_.seed).DrawSubset(rows, kMaxFittedRows);
    TallyFit fit = {{}, {}, std::vector<float>(x.row_count())};
    if (rows.empty()) return fit;
    const Tree split_tree = GrowTree(x, rows, problem_.targets.margins,
                                     {.max_depth = form == TallyForm::kSplit ? 1 : 0});
    RouteRows(split_tree, x, MakeIndexRange(x.row_count()),
              [&](int, std::span<const int> side_rows) {
                const std::vector<int> fitted_rows = ComputeIntersection(side_rows, rows);
                Tally scale;
                if (form == TallyForm::kCount) {
                  AddTally(count_fit_, scale, fit);
                  scale = FitLine(fit.sums.back(), fitted_rows, estimand.values());
                } else {
                  const SparseFit sparse =
                      FitSparseRegression(terms_.columns(), fitted_rows, estimand.values(),
                                          max_terms_ / CountLeaves(split_tree));
                  scale = estimand.AnnotateTally(
                      {.terms = {}, .offset = sparse.intercept, .unit = ComputeTallyUnit(sparse)});
                  AddTally(sparse, scale, fit);
                }
                for (const int row : side_rows) {
                  fit.margins[row] = static_cast<float>(estimand.ToMargin(
                      scale.offset + scale.unit * static_cast<double>(fit.sums.back()[row])));
                }
              });
    return fit;
  }

 private:
  // Returns a tally without terms whose offset and unit are the least squares line from `sums` to
  // `values`.
  static Tally FitLine(const std::vector<int64_t>& sums, const std::vector<int>& rows,
                       const std::vector<double>& values) {
    double mean_sum = 0;
    double mean_value = 0;
    for (const int row : rows) {
      mean_sum += static_cast<double>(sums[row]) / static_cast<double>(rows.size());
      mean_value += values[row] / static_cast<double>(rows.size());
    }
    double cross_products = 0;
    double squares = 1e-9;
    for (const int row : rows) {
      const double deviation = static_cast<double>(sums[row]) - mean_sum;
      cross_products += deviation * (values[row] - mean_value);
      squares += deviation * deviation;
    }
    return {.terms = {},
            .offset = mean_value - cross_products / squares * mean_sum,
            .unit = cross_products / squares};
  }

  // Appends `tally` to `fit`, with the effects of `sparse` rounded to integer weights, and its sum
  // for each row.
  void AddTally(const SparseFit& sparse, Tally tally, TallyFit& fit) const {
    std::vector<int64_t>& sums = fit.sums.emplace_back(problem_.x().row_count());
    for (const SparseFit::Effect& effect : sparse.effects) {
      const int weight = static_cast<int>(std::lround(effect.coefficient / tally.unit));
      if (weight == 0) continue;
      tally.terms.push_back({terms_.test(effect.column), weight});
      ForEachSetBit(*terms_.columns()[effect.column], [&](size_t row) { sums[row] += weight; });
    }
    fit.tallies.push_back(std::move(tally));
  }

  const Problem& problem_;
  TermColumns terms_;
  int max_terms_;
  SparseFit count_fit_;
};

// Returns the squared error of the held-out margins' ranks. The ranks pass through tanh, so that
// errors near the limit dominate.
double ComputeHeldOutLoss(const Problem& problem, const std::vector<TallyFit>& fits) {
  const Folds& folds = problem.folds;
  std::vector<double> sorted = GatherElements(problem.targets.margins, folds.held_out);
  std::ranges::sort(sorted);
  const auto compute_saturated_rank = [&](double margin) {
    const auto signed_rank =
        std::ranges::lower_bound(sorted, margin) - std::ranges::lower_bound(sorted, 0.0);
    return std::tanh(8 * static_cast<double>(signed_rank) / static_cast<double>(sorted.size()));
  };
  double loss = 0;
  for (int fold = 0; fold < folds.size(); ++fold) {
    for (const int row : folds.splits[fold].held_out) {
      loss += std::pow(compute_saturated_rank(fits[fold].margins[row]) -
                           compute_saturated_rank(problem.targets.margins[row]),
                       2);
    }
  }
  return loss;
}

}  // namespace

std::vector<TallyFit> FitTallies(const Problem& problem, int max_terms) {
  const Folds& folds = problem.folds;
  const TallyFitter fitter(problem, max_terms);
  std::vector<TallyFit> best;
  std::function<TallyFit()> fit_all_rows;
  double min_loss = INFINITY;
  const std::array estimands = {Estimand(problem, false), Estimand(problem, true)};
  for (const TallyForm form : {TallyForm::kCount, TallyForm::kSingle, TallyForm::kSplit}) {
    for (const Estimand& estimand : estimands) {
      if (!estimand.is_usable() || !fitter.SupportsForm(form)) continue;
      std::vector<TallyFit> fits = MapInParallel(folds.size(), [&](int fold) {
        return fitter.FitForm(estimand, form, folds.splits[fold].training);
      });
      const double loss = ComputeHeldOutLoss(problem, fits);
      if (loss >= kRequiredLossRatio * min_loss) continue;
      min_loss = loss;
      best = std::move(fits);
      fit_all_rows = [&, form] { return fitter.FitForm(estimand, form, folds.rows); };
    }
  }
  if (fit_all_rows) best.push_back(fit_all_rows());
  return best;
}

}  // namespace espalier
